import { allocateBlock } from '../bytes/block.js';
import { Page, type PageMemory, type Slice } from './page.js';

const MAX_FREE = 128;

export function allocatePage(size: number): PageMemory {
  return { lines: allocateBlock(size).memory as ArrayBuffer, index: new ArrayBuffer(0) };
}

/** Recycles the memory of pages, since fresh memory costs a page fault for every twenty lines. */
export class PagePool {
  private free: PageMemory[] = [];
  private inThisBatch: PageMemory[] = [];
  private inLastBatch: PageMemory[] = [];

  /** Memory for at least `size` bytes of lines. The most recently used is the likeliest in the cache. */
  take(size: number): PageMemory {
    const fits = ({ lines }: PageMemory) =>
      lines.byteLength > size + 4 && lines.byteLength <= 3 * size + 8;
    const at = this.free.findLastIndex(fits);
    // What is never touched costs nothing, and lets the next larger page fit.
    return at < 0 ? allocatePage(Math.ceil(1.4 * size) + 2) : this.free.splice(at, 1)[0];
  }

  emptyPage(size: number): Page {
    return new Page(this.take(size));
  }

  /** Takes a page back, though the batch that is being made may still refer to it. */
  retire(page: Page): void {
    this.inThisBatch.push(page.memory);
  }

  /** Passes whole pages on as a batch. */
  lend(pages: readonly Page[]): Slice[] {
    for (const page of pages) this.retire(page);
    return pages.flatMap((page) => (page.count > 0 ? { page, from: 0, to: page.count } : []));
  }

  /** Starts the next batch. The last one stays intact, so that it can be written meanwhile. */
  turn(): void {
    this.free = this.free.concat(this.inLastBatch).slice(-MAX_FREE);
    this.inLastBatch = this.inThisBatch;
    this.inThisBatch = [];
  }
}
