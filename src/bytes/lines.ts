import { type Block, LF } from './block.js';
import { indexOf } from './search.js';

const LEAST_CAPACITY = 16_384;

/**
 * The lines of a stretch of bytes, in columns. Each step goes over all of them in a small loop of its
 * own, which V8 compiles in a fraction of the time that one large loop takes, and seldom twice.
 */
export class Lines {
  count = 0;
  /** Each line ends after its LF. */
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  /** For whoever reads them: where each line's stamp starts. */
  stamps = new Int32Array(0);
  /** Also for them: neighbours with one time form a group. Each has its first line and that time. */
  groups = 0;
  firsts = new Int32Array(0);
  times = new Float64Array(0);

  /** Finds the lines in `[start, end)`, which must end with an LF. */
  find({ bytes }: Block, start: number, end: number): void {
    for (;;) {
      this.count = findLines(bytes, start, end, this.starts, this.ends);
      if (this.count < this.starts.length) return;
      this.reserve(Math.max(LEAST_CAPACITY, 8 * this.count));
    }
  }

  /** Makes one line the only group. */
  startGroups(line: number, time: number, stamp: number): void {
    this.groups = 1;
    this.firsts[0] = line;
    this.firsts[1] = line + 1;
    this.times[0] = time;
    this.stamps[line] = stamp;
  }

  private reserve(capacity: number): void {
    this.starts = new Int32Array(capacity);
    this.ends = new Int32Array(capacity);
    this.times = new Float64Array(capacity);
    this.firsts = new Int32Array(capacity + 1);
    this.stamps = new Int32Array(capacity);
  }
}

function findLines(
  bytes: Buffer,
  start: number,
  end: number,
  starts: Int32Array,
  ends: Int32Array,
) {
  let count = 0;
  for (let at = start; at < end && count < starts.length; count++) {
    starts[count] = at;
    at = indexOf.call(bytes, LF, at) + 1;
    ends[count] = at;
  }
  return count;
}
