import { allocateBlock, copyBytes } from '../../bytes/block.js';
import { equalBytes } from '../../bytes/compare.js';
import type { Observer } from '../../input/report.js';
import { MiB } from '../../units.js';
import { type Batch, type Page, selectRuns } from '../page.js';

const MAX_REMEMBERED = 64 * MiB;
const BUCKETS = 2 ** 14;

/** A distinct line of the newest instant. */
interface Tally {
  readonly hash: number;
  /** Its place among the remembered bytes. */
  readonly start: number;
  readonly length: number;
  /** How often it has been kept, and how often the input that had it last has had it. */
  kept: number;
  input: number;
  count: number;
  readonly next: Tally | undefined;
}

/**
 * Keeps each line as often as the input that has it most often. Equal lines have equal times, so
 * only the lines of the newest instant need to be remembered, and they come input by input.
 */
export class Deduper {
  private newest = -Infinity;
  // Untouched memory costs nothing, so the whole allowance is set aside at once.
  private readonly remembered = allocateBlock(MAX_REMEMBERED);
  private filled = 0;
  private readonly buckets: (Tally | undefined)[] = new Array(BUCKETS).fill(undefined);
  private readonly usedBuckets: number[] = [];
  private hasOverflowed = false;

  constructor(private readonly observer: Observer) {}

  /** Each run must be one line. Those that have come back from the output have none, and stay. */
  select(batch: Batch): Batch {
    return selectRuns(batch, (page, run) => page.linesIn(run) === 0 || this.isNew(page, run));
  }

  /** Counts the line, and tells whether its input has now had it more often than any other. */
  private isNew(page: Page, run: number): boolean {
    if (page.times[run] > this.newest) this.forgetAll(page.times[run]);
    const { block } = page;
    const hash = page.hashes[run];
    const input = page.inputs[run];
    const start = page.starts[run];
    const length = page.ends[run] - start;
    const bucket = hash & (BUCKETS - 1);
    for (let tally = this.buckets[bucket]; tally; tally = tally.next) {
      if (tally.hash !== hash || tally.length !== length) continue;
      if (!equalBytes(block, start, this.remembered, tally.start, length)) continue;
      // Only a late line can come after a later input's. Its count is not known, so it is kept.
      if (input < tally.input) return true;
      tally.count = input === tally.input ? tally.count + 1 : 1;
      tally.input = input;
      if (tally.count <= tally.kept) return false;
      tally.kept++;
      return true;
    }

    if (this.filled + length > MAX_REMEMBERED) {
      if (!this.hasOverflowed) this.observer.onNotice?.({ kind: 'crowded', time: this.newest });
      this.hasOverflowed = true;
      return true;
    }
    const next = this.buckets[bucket];
    if (!next) this.usedBuckets.push(bucket);
    this.buckets[bucket] = { hash, start: this.filled, length, kept: 1, input, count: 1, next };
    this.filled = copyBytes(block, start, start + length, this.remembered, this.filled);
    return true;
  }

  private forgetAll(newest: number): void {
    this.newest = newest;
    this.filled = 0;
    for (let bucket = this.usedBuckets.pop(); bucket !== undefined; bucket = this.usedBuckets.pop())
      this.buckets[bucket] = undefined;
  }
}
