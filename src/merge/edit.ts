import type { LineEditor } from '../log-format/line-editor.js';
import type { StampReader } from '../time/stamp-reader.js';
import type { Batch } from './page.js';
import type { PagePool } from './page-pool.js';
import { PageWriter } from './page-writer.js';

/** A copy of the batch with every line passed through the editor. */
export function editLines(
  batch: Batch,
  editor: LineEditor,
  stamp: StampReader,
  pool: PagePool,
): Batch {
  const writer = new PageWriter(pool);
  for (const { page, from, to } of batch) {
    for (let run = from; run < to; run++) {
      const runEnd = page.ends[run];
      let start = page.starts[run];
      const edited = writer.pageWithRoom(runEnd - start + page.lineCounts[run] * editor.maxGrowth);
      const editedStart = edited.used;
      let at = editedStart;
      while (start < runEnd) {
        const end = page.lineEnd(run, start);
        // The hint that settles a stamp without a zone in the hour that repeats.
        stamp.time = page.times[run];
        stamp.read(page.block, start, end);
        at = editor.edit(page.block, start, end, stamp, edited.block, at);
        start = end;
      }
      edited.addRunLike(page, run, editedStart, at);
    }
  }
  return pool.lend(writer.pages);
}
