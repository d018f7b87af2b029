import { LF } from '../bytes/block.js';
import { Lines } from '../bytes/lines.js';
import { findByte, lineStartAt } from '../bytes/search.js';
import type { ByteSource, Start } from '../input/input.js';
import { LineBuffer, type Stretch } from '../input/line-buffer.js';
import type { LineReader } from '../log-format/line-reader.js';
import type { Recogniser } from '../log-format/recogniser.js';
import { endOfWholeRecords } from '../log-format/wrappers/parts.js';
import { KiB, MINUTE, MiB } from '../units.js';
import { Announcements, type FormattedStretch } from './announcements.js';

/** Lines without a stamp are passed over, so many at a time. */
const MAX_JUNK = 16;
/** A line this far ahead of the merge may be a stray, and is compared with the lines after it. */
export const SUSPICIOUS_LEAD = MINUTE;
/** The longest burst of strays that is seen through, in lines and in bytes. */
export const MAX_BURST = 1024;
const MAX_BURST_SIZE = 4 * MiB;

/**
 * Holds the next lines of one input, and cuts them by time. It reads only a few of their stamps, so
 * a cut is inexact where they are out of order. The window makes up for that.
 */
export class Reader {
  readonly lines: LineBuffer;
  /** The newest time among the lines that have been taken, where that is known. */
  floor = -Infinity;
  /** Whether it has ended between the parts of a record. */
  endsInRecord = false;
  readonly announcements: Announcements;
  /** The offset of the last line that has been found to be no stray. */
  private cleared = -1;
  /** For `stopIfPast`: the offset that it has come to, and its count of records there. */
  private checked = 0;
  private passed = 0;

  constructor(
    readonly id: number,
    source: ByteSource,
    /** Shared by all readers. */
    readonly times: LineReader,
    readonly recogniser: Recogniser,
    /** The time that its lines have reached. */
    public frontier = -Infinity,
    start?: Pick<Start, 'bytes' | 'statistics'>,
  ) {
    const header = start?.statistics?.header;
    this.lines = new LineBuffer(source, start?.bytes);
    this.announcements = new Announcements(
      header === undefined ? header : times.formats.numberOf(header),
    );
  }

  /** Reads up to `length` bytes, and returns how many there were. */
  async advance(length: number): Promise<number> {
    const { lines } = this;
    const known = lines.base + lines.end;
    const received = await lines.read(length);
    const fresh = Math.max(lines.start, known - lines.base);
    this.announcements.find(lines.block, fresh, lines.end, lines.base, this.times);
    this.recognise(fresh);
    this.moveFrontier(fresh);
    return received;
  }

  formatAt(at: number): number {
    return this.announcements.formatAt(this.lines.base + at) ?? this.recogniser.format;
  }

  /** Reads the time of the line `[start, end)`, which is then in `times`. */
  readTime(start: number, end: number): boolean {
    return this.times.read(this.lines.block, start, end, this.formatAt(start));
  }

  /** Reads no further once more records in a row have passed `time` than a burst of strays has. */
  stopIfPast(time: number): void {
    const { block, base, start, end } = this.lines;
    if (this.frontier <= time) {
      this.checked = base + end;
      this.passed = 0;
      return;
    }
    for (let at = Math.max(start, this.checked - base); at < end; at = this.checked - base) {
      const newline = findByte(block.bytes, LF, at, end);
      if (this.readTime(at, newline))
        this.passed = this.times.stamp.time > time ? this.passed + 1 : 0;
      this.checked = base + newline + 1;
    }
    if (this.passed <= MAX_BURST || this.lines.state === 'ended') return;
    this.lines.end = endOfWholeRecords(block, start, end);
    this.lines.stop(-1);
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

  /** Takes the lines before `to`, apart from the first parts of a record. */
  take(to: number): readonly FormattedStretch[] {
    const { block, start, end, state } = this.lines;
    const whole = endOfWholeRecords(block, start, to);
    const isLast = state === 'ended' && to === end;
    this.endsInRecord ||= isLast && whole < to;
    return this.announcements.take(this.takeExactly(isLast ? to : whole));
  }

  protected takeExactly(to: number): Stretch[] {
    return this.lines.take(to);
  }

  private recognise(from: number): void {
    const { recogniser, announcements } = this;
    const { block, base, end } = this.lines;
    for (let start = from; start < end && !recogniser.isDone; ) {
      const newline = findByte(block.bytes, LF, start, end);
      recogniser.add(block, start, newline, announcements.formatAt(base + start));
      start = newline + 1;
    }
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
    let newest = -Infinity;
    for (let tries = 0, { end } = this.lines; end > from && tries < MAX_JUNK; tries++) {
      const start = this.lineAt(end - 1);
      if (this.readTime(start, end - 1)) newest = Math.max(newest, this.times.stamp.time);
      // The newest of a few, since the very last may be late.
      if (newest > -Infinity && tries >= 2) break;
      end = start;
    }
    if (newest > -Infinity) this.frontier = newest;
  }

  /** Strays lie close together and far ahead. A quiet log's next line is far ahead too, but the lines after it are much further. */
  private mayBeBurst(next: number, time: number): boolean {
    return this.frontier - next < 8 * (next - time);
  }

  private lineAt(position: number): number {
    return Math.max(this.lines.start, lineStartAt(this.lines.block.bytes, position));
  }

  /** The time of the first record from `at` on. Without one it is -Infinity, so that junk is taken at once. */
  private timeAt(at: number): number {
    const { block, end } = this.lines;
    for (let tries = 0, start = at; start < end && tries < MAX_JUNK; tries++) {
      const newline = findByte(block.bytes, LF, start, end);
      if (this.readTime(start, newline)) return this.times.stamp.time;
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
  private readonly steps: number[] = [];
  private newest = -Infinity;
  /** The time of its last line, which settles a stamp in the hour that repeats. */
  private last = -Infinity;

  override cutAt(time: number, from = this.lines.start): number {
    const { base, end } = this.lines;
    const step = this.steps.findIndex((at, i) => at > time && this.offsets[i] >= base + from);
    return step < 0 ? end : Math.min(end, this.offsets[step] - base);
  }

  /** Every line counts as it stands. */
  override isSuspect(): boolean {
    return false;
  }

  protected override takeExactly(to: number): Stretch[] {
    const kept = this.offsets.findIndex((offset) => offset >= this.lines.base + to);
    const taken = this.offsets.splice(0, kept < 0 ? Infinity : kept).length;
    this.floor = this.steps.splice(0, taken).at(-1) ?? this.floor;
    return super.takeExactly(to);
  }

  protected override moveFrontier(from: number): void {
    const { block, base, end } = this.lines;
    const { times } = this;
    fresh.find(block, from, end);
    for (let line = 0; line < fresh.count; ) {
      times.stamp.time = this.last;
      times.readAlike(block, fresh, line, fresh.count, end, this.formatAt(fresh.starts[line]));
      if (fresh.groups > 0) this.last = times.stamp.time;
      for (let group = 0; group < fresh.groups; group++) {
        if (fresh.times[group] <= this.newest) continue;
        this.frontier = this.newest = fresh.times[group];
        this.offsets.push(base + fresh.starts[fresh.firsts[group]]);
        this.steps.push(this.newest);
      }
      line = fresh.groups > 0 ? fresh.firsts[fresh.groups] : line + 1;
    }
  }
}

const fresh = new Lines();
