import { createHash } from 'node:crypto';
import { LF } from '../../bytes/block.js';

/** Digests of a log's first so many lines, as pairs in ascending order of that number. */
export type Checkpoints = readonly (readonly [lines: number, digest: string])[];

/** Logs that merely start alike part ways soon, so the early lines are all checkpoints. */
const DENSE_LINES = 16;
const SPACING = 1.5;
const DIGEST_LENGTH = 16;

/** Digests a log as it is read, so as to tell whether it is one that has been seen before. */
export class Fingerprint {
  /** Whole lines so far. */
  lines = 0;
  private readonly hash = createHash('sha256');
  private readonly regular: [number, string][] = [];
  private nextRegular = 1;
  private latest = '';
  /** Digests at further lines, where other readings of the log ended. Empty until reached. */
  private readonly extra = new Map<number, string>();

  get checkpoints(): Checkpoints {
    const endsOnRegular = this.lines === (this.regular.at(-1)?.[0] ?? 0);
    return endsOnRegular ? [...this.regular] : [...this.regular, [this.lines, this.latest]];
  }

  /** Prepares for a comparison with these checkpoints. */
  expect(checkpoints: Checkpoints): void {
    this.extra.set(linesIn(checkpoints), '');
  }

  add(bytes: Buffer): void {
    const { hash, extra } = this;
    let hashed = 0;
    let end = 0;
    for (let newline = bytes.indexOf(LF); newline >= 0; newline = bytes.indexOf(LF, end)) {
      end = newline + 1;
      const lines = ++this.lines;
      if (lines !== this.nextRegular && !(extra.size > 0 && extra.has(lines))) continue;
      hash.update(bytes.subarray(hashed, end));
      hashed = end;
      extra.set(lines, this.digest());
      if (lines !== this.nextRegular) continue;
      this.regular.push([lines, this.digest()]);
      this.nextRegular = lines < DENSE_LINES ? lines + 1 : Math.ceil(lines * SPACING);
    }
    hash.update(bytes.subarray(hashed, end));
    if (end > 0) this.latest = this.digest();
    hash.update(bytes.subarray(end));
  }

  /** The first checkpoint at which the log is known to differ, if there is one. */
  differenceFrom(checkpoints: Checkpoints): number | undefined {
    return checkpoints.find(([lines, digest]) => {
      const own = lines === this.lines ? this.latest : this.extra.get(lines);
      return own && own !== digest;
    })?.[0];
  }

  private digest(): string {
    return this.hash.copy().digest('base64url').slice(0, DIGEST_LENGTH);
  }
}

export function linesIn(checkpoints: Checkpoints): number {
  return checkpoints.at(-1)?.[0] ?? 0;
}
