import { LF } from '../bytes/block.js';
import { Lines } from '../bytes/lines.js';
import { findByte, lineStartAt } from '../bytes/search.js';
import type { ByteSource } from '../input/input.js';
import { LineBuffer, type Stretch } from '../input/line-buffer.js';
import { StampReader } from '../time/stamp-reader.js';
import type { Zone } from '../time/zone.js';
import { KiB, MINUTE, MiB } from '../units.js';

/** Lines without a stamp are passed over, so many at a time. */
const MAX_JUNK = 16;
/** A line this far ahead of the merge may be a stray, and is compared with the lines after it. */
export const SUSPICIOUS_LEAD = MINUTE;
/** The longest burst of strays that is seen through, in lines and in bytes. */
const MAX_BURST = 1024;
const MAX_BURST_SIZE = 4 * MiB;

/**
 * Holds the next lines of one input, and cuts them by time. It reads only a few of their stamps, so
 * a cut is inexact where they are out of order. The window makes up for that.
 */
export class Reader {
  readonly lines: LineBuffer;
  /** The newest time among the lines that have been taken, where that is known. */
  floor = -Infinity;
  protected readonly stamp: StampReader;
  /** The offset of the last line that has been found to be no stray. */
  private cleared = -1;

  constructor(
    readonly id: number,
    source: ByteSource,
    assumedZone: Zone,
    /** The time that its lines have reached. */
    public frontier = -Infinity,
    offset = 0,
  ) {
    this.lines = new LineBuffer(source, offset);
    this.stamp = new StampReader(assumedZone);
  }

  /** Reads up to `length` bytes, and returns how many there were. */
  async advance(length: number): Promise<number> {
    const { lines } = this;
    const known = lines.base + lines.end;
    const received = await lines.read(length);
    this.moveFrontier(Math.max(lines.start, known - lines.base));
    return received;
  }

  /** Where the lines from `from` on pass `time`. */
  cutAt(time: number, from = this.lines.start): number {
    const { block, end } = this.lines;
    let low = from;
    let high = end;
    // The first line comes first, since most of a large number of inputs have nothing for a round.
    for (let line = low; low < high; line = this.lineAt((low + high) >> 1)) {
      if (this.timeAt(line) > time) high = line;
      else low = findByte(block.bytes, LF, line, end) + 1;
    }
    return low;
  }

  take(to: number): Stretch[] {
    return this.lines.take(to);
  }

  /** Whether the line at `at` lies so far after `time` that it could be a stray. */
  isSuspect(at: number, time: number): boolean {
    const { lines } = this;
    if (lines.base + at === this.cleared) return false;
    const next = at === lines.end ? this.frontier : this.timeAt(at);
    return next > time + SUSPICIOUS_LEAD && this.mayBeBurst(next, time);
  }

  /** Moves a cut at `at` past any strays there, which must not hold up the lines behind them. */
  async passStrays(at: number, time: number): Promise<number> {
    const { lines } = this;
    const offset = lines.base + at;
    if (at === lines.end && lines.state === 'reading') await this.advance(16 * KiB);
    // Reading moves the bytes.
    const first = () => Math.max(lines.start, offset - lines.base);
    const suspect = this.timeAt(first());
    const length = findByte(lines.block.bytes, LF, first(), lines.end) + 1 - first();
    const reach = Math.min(MAX_BURST_SIZE, MAX_BURST * length);

    for (let distance = length; suspect > -Infinity && distance <= reach; distance *= 2) {
      while (
        first() + distance >= lines.end &&
        lines.state === 'reading' &&
        // NULs and overlong lines can be dropped only once the lines before them have been taken.
        lines.unfinishedLength < MAX_BURST_SIZE &&
        this.mayBeBurst(suspect, time)
      )
        await this.advance(Math.max(distance, 16 * KiB));
      const line = this.lineAt(Math.min(first() + distance, lines.end - 1));
      const sample = this.timeAt(line);
      if (sample > -Infinity && sample < suspect - SUSPICIOUS_LEAD) return this.cutAt(time, line);
      if (first() + distance >= lines.end) break;
    }
    this.cleared = offset;
    return this.cutAt(time, first());
  }

  /** Takes note of the lines from `from` on, which are new. */
  protected moveFrontier(from: number): void {
    const { block } = this.lines;
    let newest = -Infinity;
    for (let tries = 0, { end } = this.lines; end > from && tries < MAX_JUNK; tries++) {
      const start = this.lineAt(end - 1);
      if (this.stamp.read(block, start, end - 1)) newest = Math.max(newest, this.stamp.time);
      // The newest of a few, since the very last may be late.
      if (newest > -Infinity && tries >= 2) break;
      end = start;
    }
    if (newest > -Infinity) this.frontier = newest;
  }

  /** The lines of a log that is merely quiet are about as far from each other as from the merge. */
  private mayBeBurst(next: number, time: number): boolean {
    return this.frontier - next < 8 * (next - time);
  }

  private lineAt(position: number): number {
    return Math.max(this.lines.start, lineStartAt(this.lines.block.bytes, position));
  }

  /** The time of the first record from `at` on. Where there is none, nothing need wait. */
  timeAt(at: number): number {
    const { block, end } = this.lines;
    for (let tries = 0, start = at; start < end && tries < MAX_JUNK; tries++) {
      const newline = findByte(block.bytes, LF, start, end);
      if (this.stamp.read(block, start, newline)) return this.stamp.time;
      start = newline + 1;
    }
    return -Infinity;
  }
}

/**
 * Reads every stamp, and cuts exactly: before the first line that is dated after the time. For `-b 0`,
 * which has no window, and for stamps that only the lines before them place in the hour that repeats.
 */
export class ExactReader extends Reader {
  /** For each line that is newer than all before it: its offset and its time. */
  private readonly offsets: number[] = [];
  private readonly times: number[] = [];
  private newest = -Infinity;

  override cutAt(time: number, from = this.lines.start): number {
    const { base, end } = this.lines;
    const step = this.times.findIndex((at, i) => at > time && this.offsets[i] >= base + from);
    return step < 0 ? end : this.offsets[step] - base;
  }

  /** Every line counts as it stands. */
  override isSuspect(): boolean {
    return false;
  }

  override take(to: number): Stretch[] {
    const kept = this.offsets.findIndex((offset) => offset >= this.lines.base + to);
    const taken = this.offsets.splice(0, kept < 0 ? Infinity : kept).length;
    this.floor = this.times.splice(0, taken).at(-1) ?? this.floor;
    return super.take(to);
  }

  protected override moveFrontier(from: number): void {
    const { block, base, end } = this.lines;
    fresh.find(block, from, end);
    for (let line = 0; line < fresh.count; ) {
      this.stamp.readAlike(block, fresh, line, fresh.count, end);
      for (let group = 0; group < fresh.groups; group++) {
        if (fresh.times[group] <= this.newest) continue;
        this.frontier = this.newest = fresh.times[group];
        this.offsets.push(base + fresh.starts[fresh.firsts[group]]);
        this.times.push(this.newest);
      }
      line = fresh.groups > 0 ? fresh.firsts[fresh.groups] : line + 1;
    }
  }
}

const fresh = new Lines();
