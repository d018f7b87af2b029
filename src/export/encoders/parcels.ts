import { copyBytes } from '../../bytes/block.js';
import { type Batch, Page, type PageMemory, type Slice } from '../../merge/page.js';
import { allocatePage } from '../../merge/page-pool.js';

/** A parcel that is so full ends with its period of time, so that the next file does not start with a tiny section. */
const EARLY_SHARE = 1 / 16;

/**
 * Gathers merged lines into parcels, each a page that can move to another thread. Where one ends depends
 * on the lines alone, not on how they were read, so a file is the same on any machine.
 */
export class Parcels {
  private page: Page | undefined;

  constructor(
    private readonly size: number,
    private readonly period = Infinity,
    private readonly free: PageMemory[] = [],
  ) {}

  /** Gives the parcels that the batch fills. */
  *add(batch: Batch): Generator<Page> {
    for (const slice of batch) {
      const { page, to } = slice;
      for (let run = this.addRuns(slice); run < to; run = this.addRuns({ page, from: run, to })) {
        if (this.endsBefore(page.times[run])) yield* this.flush();
        else yield* this.addLines(page, run++);
      }
    }
  }

  /** Gives the parcel in hand, if there is one. */
  *flush(): Generator<Page> {
    const { page } = this;
    this.page = undefined;
    if (page && page.count > 0) yield page;
  }

  /** Takes back the memory of a parcel that is done with. */
  recycle(memory: PageMemory): void {
    if (memory.lines.byteLength < 2 * this.size) this.free.push(memory);
  }

  private open(size = this.size): Page {
    this.page ??= new Page((size <= this.size && this.free.pop()) || allocatePage(size));
    return this.page;
  }

  private endsBefore(time: number): boolean {
    const { times, count, used } = this.open();
    const { period } = this;
    return (
      used >= EARLY_SHARE * this.size &&
      Math.floor(time / period) !== Math.floor(times[count - 1] / period)
    );
  }

  /** Adds the runs that fit whole, and returns the first that does not. */
  private addRuns({ page, from, to }: Slice): number {
    const parcel = this.open();
    const at = parcel.used;
    const shift = at - page.starts[from];
    const hasPeriod = this.period < Infinity;
    let run = from;
    for (; run < to && page.ends[run] + shift <= this.size; run++) {
      if (hasPeriod && this.endsBefore(page.times[run])) break;
      parcel.addRunLike(page, run, page.ends[run] + shift);
    }
    copyBytes(page.block, page.starts[from], page.starts[run], parcel.block, at);
    return run;
  }

  /** Adds a run that does not fit whole, line by line. A line longer than a parcel gets one to itself. */
  private *addLines(page: Page, run: number): Generator<Page> {
    for (let start = page.starts[run], line = 0; start < page.ends[run]; line++) {
      const end = page.lineEnd(run, start);
      if (this.open().used + end - start > this.size) yield* this.flush();
      this.open(Math.max(this.size, end - start)).addLine(page, run, line, start, end);
      start = end;
    }
  }
}
