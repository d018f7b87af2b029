import { copyBytes } from '../bytes/block.js';
import { HOUR, MINUTE, MiB } from '../units.js';
import { Page } from './page.js';

/** A line this far ahead of its file's earlier lines is compared with the lines after it. */
export const SUSPICIOUS_JUMP = MINUTE;
/** Webalizer ignores what is this far behind the newest record that it has seen. */
export const HARMFUL_JUMP = HOUR;

export const MAX_STRAY_BYTES = 8 * MiB;

const MIN_WITNESSES = 8;
const NEAR_HORIZON = 16;
/** Long enough to see past a burst of strays; too costly for every gap in a quiet log. */
const FAR_HORIZON = 256;

/**
 * Whether a run is a stray: at least half of the lines that follow it are dated more than `gap`
 * earlier. Undefined if that depends on lines yet to be read.
 */
export function isStray(
  page: Page,
  run: number,
  jump: number,
  gap: number,
  moreMayCome: boolean,
): boolean | undefined {
  const horizon = jump > HARMFUL_JUMP ? FAR_HORIZON : NEAR_HORIZON;
  const threshold = page.times[run] - gap;
  let seen = page.lineCounts[run] - 1;
  let earlier = 0;
  for (let next = run + 1; next < page.count && seen < horizon; next++) {
    const lines = Math.min(page.lineCounts[next], horizon - seen);
    seen += lines;
    if (page.times[next] < threshold) earlier += lines;
    if (seen >= MIN_WITNESSES && 2 * earlier >= seen) return true;
  }
  if (seen < horizon && moreMayCome) return undefined;
  return earlier > 0 && 2 * earlier >= seen;
}

/** Runs that wait for their time outside the window, so that their input can go on. */
export class Strays {
  earliest = Infinity;
  private page = new Page(0);

  constructor(private readonly budget: { bytes: number }) {}

  /** Copies a run in, unless all inputs together have used up the budget. */
  hold(from: Page, run: number): boolean {
    const size = from.ends[run] - from.starts[run];
    if (size > this.budget.bytes) return false;
    this.budget.bytes -= size;
    this.keep(from, run);
    return true;
  }

  /** Removes the runs dated up to `time`, in their input's order. */
  takeThrough(time: number): Page {
    const held = this.page;
    const due = new Page(0);
    this.page = new Page(0);
    this.earliest = Infinity;
    for (let run = 0; run < held.count; run++) {
      if (held.times[run] <= time) append(due, held, run);
      else this.keep(held, run);
    }
    this.budget.bytes += due.used;
    return due;
  }

  private keep(from: Page, run: number): void {
    append(this.page, from, run);
    this.earliest = Math.min(this.earliest, from.times[run]);
  }
}

function append(page: Page, from: Page, run: number): void {
  const at = page.used;
  const end = at + from.ends[run] - from.starts[run];
  if (end > page.block.bytes.length) page.resize(2 * end, at);
  copyBytes(from.block, from.starts[run], from.ends[run], page.block, at);
  page.addRunLike(from, run, at, end);
}
