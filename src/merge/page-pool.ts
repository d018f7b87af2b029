import { Page, type Slice } from './page.js';

/** Recycles pages, since fresh memory costs a page fault for every twenty lines. */
export class PagePool {
  private readonly free: Page[] = [];
  private inThisBatch: Page[] = [];
  private inLastBatch: Page[] = [];

  constructor(readonly pageSize: number) {}

  /** An empty page with room for at least `size` bytes. */
  take(size: number): Page {
    if (size > this.pageSize) return new Page(size);
    const page = this.free.pop() ?? new Page(this.pageSize);
    page.count = page.head = 0;
    page.successor = undefined;
    return page;
  }

  /** Takes a page back, though the batch that is being made may still refer to it. */
  retire(page: Page): void {
    if (page.block.bytes.length === this.pageSize) this.inThisBatch.push(page);
  }

  /** Passes whole pages on as a batch. */
  lend(pages: readonly Page[]): Slice[] {
    return pages.map((page) => {
      this.retire(page);
      return { page, from: 0, to: page.count };
    });
  }

  /** Starts the next batch. The last one stays intact, so that it can be written meanwhile. */
  turn(): void {
    for (const page of this.inLastBatch) this.free.push(page);
    this.inLastBatch = this.inThisBatch;
    this.inThisBatch = [];
  }
}
