import { Scratch } from '../output/scratch.js';
import type { Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { copyOf } from './page-writer.js';
import { EVERYTHING, Window } from './window.js';

/**
 * A window that can hold any amount. Each time it is full, it moves its lines to storage as one sorted
 * stretch. In the end it takes back the first page of each stretch, which brings the next.
 */
export class SpillingWindow extends Window {
  private readonly scratch = new Scratch(0);
  private readonly stretches: { start: number; end: number }[] = [];
  private isSpilling = false;

  constructor(
    pool: PagePool,
    batchSize: number,
    private readonly capacity: number,
  ) {
    super(pool, batchSize);
  }

  /**
   * Stores one batch, if there is need to. Nothing may be added until this returns false. If the
   * storage fails, every line is still held.
   */
  spillSome(): boolean {
    const { pool, scratch, stretches } = this;
    if (!this.isSpilling && this.bytes <= this.capacity) return false;
    if (!this.isSpilling) stretches.push({ start: scratch.size, end: scratch.size });
    const pages = copyOf(this.release(EVERYTHING), pool);
    this.isSpilling = this.bytes > 0;
    try {
      for (; pages.length > 0; pool.retire(pages.shift() as Page)) {
        storePage(pages[0], scratch);
        stretches[stretches.length - 1].end = scratch.size;
      }
    } finally {
      for (const page of pages) this.add(page);
    }
    return true;
  }

  takeBack(): void {
    for (const { start, end } of this.stretches.splice(0))
      if (end > start) this.add(loadPage(this.scratch, start, end, this.pool));
  }

  close(): void {
    this.scratch.close();
  }
}

export function storePage(page: Page, scratch: Scratch): void {
  scratch.append([Int32Array.of(page.count, page.used), ...partsOf(page, page.used)]);
}

/** The first page stored in `[start, end)`. Each page knows how to load its successor. */
export function loadPage(scratch: Scratch, start: number, end: number, pool: PagePool): Page {
  const header = new Int32Array(2);
  const afterHeader = scratch.read([header], start);
  const [count, used] = header;
  const page = pool.emptyPage(used);
  page.reserveRuns(count);
  page.count = count;
  const next = scratch.read(partsOf(page, used), afterHeader);
  if (next < end) page.successor = () => loadPage(scratch, next, end, pool);
  return page;
}

function partsOf(page: Page, used: number): NodeJS.ArrayBufferView[] {
  return [...page.columns(), page.block.bytes.subarray(0, used)];
}
