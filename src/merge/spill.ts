import type { Batch, Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { PageWriter } from './page-writer.js';
import { NO_RESERVE, type Window } from './window.js';

/** Temporary storage, written at its end and read anywhere. */
export interface Scratch {
  readonly size: number;
  append(parts: readonly NodeJS.ArrayBufferView[]): void;
  /** Fills the parts, and returns the position after them. */
  read(parts: readonly NodeJS.ArrayBufferView[], position: number): number;
}

/** Makes the window boundless: each time it fills, it moves to storage as one sorted stretch. */
export class Spill {
  private readonly stretches: { start: number; end: number }[] = [];

  constructor(
    private readonly scratch: Scratch,
    private readonly pool: PagePool,
  ) {}

  store(window: Window, batchSize: number): void {
    const start = this.scratch.size;
    for (const batch of window.release(NO_RESERVE, batchSize)) {
      let writer = new PageWriter(this.pool);
      for (const slice of batch) {
        if (slice.from > 0 || slice.to < slice.page.count) {
          writer.copyBatch([slice]);
        } else {
          this.save([...this.pool.lend(writer.pages), slice]);
          writer = new PageWriter(this.pool);
        }
      }
      this.save(this.pool.lend(writer.pages));
      // Nobody is reading earlier batches: under a spill, none has had any lines yet.
      this.pool.turn();
    }
    this.stretches.push({ start, end: this.scratch.size });
  }

  /** Puts the first page of each stretch into the window. Each page brings in its successor. */
  restore(window: Window): void {
    for (const { start, end } of this.stretches) window.add(this.load(start, end));
  }

  private save(wholePages: Batch): void {
    for (const { page } of wholePages) {
      this.scratch.append([Int32Array.of(page.count, page.used), ...partsOf(page, page.used)]);
    }
  }

  private load(position: number, end: number): Page {
    const header = new Int32Array(2);
    const afterHeader = this.scratch.read([header], position);
    const [count, used] = header;
    const page = this.pool.take(used);
    if (count > page.times.length) page.reserveRuns(count);
    page.count = count;
    const next = this.scratch.read(partsOf(page, used), afterHeader);
    if (next < end) page.successor = () => this.load(next, end);
    return page;
  }
}

function partsOf(page: Page, used: number): NodeJS.ArrayBufferView[] {
  const columns = page.columns().map((column) => column.subarray(0, page.count));
  return [...columns, page.block.bytes.subarray(0, used)];
}
