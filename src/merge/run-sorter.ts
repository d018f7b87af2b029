import { copyBytes } from '../bytes/block.js';
import { Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { RadixSort } from './radix-sort.js';

/**
 * Sorts one round's runs into pages. It gathers them in one block first: bulk copies are nearly
 * free, whereas picking single lines from hundreds of blocks misses the cache each time.
 */
export class RunSorter {
  private readonly gathered = new Page(0);
  private filled = 0;
  private keys = new Float64Array(0);
  private readonly radixSort = new RadixSort();

  constructor(private readonly pool: PagePool) {}

  /**
   * Adds the runs `[from, to)`, except empty ones. Ties keep the order of adding. Given `floor`,
   * each run sorts as the newest so far, so that none overtakes another; the newest is returned.
   */
  add(page: Page, from: number, to: number, floor?: number): number {
    let newest = floor ?? -Infinity;
    if (from === to) return newest;
    const { gathered } = this;
    const start = page.starts[from];
    const end = page.ends[to - 1];
    this.reserve(end - start, to - from);
    const shift = this.filled - start;
    this.filled = copyBytes(page.block, start, end, gathered.block, this.filled);

    const { keys } = this;
    const { times, starts, ends, lineCounts } = page;
    for (let run = from; run < to; run++) {
      if (lineCounts[run] === 0) continue;
      if (floor === undefined || times[run] > newest) newest = times[run];
      keys[gathered.addRunLike(page, run, starts[run] + shift, ends[run] + shift)] = newest;
    }
    return newest;
  }

  /** The runs that were added since the last call, in order. */
  drain(): Page[] {
    const { count } = this.gathered;
    const order = this.radixSort.orderOf(this.keys, count);
    const pages: Page[] = [];
    for (let next = 0; next < count; ) {
      const first = order[next];
      const page = this.pool.take(this.gathered.ends[first] - this.gathered.starts[first]);
      next = this.fill(page, order, next);
      pages.push(page);
    }
    this.gathered.count = this.filled = 0;
    return pages;
  }

  /** Fills a page with the runs from `order[first]` on, and returns where it stopped. */
  private fill(page: Page, order: Int32Array, first: number): number {
    const { gathered, filled } = this;
    const { starts, ends, count } = gathered;
    const size = page.block.bytes.length;
    // The page is laid out behind the gathered bytes, as copyWithin is the cheapest small copy.
    this.reserve(size, 0);
    const { bytes } = gathered.block;
    let used = 0;
    // Runs that stay neighbours, as most of one input's do, are moved in one go.
    let stretchStart = 0;
    let stretchEnd = 0;
    let stretchAt = 0;
    let next = first;
    for (; next < count; next++) {
      const run = order[next];
      const length = ends[run] - starts[run];
      if (used + length > size) break;
      if (starts[run] !== stretchEnd) {
        bytes.copyWithin(filled + stretchAt, stretchStart, stretchEnd);
        stretchStart = starts[run];
        stretchAt = used;
      }
      stretchEnd = ends[run];
      page.addRunLike(gathered, run, used, used + length);
      used += length;
    }
    copyBytes(gathered.block, filled, filled + stretchAt, page.block, 0);
    copyBytes(gathered.block, stretchStart, stretchEnd, page.block, stretchAt);
    return next;
  }

  private reserve(bytes: number, runs: number): void {
    const { gathered, filled, keys } = this;
    if (filled + bytes > gathered.block.bytes.length) gathered.resize(2 * (filled + bytes), filled);
    if (gathered.count + runs > keys.length) {
      this.keys = new Float64Array(2 * (gathered.count + runs));
      this.keys.set(keys);
    }
  }
}
