import type { Batch, Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { PageWriter } from './page-writer.js';

/** Temporary storage, written at its end and read anywhere. */
export interface Scratch {
  readonly size: number;
  append(parts: readonly NodeJS.ArrayBufferView[]): void;
  /** Fills the parts, and returns the position after them. */
  read(parts: readonly NodeJS.ArrayBufferView[], position: number): number;
}

/** Appends a batch as pages, with their index. */
export function storeBatch(batch: Batch, scratch: Scratch, pool: PagePool): void {
  const store = (wholePages: Batch) => {
    for (const { page } of wholePages) {
      scratch.append([Int32Array.of(page.count, page.used), ...partsOf(page, page.used)]);
    }
  };
  let fragments = new PageWriter(pool);
  for (const slice of batch) {
    if (slice.from > 0 || slice.to < slice.page.count) {
      fragments.copySlice(slice);
    } else {
      store([...pool.lend(fragments.pages), slice]);
      fragments = new PageWriter(pool);
    }
  }
  store(pool.lend(fragments.pages));
}

/** The first page stored in `[start, end)`. Each page knows how to load its successor. */
export function loadPage(scratch: Scratch, start: number, end: number, pool: PagePool): Page {
  const header = new Int32Array(2);
  const afterHeader = scratch.read([header], start);
  const [count, used] = header;
  const page = pool.take(used);
  if (count > page.times.length) page.reserveRuns(count);
  page.count = count;
  const next = scratch.read(partsOf(page, used), afterHeader);
  if (next < end) page.successor = () => loadPage(scratch, next, end, pool);
  return page;
}

function partsOf(page: Page, used: number): NodeJS.ArrayBufferView[] {
  const columns = page.columns().map((column) => column.subarray(0, page.count));
  return [...columns, page.block.bytes.subarray(0, used)];
}
