import { Heap } from 'heap-js';
import { MiB } from '../units.js';
import { type Batch, type Key, type Page, type Slice, sizeOf } from './page.js';
import type { PagePool } from './page-pool.js';
import { copyOf } from './page-writer.js';

/** An amount of log. */
export interface Amount {
  readonly lines: number;
  readonly bytes: number;
}

/** What leaves the window: all but a reserve of so many lines and bytes, and all up to a place. */
export interface Rule {
  readonly reserve?: Amount;
  readonly through?: Key;
}

export const EVERYTHING: Rule = { reserve: { lines: 0, bytes: 0 } };

/** Memory that mostly empty pages may spend on lines that have left. */
const SPARE_BYTES = 3 * MiB;

const byHead = (a: Page, b: Page): number =>
  a.times[a.head] - b.times[b.head] ||
  a.inputs[a.head] - b.inputs[b.head] ||
  a.lineNumbers[a.head] - b.lineNumbers[b.head];

/**
 * The sliding window: a heap of sorted pages, with the earliest line on top. Pages of nearly
 * ordered logs hardly overlap, so one heap operation releases thousands of lines.
 */
export class Window implements Amount {
  lines = 0;
  bytes = 0;
  private pageBytes = 0;
  private readonly heap = new Heap<Page>(byHead);

  constructor(
    protected readonly pool: PagePool,
    private readonly batchSize: number,
  ) {}

  add(page: Page): void {
    this.pageBytes += page.used;
    this.change(1, { page, from: page.head, to: page.count });
    if (page.head < page.count) this.heap.push(page);
    else this.retire(page);
  }

  /** How much of what it holds sorts after `key`. */
  amountAfter(key: Key): Amount {
    let lines = 0;
    let bytes = 0;
    for (const page of this.heap.heapArray) {
      if (page.times[page.count - 1] < key.time) continue;
      const from = page.firstAfterKey(key);
      lines += page.linesIn(from, page.count);
      bytes += page.used - page.starts[from];
    }
    return { lines, bytes };
  }

  /** Removes the earliest runs, as far as the rule allows, up to about the size of a batch. */
  release(rule: Rule): Batch {
    const { heap } = this;
    const batch: Slice[] = [];
    for (let size = 0, page = heap.peek(); page && size < this.batchSize; page = heap.peek()) {
      const slice = { page, from: page.head, to: this.firstToStay(page, rule) };
      if (slice.to === slice.from) break;
      batch.push(slice);
      size += sizeOf(slice);
      this.change(-1, slice);
      page.head = slice.to;
      if (page.head < page.count) heap.replace(page);
      else this.retire(heap.pop() as Page);
    }
    return batch;
  }

  /** Strays and heavy disorder leave a few lines in every page. Gathering them frees the pages. */
  repackIfSparse(): void {
    if (this.pageBytes - this.bytes <= SPARE_BYTES) return;
    const spent = (page: Page) =>
      page.starts[page.head] > page.used / 2 ? page.starts[page.head] : 0;
    const pages = this.heap.toArray();
    if (pages.reduce((sum, page) => sum + spent(page), 0) <= SPARE_BYTES) return;
    const sparse = new Window(this.pool, Infinity);
    this.heap.clear();
    this.lines = this.bytes = this.pageBytes = 0;
    for (const page of pages) (spent(page) > 0 ? sparse : this).add(page);
    for (const page of copyOf(sparse.release(EVERYTHING), this.pool)) this.add(page);
  }

  /** Where the top page's turn ends: at another page's earliest line, or where the rule says. */
  private firstToStay(page: Page, { reserve, through }: Rule): number {
    const { heapArray } = this.heap;
    const rival = heapArray[heapArray.length > 2 && byHead(heapArray[2], heapArray[1]) < 0 ? 2 : 1];
    const turnEnd = rival
      ? page.firstAfter(
          rival.times[rival.head],
          rival.inputs[rival.head],
          rival.lineNumbers[rival.head],
        )
      : page.count;
    if (reserve && this.canSpare(page, turnEnd, reserve)) return turnEnd;

    let low = through ? Math.min(turnEnd, page.firstAfterKey(through)) : page.head;
    for (let high = turnEnd; reserve && high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (this.canSpare(page, middle, reserve)) low = middle;
      else high = middle;
    }
    return low;
  }

  /** Whether the reserve remains if a page's runs before `to` leave. */
  private canSpare(page: Page, to: number, reserve: Amount): boolean {
    return (
      this.lines - page.linesIn(page.head, to) >= reserve.lines &&
      this.bytes - (page.starts[to] - page.starts[page.head]) >= reserve.bytes
    );
  }

  private change(sign: 1 | -1, slice: Slice): void {
    this.lines += sign * slice.page.linesIn(slice.from, slice.to);
    this.bytes += sign * sizeOf(slice);
  }

  private retire(page: Page): void {
    this.pageBytes -= page.used;
    this.pool.retire(page);
    if (page.successor) this.add(page.successor());
  }
}
