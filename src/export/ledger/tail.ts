import { LF } from '../../bytes/block.js';
import type { Point } from '../../input/input.js';
import { LineSplitter } from '../../input/line-splitter.js';
import { lineHashOf, spellDigest } from '../../input/opening.js';
import { KiB } from '../../units.js';
import type { Reading } from './reading.js';

/** The ledger has a digest of each of a log's last 128 lines, and samples the time of every eighth. */
const TAIL_LINES = 128;
const TIME_SPACING = 8;
/** Bounds the memory that very long lines and runs of NULs take. */
const MAX_UNHASHED = 128 * KiB;
const NOTHING = Buffer.alloc(0);

/** Where a log's last lines start, their digests, and the median and the newest of the sampled times. */
export interface Tail extends Point {
  readonly digests: string;
  readonly time: number;
  readonly newest: number;
}

/** Keeps up with a log's last lines as its bytes come. */
export class TailTracker {
  private splitter: LineSplitter;
  /** The bytes that the splitter has yet to see. They wait, since most are out of the tail before it is asked for. */
  private unhashed = NOTHING;
  /** Each line is at its number modulo `TAIL_LINES`. */
  private readonly starts: number[] = [];
  private readonly hashes: number[] = [];
  private readonly times: (number | undefined)[] = [];

  constructor(
    private readonly reading: Reading,
    from?: Point,
  ) {
    this.splitter = new LineSplitter(from?.bytes, from?.lines);
  }

  /** With these bytes, the log has come to `size` bytes and so many whole lines. */
  add(bytes: Buffer, { size, lines }: Pick<LineSplitter, 'size' | 'lines'>): void {
    const startInBytes = startOfTail(bytes);
    const recent = startInBytes > 0 ? bytes : Buffer.concat([this.unhashed, bytes]);
    const start = startInBytes || startOfTail(recent);
    this.unhashed = Buffer.from(recent.subarray(start));
    if (start > 0)
      this.splitter = new LineSplitter(size - this.unhashed.length, lines - TAIL_LINES);
    if (this.unhashed.length > MAX_UNHASHED) this.catchUp();
  }

  tail(): Tail {
    this.catchUp();
    const { hashes, splitter } = this;
    const before = Math.max(0, splitter.lines - TAIL_LINES);
    const first = before % TAIL_LINES;
    const times = this.times.filter((time) => time !== undefined).sort((a, b) => a - b);
    return {
      bytes: this.starts[first] ?? splitter.end,
      lines: before,
      digests: [...hashes.slice(first), ...hashes.slice(0, first)].map(spellDigest).join(''),
      time: times[times.length >> 1] ?? 0,
      newest: times.at(-1) ?? 0,
    };
  }

  private catchUp(): void {
    const { splitter } = this;
    for (const text of splitter.split(this.unhashed)) {
      const slot = (splitter.lines - 1) % TAIL_LINES;
      this.starts[slot] = splitter.start;
      this.hashes[slot] = lineHashOf(text);
      if (slot % TIME_SPACING === 0) this.times[slot / TIME_SPACING] = this.reading.timeOf(text);
    }
    this.unhashed = NOTHING;
  }
}

/** Where the last `TAIL_LINES` whole lines start, or 0 if no more lines than those end in the bytes. */
function startOfTail(bytes: Buffer): number {
  let newline = bytes.length;
  for (let count = 0; count <= TAIL_LINES; count++) {
    if (newline <= 0) return 0;
    newline = bytes.lastIndexOf(LF, newline - 1);
  }
  return newline + 1;
}
