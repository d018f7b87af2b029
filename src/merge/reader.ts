import { describeError, MergeError } from '../errors.js';
import { type ByteSource, IDLE, type Tap } from '../input/input.js';
import type { InputStatistics } from '../input/report.js';
import { MiB } from '../units.js';
import type { RunSorter } from './run-sorter.js';
import { type ScanContext, Scanner, UnreadableText } from './scanner.js';
import { HARMFUL_JUMP, isStray, Strays, SUSPICIOUS_JUMP } from './strays.js';

/** The most that is read past a run to learn whether it is a stray. */
const MAX_LOOKAHEAD = MiB;

export interface ReadContext extends ScanContext {
  /** Bytes of strays that may still be held. Absent when no line is to be treated as one. */
  readonly strayBudget?: { bytes: number };
  readonly tap?: Tap;
}

/** Reads one input a block at a time, and knows how far in time it has come. */
export class Reader {
  /** Whether the source has nothing more for now, or for good. */
  state: 'reading' | 'idle' | 'ended' = 'reading';
  readonly scanner: Scanner;

  /** The page's last runs, of which it is not yet known whether they are strays. */
  private unjudged = 0;
  private strays: Strays | undefined;
  private hasNamedStray = false;
  /** The newest time passed to the sorter. */
  private newestGiven = -Infinity;

  constructor(
    readonly id: number,
    /** The newest time read, strays aside. Whatever comes earlier from now on is late. */
    public frontier: number,
    private readonly source: ByteSource,
    readonly statistics: InputStatistics,
    private readonly context: ReadContext,
  ) {
    this.scanner = new Scanner(id, statistics, context);
  }

  get isExhausted(): boolean {
    const { page } = this.scanner;
    const hasStrays = this.strays !== undefined && this.strays.earliest < Infinity;
    return this.state === 'ended' && page.head === page.count && !hasStrays;
  }

  /** Reads and scans up to `length` bytes, and returns how many there were. */
  async advance(length: number): Promise<number> {
    const { scanner } = this;
    const { page } = scanner;
    scanner.makeRoom(length);
    const judged = page.count - this.unjudged;
    let received = 0;
    try {
      received = await this.source.read(page.block.bytes, scanner.filled, length);
    } catch (error) {
      if (error instanceof MergeError) throw error;
      this.statistics.failure = describeError(error);
    }
    this.state = received > 0 ? 'reading' : received === IDLE ? 'idle' : 'ended';
    this.scan(received);
    this.judgeFrom(judged);
    if (this.state === 'ended') this.close();
    return Math.max(received, 0);
  }

  /**
   * Passes on the runs before the first one that is dated after `time`.
   * With `keepOrder`, each sorts as the newest so far, which makes it stay behind them.
   */
  giveThrough(time: number, sorter: RunSorter, keepOrder: boolean): void {
    if (this.strays && this.strays.earliest < Infinity && this.strays.earliest <= time) {
      const due = this.strays.takeThrough(time);
      sorter.add(due, 0, due.count);
    }

    const { page } = this.scanner;
    const { times, lineCounts } = page;
    const judged = page.count - this.unjudged;
    let end = page.head;
    // A stray leaves an empty run behind.
    while (end < judged && (times[end] <= time || lineCounts[end] === 0)) end++;
    this.newestGiven = sorter.add(page, page.head, end, keepOrder ? this.newestGiven : undefined);
    page.head = end;
  }

  stop(): void {
    if (this.state === 'idle') this.scanner.abandon();
    this.state = 'ended';
    this.judgeFrom(this.scanner.page.count - this.unjudged);
  }

  close(): void {
    this.source.close();
  }

  private scan(received: number): void {
    this.scanner.reportedThrough = this.source.reportedThrough ?? 0;
    try {
      if (received > 0) this.scanner.accept(received);
      else if (this.statistics.failure) this.scanner.abandon();
      else if (received === 0 && this.source.holdsLastLine) this.scanner.postpone();
      else if (received === 0) this.scanner.finish();
    } catch (error) {
      if (!(error instanceof UnreadableText)) throw error;
      this.statistics.failure = describeError(error);
      this.state = 'ended';
    }
  }

  /** Moves the frontier over new runs, and sets the strays among them aside. */
  private judgeFrom(first: number): void {
    const { page, filled } = this.scanner;
    const { times, count } = page;
    const { strayBudget } = this.context;
    let { frontier } = this;
    let run = first;
    for (; run < count; run++) {
      const jump = times[run] - frontier;
      if (jump > SUSPICIOUS_JUMP && strayBudget) {
        const moreMayCome = this.state === 'reading' && filled - page.ends[run] < MAX_LOOKAHEAD;
        const verdict = isStray(page, run, jump, SUSPICIOUS_JUMP, moreMayCome);
        if (verdict === undefined) break;
        if (verdict && this.setAside(run, jump, strayBudget)) continue;
      }
      if (jump > 0) frontier = times[run];
    }
    this.frontier = frontier;
    this.unjudged = count - run;
  }

  private setAside(run: number, jump: number, budget: { bytes: number }): boolean {
    const { page } = this.scanner;
    if (
      !this.hasNamedStray &&
      jump > HARMFUL_JUMP &&
      isStray(page, run, jump, HARMFUL_JUMP, false)
    ) {
      this.hasNamedStray = true;
      const { name } = this.statistics;
      const [line, time] = [page.lineNumbers[run], page.times[run]];
      this.context.observer.onNotice?.({ kind: 'stray', name, line, time });
    }
    this.strays ??= new Strays(budget);
    if (!this.strays.hold(page, run)) return false;
    page.lineCounts[run] = 0;
    return true;
  }
}
