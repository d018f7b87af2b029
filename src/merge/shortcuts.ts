import type { LineReader } from '../log-format/line-reader.js';
import { endOfWholeRecords } from '../log-format/wrappers/parts.js';
import { DAY, KiB, MINUTE, MiB } from '../units.js';
import { type Peekable, peekAt, readUntil } from './peek.js';
import { MAX_BURST, type Reader } from './reader.js';

/** A probe reads so many records, or else gives up after so many bytes. */
const PROBE_RECORDS = 5;
const MAX_PROBE = MiB;
/** Bisecting further costs more than reading. */
const CLOSE_ENOUGH = 64 * KiB;
const LAST_BYTES = [16 * KiB, MiB];

export interface Span {
  readonly from: number;
  readonly to: number;
}

/** What is known of the range before the merge starts. Times are instants, on the safe side. */
export interface Reach {
  readonly since: number;
  /** An input that has passed this time has nothing more that matters. */
  readonly horizon: number;
  /** When the command was given. */
  readonly now: number;
  /** The user's word that no line is logged later than this. */
  readonly maxLate: number | undefined;
  /** Lines in these spans decide the zone of the output, and so matter even outside the range. */
  readonly changes: readonly Span[];
  /** If so, no file may be entered in the middle. */
  readonly needsLineNumbers: boolean;
}

/** An input, and the instant of its first record. */
export interface Dated extends Peekable {
  readonly time: number;
  /** Whether only the lines before a line tell its time, or its fields. */
  readonly needsHistory: boolean;
}

/** The byte at which to start an input, so as to miss nothing of the range. Undefined if it need not be read. */
export async function startOfRange(
  dated: Dated,
  reach: Reach,
  times: LineReader,
): Promise<number | undefined> {
  const { input, time } = dated;
  const { file, codec, isLive } = input;
  const { since, horizon, now, maxLate, changes, needsLineNumbers } = reach;
  if (!file || time === -Infinity) return 0;
  if (time > horizon && (await startsAfter(dated, horizon, times))) return undefined;

  // Nothing is logged before it happens. But a copy or a wrong clock can give a file any date.
  const modified = time <= file.modified ? file.modified : Infinity;
  if (changes.some(({ from, to }) => time <= to && from <= modified)) return 0;
  const mayEnter = !codec && !needsLineNumbers && !dated.needsHistory;
  const enterAt = (instant: number) =>
    mayEnter && time < instant ? bisect(dated, file.size, instant, times) : 0;
  const endsBy = async (instant: number) => (await lastTimeOf(dated, file.size, times)) <= instant;

  if (since <= now && modified < since - DAY && (codec || (await endsBy(modified))))
    return isLive ? enterAt(since) : undefined;
  if (maxLate !== undefined) return enterAt(since - maxLate);
  // A busy log already has many lines of this second, among others that took a while.
  return isLive && since >= now && (await endsBy(Date.now())) ? enterAt(now - MINUTE) : 0;
}

/** Whether more of its first records are dated after `time` than a burst of strays has, or else all. */
function startsAfter(peekable: Peekable, time: number, times: LineReader): Promise<boolean> {
  return peekAt(peekable, times, async (reader) => {
    let records = 0;
    const isEnough = (isRecord: boolean) =>
      isRecord && (times.stamp.time <= time || ++records > MAX_BURST);
    const hasStopped = await readUntil(reader, isEnough);
    return hasStopped ? records > MAX_BURST : !reader.lines.failure;
  });
}

/** The newest time among the last records, or Infinity if none is found. */
async function lastTimeOf(peekable: Peekable, size: number, times: LineReader): Promise<number> {
  for (const length of LAST_BYTES) {
    const found = await probe(peekable, Math.max(0, size - length), times, Infinity);
    if (found) return found.newest;
  }
  return Infinity;
}

/** The start of a line shortly before the log reaches `time`. */
async function bisect(
  peekable: Peekable,
  size: number,
  time: number,
  times: LineReader,
): Promise<number> {
  let [low, high] = [0, size];
  while (high - low > CLOSE_ENOUGH) {
    const middle = Math.floor((low + high) / 2);
    const found = await probe(peekable, middle, times, PROBE_RECORDS);
    if (found && found.median < time && found.start < high) low = found.start;
    else high = middle;
  }
  return low;
}

/** Some records: where the first starts, and their times. The median is safe from a stray. */
interface Probe {
  readonly start: number;
  readonly median: number;
  readonly newest: number;
}

function probe(
  peekable: Peekable,
  from: number,
  times: LineReader,
  records: number,
): Promise<Probe | undefined> {
  const read = async (reader: Reader) => {
    const { lines } = reader;
    const found: number[] = [];
    let start = from === 0 ? 0 : -1;
    const isEnough = (isRecord: boolean) => {
      if (start < 0 && isRecord && startsRecord(reader)) start = lines.base + lines.start;
      if (isRecord && start >= 0) found.push(times.stamp.time);
      return found.length >= records || lines.base + lines.start > from + MAX_PROBE;
    };
    // The first line is only the end of one, and the second may be a later part of that.
    await readUntil(reader, isEnough, from === 0 ? 0 : 2);
    found.sort((a, b) => a - b);
    return found.length > 0
      ? { start, median: found[found.length >> 1], newest: found[found.length - 1] }
      : undefined;
  };
  return peekAt(peekable, times, read, from);
}

/** Whether the reader's next line is no later part of a container's line. */
function startsRecord({ lines: { block, start } }: Reader): boolean {
  return endOfWholeRecords(block, 0, start) === start;
}
