import { Heap } from 'heap-js';
import { type Batch, compareRuns, type Page, type Slice } from './page.js';
import type { PagePool } from './page-pool.js';
import { PageWriter } from './page-writer.js';

/** What must stay in the window: at least so many lines and so many bytes. */
export interface Reserve {
  readonly lines: number;
  readonly bytes: number;
  /** Lines dated up to this time may leave all the same. */
  exceptThrough: number;
}

export const NO_RESERVE: Reserve = { lines: 0, bytes: 0, exceptThrough: Infinity };

/** Pages that may be spent on gaps, beyond a quarter of the bytes held, before repacking. */
const SPARE_PAGES = 16;

const byHead = (a: Page, b: Page): number => compareRuns(a, a.head, b, b.head);

/**
 * The sliding window: a heap of sorted pages, with the earliest line on top. Pages of nearly
 * ordered logs hardly overlap, so one heap operation releases hundreds of lines.
 */
export class Window {
  lines = 0;
  bytes = 0;
  private readonly heap = new Heap<Page>(byHead);

  constructor(private readonly pool: PagePool) {}

  add(page: Page): void {
    for (let run = page.head; run < page.count; run++) this.lines += page.lineCounts[run];
    this.bytes += page.used - page.starts[page.head];
    this.heap.push(page);
  }

  /** Removes the earliest runs, as far as the reserve allows, in one or more batches. */
  *release(reserve: Reserve, batchSize: number): Generator<Batch> {
    const { heap } = this;
    let batch: Slice[] = [];
    let size = 0;
    for (let page = heap.peek(); page; page = heap.peek()) {
      const from = page.head;
      const to = this.releaseLeadingRuns(page, reserve);
      if (to === from) break;
      batch.push({ page, from, to });
      size += page.ends[to - 1] - page.starts[from];
      page.head = to;
      if (to < page.count) heap.replace(page);
      else this.removeTop(page);
      if (size >= batchSize) {
        yield batch;
        batch = [];
        size = 0;
      }
    }
    yield batch;
  }

  private removeTop(page: Page): void {
    this.heap.pop();
    this.pool.retire(page);
    if (page.successor) this.add(page.successor());
  }

  /** Under heavy disorder a few lines linger in every page. Gathering them frees the pages. */
  repackIfSparse(): void {
    const { heap, pool } = this;
    if ((heap.length - SPARE_PAGES) * pool.pageSize <= 1.25 * this.bytes) return;
    const sparse = new Window(pool);
    const pages = heap.toArray();
    heap.clear();
    for (const page of pages) {
      const isSparse = page.used - page.starts[page.head] < pool.pageSize / 2;
      if (isSparse) sparse.add(page);
      else heap.push(page);
    }
    const writer = new PageWriter(pool);
    const [batch] = sparse.release(NO_RESERVE, Infinity);
    for (const slice of batch) writer.copySlice(slice);
    for (const page of writer.pages) heap.push(page);
  }

  /** Counts out the top page's runs until another page's turn comes; returns where it stopped. */
  private releaseLeadingRuns(page: Page, reserve: Reserve): number {
    const rival = this.runnerUp();
    const { starts, ends, lineCounts, count } = page;
    let { lines, bytes } = this;
    let run = page.head;
    for (; run < count; run++) {
      const linesLeft = lines - lineCounts[run];
      const bytesLeft = bytes - (ends[run] - starts[run]);
      const isNeeded = linesLeft < reserve.lines || bytesLeft < reserve.bytes;
      if (isNeeded && page.times[run] > reserve.exceptThrough) break;
      if (rival && compareRuns(page, run, rival, rival.head) > 0) break;
      lines = linesLeft;
      bytes = bytesLeft;
    }
    this.lines = lines;
    this.bytes = bytes;
    return run;
  }

  private runnerUp(): Page | undefined {
    const { heap } = this;
    if (heap.length < 2) return undefined;
    const left = heap.get(1);
    return heap.length === 2 || byHead(left, heap.get(2)) < 0 ? left : heap.get(2);
  }
}
