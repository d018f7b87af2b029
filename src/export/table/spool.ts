import type { Batch, Page } from '../../merge/page.js';
import { loadPage, storeBatch } from '../../merge/page-file.js';
import { PagePool } from '../../merge/page-pool.js';
import { PageWriter } from '../../merge/page-writer.js';
import { ScratchFile } from '../../output/scratch.js';
import { KiB, MiB } from '../../units.js';

const PAGE_SIZE = 192 * KiB;
const MAX_IN_MEMORY = 24 * MiB;

/** Merged lines, kept so that they can be gone through more than once. */
export class Spool {
  bytes = 0;
  private readonly pool = new PagePool(PAGE_SIZE);
  private writer = new PageWriter(this.pool);
  private readonly scratch = new ScratchFile();

  add(batch: Batch): void {
    for (const slice of batch)
      this.bytes += slice.page.ends[slice.to - 1] - slice.page.starts[slice.from];
    if (this.bytes > MAX_IN_MEMORY) {
      storeBatch([...this.pool.lend(this.writer.pages), ...batch], this.scratch, this.pool);
      this.writer = new PageWriter(this.pool);
      this.pool.turn();
    } else {
      for (const slice of batch) this.writer.copySlice(slice);
    }
  }

  /** Each batch is valid until the next is asked for. */
  *batches(): Generator<Batch> {
    const { scratch, pool } = this;
    for (const page of this.writer.pages) yield [{ page, from: 0, to: page.count }];
    let stored: Page | undefined =
      scratch.size > 0 ? loadPage(scratch, 0, scratch.size, pool) : undefined;
    for (; stored; stored = stored.successor?.()) {
      yield pool.lend([stored]);
      pool.turn();
    }
  }

  clear(): void {
    for (const page of this.writer.pages) this.pool.retire(page);
    this.pool.turn();
    this.writer = new PageWriter(this.pool);
    this.scratch.close();
    this.bytes = 0;
  }
}
