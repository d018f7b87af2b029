import { copyBytes } from '../bytes/block.js';
import type { Page, Slice } from './page.js';
import type { PagePool } from './page-pool.js';

/** Fills pages with runs, back to back. */
export class PageWriter {
  readonly pages: Page[] = [];
  private page: Page | undefined;

  constructor(private readonly pool: PagePool) {}

  /** The page to add the next run to, with room for `size` bytes after `used`. */
  pageWithRoom(size: number): Page {
    const { page } = this;
    if (page && page.used + size <= page.block.bytes.length) return page;
    this.page = this.pool.take(size);
    this.pages.push(this.page);
    return this.page;
  }

  copySlice({ page, from, to }: Slice): void {
    for (let run = from; run < to; ) run = this.copyRuns(page, run, to);
  }

  /** Copies as many of the runs as fit in one page, and returns where it stopped. */
  private copyRuns(page: Page, from: number, to: number): number {
    const { starts, ends } = page;
    const copy = this.pageWithRoom(ends[from] - starts[from]);
    const at = copy.used;
    const shift = at - starts[from];
    let run = from;
    for (; run < to && ends[run] + shift <= copy.block.bytes.length; run++) {
      copy.addRunLike(page, run, starts[run] + shift, ends[run] + shift);
    }
    copyBytes(page.block, starts[from], ends[run - 1], copy.block, at);
    return run;
  }
}
