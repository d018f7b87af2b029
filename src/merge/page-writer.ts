import { copyBytes } from '../bytes/block.js';
import { KiB } from '../units.js';
import { type Batch, type Page, type Slice, sizeOf } from './page.js';
import type { PagePool } from './page-pool.js';

/** Small, since a sort that has spilled holds one page of each stretch. */
const PAGE_SIZE = 128 * KiB;

/** Fills pages with runs, back to back. */
export class PageWriter {
  readonly pages: Page[] = [];

  constructor(
    private readonly pool: PagePool,
    private readonly pageSize = PAGE_SIZE,
  ) {}

  /** The page to add the next run to, with room for `size` bytes after `used`. */
  pageWithRoom(size: number): Page {
    const page = this.pages.at(-1);
    if (page && page.used + size <= page.block.bytes.length) return page;
    this.pages.push(this.pool.emptyPage(Math.max(size, this.pageSize)));
    return this.pages[this.pages.length - 1];
  }

  copySlice({ page, from, to }: Slice): void {
    for (let run = from; run < to; ) {
      const start = page.starts[run];
      const copy = this.pageWithRoom(page.ends[run] - start);
      const at = copy.used;
      const shift = at - start;
      for (; run < to && page.ends[run] + shift <= copy.block.bytes.length; run++)
        copy.addRunLike(page, run, page.ends[run] + shift);
      copyBytes(page.block, start, page.starts[run], copy.block, at);
    }
  }
}

/** The lines of a batch, in pages of their own. */
export function copyOf(batch: Batch, pool: PagePool): Page[] {
  const size = batch.reduce((sum, slice) => sum + sizeOf(slice), 0);
  const writer = new PageWriter(pool, Math.min(size, PAGE_SIZE));
  for (const slice of batch) writer.copySlice(slice);
  return writer.pages;
}
