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
