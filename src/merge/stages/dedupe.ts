import { allocateBlock, type Block, copyBytes } from '../../bytes/block.js';
import { equalBytes, hashBytes } from '../../bytes/compare.js';
import type { Observer } from '../../input/report.js';
import { MiB } from '../../units.js';
import type { Batch, Page } from '../page.js';
import type { PagePool } from '../page-pool.js';
import { PageWriter } from '../page-writer.js';

const MAX_REMEMBERED = 64 * MiB;
const BUCKETS = 2 ** 14;

/** How often one input has had one line. */
interface Tally {
  readonly hash: number;
  /** The line's place among the remembered bytes. */
  readonly start: number;
  readonly end: number;
  readonly input: number;
  count: number;
  readonly next: Tally | undefined;
}

/**
 * Keeps each line as often as the input that has it most often. Equal lines have equal times,
 * so only the lines of the newest instant need to be remembered.
 */
export class Deduper {
  private newest = -Infinity;
  // Untouched memory costs nothing, so the whole allowance is set aside at once.
  private readonly remembered = allocateBlock(MAX_REMEMBERED);
  private filled = 0;
  private readonly buckets: (Tally | undefined)[] = new Array(BUCKETS).fill(undefined);
  private usedBuckets: number[] = [];
  private hasOverflowed = false;

  constructor(
    private readonly pool: PagePool,
    private readonly observer: Observer,
  ) {}

  process(batch: Batch): Batch {
    const writer = new PageWriter(this.pool);
    for (const { page, from, to } of batch) {
      for (let run = from; run < to; run++) this.copyNewLines(page, run, writer);
    }
    return this.pool.lend(writer.pages);
  }

  private copyNewLines(page: Page, run: number, writer: PageWriter): void {
    if (page.times[run] > this.newest) this.forgetAll(page.times[run]);
    for (let start = page.starts[run], line = 0; start < page.ends[run]; line++) {
      const end = page.lineEnd(run, start);
      if (this.isNew(page.block, start, end, page.inputs[run])) {
        writer.pageWithRoom(end - start).addLine(page, run, line, start, end);
      }
      start = end;
    }
  }

  /** Counts the line, and tells whether its input has now had it more often than any other. */
  private isNew(block: Block, start: number, end: number, input: number): boolean {
    const hash = hashBytes(block, start, end);
    const bucket = hash & (BUCKETS - 1);
    const length = end - start;
    let twin: Tally | undefined;
    let own: Tally | undefined;
    let mostElsewhere = 0;
    for (let tally = this.buckets[bucket]; tally; tally = tally.next) {
      if (tally.hash !== hash || tally.end - tally.start !== length) continue;
      if (
        tally.start !== twin?.start &&
        !equalBytes(block, start, this.remembered, tally.start, length)
      )
        continue;
      twin = tally;
      if (tally.input === input) own = tally;
      else mostElsewhere = Math.max(mostElsewhere, tally.count);
    }
    if (own) return ++own.count > mostElsewhere;

    const at = twin?.start ?? this.remember(block, start, end);
    if (at < 0) return true;
    const next = this.buckets[bucket];
    if (!next) this.usedBuckets.push(bucket);
    this.buckets[bucket] = { hash, start: at, end: at + length, input, count: 1, next };
    return mostElsewhere === 0;
  }

  private remember(block: Block, start: number, end: number): number {
    const at = this.filled;
    if (at + end - start <= MAX_REMEMBERED) {
      this.filled = copyBytes(block, start, end, this.remembered, at);
      return at;
    }
    if (!this.hasOverflowed) this.observer.onNotice?.({ kind: 'crowded', time: this.newest });
    this.hasOverflowed = true;
    return -1;
  }

  private forgetAll(newest: number): void {
    this.newest = newest;
    this.filled = 0;
    for (const bucket of this.usedBuckets) this.buckets[bucket] = undefined;
    this.usedBuckets = [];
  }
}
