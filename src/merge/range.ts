import type { Batch, Slice } from './page.js';

/** The runs dated from `since` up to, but not including, `until`. */
export function selectRange(batch: Batch, since: number, until: number): Batch {
  const selected: Slice[] = [];
  for (const { page, from, to } of batch) {
    const { times } = page;
    for (let run = from; run < to; run++) {
      const first = run;
      while (run < to && times[run] >= since && times[run] < until) run++;
      if (run > first) selected.push({ page, from: first, to: run });
    }
  }
  return selected;
}
