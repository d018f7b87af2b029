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
import { closingQuote, findEither, findNear } from '../bytes/search.js';
import { MINUTE } from '../units.js';
import { parseStampPattern, StampPattern } from './stamp.js';
import { offsetOfClock, type Zone } from './zone.js';

const MAX_STAMP_LENGTH = 64;
/** V8 compiles a function badly if its very first call is a long one. */
const MAX_ALIKE = 256;
const LETTER_P = 0x70;
export const NO_TIMESTAMP = 'no timestamp';
export const ERROR_LOG_LINE = 'error log line';
/** Through syslog, Apache leaves its own time out. */
const APACHE_ERROR =
  /^\[(?:[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d[.\d]* \d{4}\]|\w*:[a-z]+\d?\] \[pid )/;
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
  hasZone = true;
  /** The position just after the opening bracket, or -1 if the time has none. */
  at = 0;
  pattern = parseStampPattern('01/Jan/1970:00:00:00 +0000') as StampPattern;
  /** Why the line has no time, after a reading has returned false. */
  cause = NO_TIMESTAMP;

  constructor(private readonly assumedZone: Zone) {}

  /** Reads the first bracketed field, outside quoted fields, that is a timestamp. */
  read(block: Block, start: number, end: number): boolean {
    const at = findEither(block, start, end, OPEN_BRACKET, QUOTE);
    const isLikeLastLine =
      block.bytes[at] === OPEN_BRACKET && this.readFamiliar(block, at + 1, end);
    return isLikeLastLine || this.search(block, start, at, end);
  }

  /** The same, but only for a stamp that starts a word and has no quote before it, as is usual. */
  readUsual(block: Block, start: number, end: number): boolean {
    const { bytes } = block;
    let at = findEither(block, start, end, OPEN_BRACKET, QUOTE);
    if (isPassedOver(bytes, start, at)) at = findEither(block, at + 1, end, OPEN_BRACKET, QUOTE);
    if (bytes[at] !== OPEN_BRACKET || (at > start && bytes[at - 1] > SPACE)) return false;
    return this.readBracketed(block, at + 1, end);
  }

  /**
   * Goes on from the line `from`, which `readUsual` has just read, over those before `to` for as long as
   * only their clocks differ from its own. They become groups, each of less than `groupSize` bytes
   * before its last line.
   */
  readAlike(block: Block, lines: Lines, from: number, to: number, groupSize: number): void {
    const { pattern } = this;
    // Only the line before tells which of the two hours that look alike is meant.
    const end =
      pattern.offset === undefined && !this.assumedZone.isFixed
        ? from + 1
        : Math.min(to, from + MAX_ALIKE);
    readClocks(block, lines, end, groupSize, pattern, pattern.midnight - this.offset * MINUTE);
  }

  /** Reads the stamp whose opening bracket is just before `at`. */
  readBracketed(block: Block, at: number, end: number): boolean {
    if (this.readFamiliar(block, at, end)) return true;
    if (!startsLikeDate(block.bytes, at)) return this.fail(NO_TIMESTAMP);
    const limit = Math.min(end, at + MAX_STAMP_LENGTH);
    const close = findNear(block, at, limit, CLOSE_BRACKET);
    if (close < limit) return this.readText(block, at, close);
    return this.fail(at + HASHED_BYTES < end ? 'unclosed timestamp' : NO_TIMESTAMP);
  }

  /** Reads `[start, end)` as a stamp. Its format may know the offset of one that has none. */
  readText(block: Block, start: number, end: number, offset?: number): boolean {
    let timeOfDay =
      this.pattern.length === end - start ? this.pattern.timeOfDay(block, start, end) : -1;
    if (timeOfDay < 0) {
      const pattern = findPattern(block, start, end);
      if (!(pattern instanceof StampPattern)) return this.fail(pattern);
      this.pattern = pattern;
      timeOfDay = pattern.timeOfDay(block, start, end);
      if (timeOfDay < 0) return this.fail('impossible time of day');
    }
    this.setClock(this.pattern.midnight + timeOfDay, this.pattern.offset ?? offset);
    const { bytes } = block;
    if (bytes[start - 1] === OPEN_BRACKET && bytes[end] === CLOSE_BRACKET) this.at = start;
    return true;
  }

  /** Takes a time that was not logged as a stamp: its clock, read as if it were UTC, and its offset. */
  setClock(clock: number, offset: number | undefined): void {
    this.hasZone = offset !== undefined;
    this.offset = offset ?? offsetOfClock(this.assumedZone, clock, this.time);
    this.time = clock - this.offset * MINUTE;
    this.at = -1;
  }

  fail(cause: string): false {
    this.cause = cause;
    return false;
  }

  private search(block: Block, start: number, firstMark: number, end: number): boolean {
    const { bytes } = block;
    let firstCause = NO_TIMESTAMP;
    for (let at = firstMark; at < end; at = findEither(block, at + 1, end, OPEN_BRACKET, QUOTE)) {
      if (bytes[at] === QUOTE) {
        if (at === start || bytes[at - 1] <= SPACE) at = closingQuote(block, at, end);
      } else if (startsLikeDate(bytes, at + 1)) {
        if (this.readBracketed(block, at + 1, end)) return true;
        if (firstCause === NO_TIMESTAMP) firstCause = this.cause;
      } else if (isErrorLogLine(bytes, start, at, end)) {
        return this.fail(ERROR_LOG_LINE);
      }
    }
    return this.fail(firstCause);
  }

  private readFamiliar(block: Block, at: number, end: number): boolean {
    const { pattern } = this;
    const timeOfDay = pattern.timeOfDay(block, at, end - 1);
    if (timeOfDay < 0 || block.bytes[at + pattern.length] !== CLOSE_BRACKET) return false;
    this.setClock(pattern.midnight + timeOfDay, pattern.offset);
    this.at = at;
    return true;
  }
}

/** The hot loop. It stops at whatever is unusual, which is left to the reader of single lines. */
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
  // The last stamp with its brackets and the space before, as four doubles. Most lines repeat it, and need no reading.
  const isShort = length <= 29;
  let first = Number.NaN;
  let second = Number.NaN;
  let third = Number.NaN;
  let fourth = Number.NaN;
  let line = firsts[0];
  let groupEnd = starts[line] + groupSize;
  let groups = 1;
  // Settled here: V8 throws the compiled loop away when a line takes a branch that none before has.
  const isSecondField =
    findEither(block, starts[line], stamps[line], OPEN_BRACKET, QUOTE) + 1 < stamps[line];
  for (line++; line < to; line++) {
    const start = starts[line];
    const end = ends[line] - 1;
    let at = findEither(block, start, end, OPEN_BRACKET, QUOTE) + 1;
    if (isSecondField && isPassedOver(bytes, start, at - 1))
      at = findEither(block, at, end, OPEN_BRACKET, QUOTE) + 1;
    if (at + length >= end) break;
    const isRepeat =
      words.getFloat64(at + length - 15, true) === third &&
      words.getFloat64(at + length - 7, true) === fourth &&
      words.getFloat64(at + 6, true) === second &&
      words.getFloat64(at - 2, true) === first;
    if (!isRepeat || start >= groupEnd) {
      const timeOfDay = pattern.timeOfDay(block, at, end);
      const isField = bytes[at - 1] === OPEN_BRACKET && bytes[at + length] === CLOSE_BRACKET;
      if (timeOfDay < 0 || !isField || bytes[at - 2] > SPACE) break;
      first = isShort ? words.getFloat64(at - 2, true) : Number.NaN;
      second = words.getFloat64(at + 6, true);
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

/** Whether `at` opens a process id or a pod's name, which some logs have before every stamp. */
function isPassedOver(bytes: Uint8Array, start: number, at: number): boolean {
  if (bytes[at] !== OPEN_BRACKET) return false;
  if (isDigit(bytes[at + 1])) return !startsLikeDate(bytes, at + 1);
  return at === start && bytes[at + '[pod'.length] === SLASH && bytes[at + 1] === LETTER_P;
}

function findPattern(block: Block, at: number, end: number): StampPattern | string {
  const { bytes, words } = block;
  if (end - at < HASHED_BYTES || end - at > MAX_STAMP_LENGTH) return 'malformed timestamp';
  let hash = 0;
  for (let i = 0; i < HASHED_BYTES; i += 4) {
    hash = Math.imul(hash ^ words.getInt32(at + i, true), 0x9e3779b1) >> 2;
  }
  const siblings = knownPatterns.get(hash) ?? [];
  for (const known of siblings)
    if (known.length === end - at && known.timeOfDay(block, at, end) >= 0) return known;

  const pattern = parseStampPattern(bytes.toString('latin1', at, end));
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
  const maybeApache = bracket === start;
  const maybeNginx = bracket === start + NGINX_ERROR_LEVEL_AT && bytes[start + 4] === SLASH;
  if (!maybeApache && !maybeNginx) return false;
  const head = bytes.toString('latin1', start, Math.min(end, start + MAX_STAMP_LENGTH));
  return (maybeApache ? APACHE_ERROR : NGINX_ERROR).test(head);
}
