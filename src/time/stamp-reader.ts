import {
  type Block,
  CLOSE_BRACKET,
  DASH,
  isDigit,
  OPEN_BRACKET,
  QUOTE,
  SLASH,
  SPACE,
} from '../bytes/block.js';
import type { Lines } from '../bytes/lines.js';
import { closingQuote, findEither } from '../bytes/search.js';
import { MINUTE } from '../units.js';
import { parseStampPattern, StampPattern } from './stamp.js';
import { offsetOfClock, type Zone } from './zone.js';

const MAX_STAMP_LENGTH = 64;
const NO_TIMESTAMP = 'no timestamp';
export const ERROR_LOG_LINE = 'error log line';
const APACHE_ERROR = /^\[[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d[.\d]* \d{4}\]/;
const NGINX_ERROR = /^\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d \[[a-z]+\]/;
const NGINX_ERROR_LEVEL_AT = 'yyyy/mm/dd hh:mm:ss '.length;

/** Patterns met so far, by a hash of their date: shuffled days and mixed zones alternate. */
const knownPatterns = new Map<number, StampPattern[]>();
const MAX_KNOWN_DATES = 4096;
const MAX_PATTERNS_PER_DATE = 32;
const HASHED_BYTES = 12;

/** Finds the timestamps of lines. The fields describe the line that was read last. */
export class StampReader {
  /** The true instant, in epoch milliseconds. */
  time = -Infinity;
  /** The stamp's own offset, or the assumed one. */
  offset = 0;
  /** The position just after the opening bracket. */
  at = 0;
  pattern = parseStampPattern('01/Jan/1970:00:00:00 +0000') as StampPattern;
  /** Why the line has no time, after `read` has returned false. */
  cause = NO_TIMESTAMP;

  constructor(private readonly assumedZone: Zone) {}

  /** Reads the first bracketed field, outside quoted fields, that is a timestamp. */
  read(block: Block, start: number, end: number): boolean {
    const at = findEither(block, start, end, OPEN_BRACKET, QUOTE);
    const isLikeLastLine =
      block.bytes[at] === OPEN_BRACKET && this.readFamiliar(block, at + 1, end);
    return isLikeLastLine || this.search(block, start, at, end);
  }

  /**
   * Reads the line `from`, and those before `to` for as long as only their clocks differ from its own.
   * They become groups, each of less than `groupSize` bytes before its last line.
   */
  readAlike(block: Block, lines: Lines, from: number, to: number, groupSize: number): void {
    lines.groups = 0;
    if (!this.read(block, lines.starts[from], lines.ends[from] - 1)) return;
    const { pattern } = this;
    lines.firsts[0] = from;
    lines.times[0] = this.time;
    lines.stamps[from] = this.at;
    // Only the line before tells which of the two hours that look alike is meant.
    const end = pattern.offset === undefined && !this.assumedZone.isFixed ? from + 1 : to;
    readClocks(block, lines, end, groupSize, pattern, pattern.midnight - this.offset * MINUTE);
  }

  private search(block: Block, start: number, firstMark: number, end: number): boolean {
    const { bytes } = block;
    this.cause = NO_TIMESTAMP;
    for (let at = firstMark; at < end; at = findEither(block, at + 1, end, OPEN_BRACKET, QUOTE)) {
      if (bytes[at] === QUOTE) {
        if (at === start || bytes[at - 1] <= SPACE) at = closingQuote(block, at, end);
      } else if (startsLikeDate(bytes, at + 1)) {
        if (this.readFamiliar(block, at + 1, end)) return true;
        const problem = this.readUnfamiliar(block, at + 1, end);
        if (problem === undefined) return true;
        if (this.cause === NO_TIMESTAMP) this.cause = problem;
      } else if (isErrorLogLine(bytes, start, at, end)) {
        this.cause = ERROR_LOG_LINE;
        break;
      }
    }
    return false;
  }

  private readFamiliar(block: Block, at: number, end: number): boolean {
    const { pattern } = this;
    const timeOfDay = pattern.timeOfDay(block, at, end);
    if (timeOfDay < 0) return false;
    const clock = pattern.midnight + timeOfDay;
    this.offset = pattern.offset ?? offsetOfClock(this.assumedZone, clock, this.time);
    this.time = clock - this.offset * MINUTE;
    this.at = at;
    return true;
  }

  /** Reads a stamp that differs from the last in more than its clock; returns any problem. */
  private readUnfamiliar(block: Block, at: number, end: number): string | undefined {
    const pattern = findPattern(block, at, end);
    if (!(pattern instanceof StampPattern)) return pattern;
    this.pattern = pattern;
    return this.readFamiliar(block, at, end) ? undefined : 'impossible time of day';
  }
}

/** The hot loop. It stops at whatever is unusual, which is left to `StampReader.read`. */
function readClocks(
  block: Block,
  lines: Lines,
  to: number,
  groupSize: number,
  pattern: StampPattern,
  midnight: number,
): void {
  const { bytes, words } = block;
  const { starts, ends, stamps, firsts, times } = lines;
  const { length } = pattern;
  // The last stamp with its brackets, as four doubles. Most lines repeat it, and need no reading.
  const isShort = length <= 30;
  let first = Number.NaN;
  let second = Number.NaN;
  let third = Number.NaN;
  let fourth = Number.NaN;
  let line = firsts[0];
  let groupEnd = starts[line] + groupSize;
  let groups = 1;
  for (line++; line < to; line++) {
    const start = starts[line];
    const end = ends[line] - 1;
    let at = findEither(block, start, end, OPEN_BRACKET, QUOTE) + 1;
    if (at + length >= end) break;
    const isRepeat =
      words.getFloat64(at + length - 15, true) === third &&
      words.getFloat64(at + length - 7, true) === fourth &&
      words.getFloat64(at + 7, true) === second &&
      words.getFloat64(at - 1, true) === first;
    if (!isRepeat || start >= groupEnd) {
      let timeOfDay = pattern.timeOfDay(block, at, end);
      if (
        timeOfDay < 0 &&
        bytes[at - 1] === OPEN_BRACKET &&
        isDigit(bytes[at]) &&
        !startsLikeDate(bytes, at)
      ) {
        // A process id or an address in brackets is passed over.
        at = findEither(block, at, end, OPEN_BRACKET, QUOTE) + 1;
        timeOfDay = pattern.timeOfDay(block, at, end);
      }
      if (timeOfDay < 0 || bytes[at - 1] !== OPEN_BRACKET) break;
      first = isShort ? words.getFloat64(at - 1, true) : Number.NaN;
      second = words.getFloat64(at + 7, true);
      third = words.getFloat64(at + length - 15, true);
      fourth = words.getFloat64(at + length - 7, true);
      if (start >= groupEnd || midnight + timeOfDay !== times[groups - 1]) {
        firsts[groups] = line;
        times[groups++] = midnight + timeOfDay;
        groupEnd = start + groupSize;
      }
    }
    stamps[line] = at;
  }
  firsts[groups] = line;
  lines.groups = groups;
}

function findPattern(block: Block, at: number, end: number): StampPattern | string {
  const { bytes, words } = block;
  if (at + HASHED_BYTES >= end) return NO_TIMESTAMP;
  let hash = 0;
  for (let i = 0; i < HASHED_BYTES; i += 4) {
    hash = Math.imul(hash ^ words.getInt32(at + i, true), 0x9e3779b1) >> 2;
  }
  const siblings = knownPatterns.get(hash) ?? [];
  for (const known of siblings) if (known.timeOfDay(block, at, end) >= 0) return known;

  const limit = Math.min(end, at + MAX_STAMP_LENGTH);
  let close = at;
  while (close < limit && bytes[close] !== CLOSE_BRACKET) close++;
  if (close === limit) return 'unclosed timestamp';
  const pattern = parseStampPattern(bytes.toString('latin1', at, close));
  if (pattern instanceof StampPattern) {
    if (knownPatterns.size >= MAX_KNOWN_DATES) knownPatterns.clear();
    knownPatterns.set(hash, [pattern, ...siblings.slice(0, MAX_PATTERNS_PER_DATE - 1)]);
  }
  return pattern;
}

/** Cheaply tells dates from process ids and addresses, which some logs bracket on every line. */
function startsLikeDate(bytes: Uint8Array, at: number): boolean {
  let after = at;
  while (after < at + 4 && isDigit(bytes[after])) after++;
  return after > at && (bytes[after] === SLASH || bytes[after] === DASH);
}

/** Error messages quote requests, so one may hold what looks like a record's stamp. */
function isErrorLogLine(bytes: Buffer, start: number, bracket: number, end: number): boolean {
  const maybeApache = bracket === start && bytes[start + 4] === SPACE;
  const maybeNginx = bracket === start + NGINX_ERROR_LEVEL_AT && bytes[start + 4] === SLASH;
  if (!maybeApache && !maybeNginx) return false;
  const head = bytes.toString('latin1', start, Math.min(end, start + MAX_STAMP_LENGTH));
  return (maybeApache ? APACHE_ERROR : NGINX_ERROR).test(head);
}
