import { createHash } from 'node:crypto';
import { LF } from '../../bytes/block.js';
import type { ByteSource, Input } from '../../input/input.js';
import type { Notice } from '../../input/report.js';
import { Fingerprint, linesIn } from './fingerprint.js';
import type { StoredLog } from './ledger.js';

/** One input on its way to a store: watches its bytes go by, to learn which log it is. */
export class Log implements ByteSource {
  readonly fingerprint = new Fingerprint();
  /** Of its source and first line, once that has been read. */
  identity = '';
  /** The stored log that it has been found, or made, to be. */
  stored: StoredLog | undefined;
  holdsLastLine = false;
  private candidates: readonly StoredLog[] = [];
  private hasBytes = false;
  private hasEnded = false;

  constructor(
    private readonly input: Input,
    private readonly bytes: ByteSource,
    readonly source: string,
    private readonly lookUp: (identity: string) => Promise<readonly StoredLog[]>,
  ) {}

  /** The rejections among these lines were reported by an earlier run. */
  get reportedThrough(): number {
    return linesIn(this.findAmong(this.candidates)?.checkpoints ?? []);
  }

  /** Settles on a stored log that it has agreed with so far, if there is one. */
  recognise(): void {
    this.stored ??= this.findAmong(this.candidates);
    this.candidates = this.candidates.filter(
      ({ partition }) => partition === this.stored?.partition,
    );
  }

  findAmong(logs: readonly StoredLog[]): StoredLog | undefined {
    return logs.find(
      ({ checkpoints }) => this.fingerprint.differenceFrom(checkpoints) === undefined,
    );
  }

  /** Why its lines cannot go under that log's keys, if so. */
  conflictWith({ checkpoints }: StoredLog): string | undefined {
    const line = this.fingerprint.differenceFrom(checkpoints);
    if (line === undefined) return undefined;
    return `it starts like a log that is already stored, but differs from it by line ${line}; if it is another log, give it a --source of its own`;
  }

  /** A log that ends between two checkpoints of a longer one has lines that cannot be compared. */
  doubt(): Notice | undefined {
    const { lines } = this.fingerprint;
    const checkpoints = this.stored?.checkpoints ?? [];
    const compared = linesIn(checkpoints.filter(([at]) => at <= lines));
    const isInDoubt = this.hasEnded && compared < lines && lines < linesIn(checkpoints);
    return isInDoubt ? { kind: 'shorter', name: this.input.name, line: compared + 1 } : undefined;
  }

  async read(into: Buffer, at: number, length: number): Promise<number> {
    const received = await this.bytes.read(into, at, length);
    if (received > 0) await this.watch(into.subarray(at, at + received));
    if (received !== 0) return received;
    this.hasEnded = true;
    this.holdsLastLine = this.input.mayGrow?.() ?? false;
    // A log of one unfinished line is known by that line.
    if (this.hasBytes && !this.identity && !this.holdsLastLine) await this.watch(Buffer.of(LF));
    return 0;
  }

  close(): void {
    this.bytes.close();
  }

  private async watch(bytes: Buffer): Promise<void> {
    const { fingerprint } = this;
    this.hasBytes = true;
    const firstLineEnd = this.identity ? 0 : bytes.indexOf(LF) + 1;
    if (firstLineEnd > 0) {
      fingerprint.add(bytes.subarray(0, firstLineEnd));
      const [[, digest]] = fingerprint.checkpoints;
      this.identity = createHash('sha256').update(digest).update(this.source).digest('base64url');
      this.candidates = await this.lookUp(this.identity);
      for (const { checkpoints } of this.candidates) fingerprint.expect(checkpoints);
    }
    fingerprint.add(bytes.subarray(firstLineEnd));
    const conflict = this.stored && this.conflictWith(this.stored);
    if (conflict) throw new Error(conflict);
  }
}
