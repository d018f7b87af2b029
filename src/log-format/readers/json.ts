import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isDigit,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from '../../bytes/block.js';
import { Literal } from '../../bytes/literal.js';
import { closingQuote, findEither } from '../../bytes/search.js';
import { ERROR_LOG_LINE } from '../../time/stamp-reader.js';
import { type Escapes, JSON_BARE, JSON_STRING, JSON_STRINGS, NO_ESCAPES } from '../escapes.js';
import { bitOf, Field } from '../fields.js';
import { CUT_SHORT, type Format, OTHER_FORMAT, TORN } from '../format.js';
import { Depth, type Line } from '../line.js';
import type { Key } from './json-keys.js';
import { readTime } from './times.js';

const MAX_NESTING = 16;
/** Each key inside an object repeats its path, so one with a longer path is kept as its text. */
const MAX_PATH_LENGTH = 256;
const TWO_QUOTES = new Literal('""');
const NULL = new Literal('null');
/** What a walk gives in place of a position. */
const BROKEN = -1;
const ENOUGH = -2;
const FOREIGN = -3;

export const A_REQUEST = bitOf(Field.request) | bitOf(Field.resource);

export interface JsonSettings {
  /** Sets of fields, as bits. A record has a field of each. A broken line with one of the first set is torn, not foreign. */
  readonly needs: readonly number[];
  /** If a line has this top-level key, it is a record only if the value starts with this text. */
  readonly only?: readonly [key: string, start: string];
  /** Whether its time may be spread over several keys, so that a merge must see them all. */
  readonly hasTimeParts?: boolean;
}

/** JSON lines, read by their keys in any order. It walks the structure, so no value can pass for a key. */
export class JsonFormat implements Format {
  readonly family = 'JSON';
  readonly isStamped = false;
  readonly hasFirstStamp = false;
  private readonly needs: readonly number[];
  private readonly gate: Key | undefined;
  private readonly gateStart: Literal;
  private readonly stopsEarly: boolean;
  /** A bit for each field that the line has shown. */
  private found = 0;
  private end = 0;

  constructor(
    private readonly root: Key,
    { needs, only, hasTimeParts }: JsonSettings,
  ) {
    this.needs = needs;
    this.gate = only && root.declared.get(only[0]);
    this.gateStart = new Literal(only?.[1] ?? '');
    this.stopsEarly = !hasTimeParts;
  }

  read(line: Line, start: number, end: number): string | undefined {
    const problem = this.readValues(line, start, end);
    if (problem !== undefined) return problem;
    return readTime(line) ? undefined : line.stamp.cause;
  }

  readValues(line: Line, start: number, end: number): string | undefined {
    const { bytes } = line.block;
    const open = skipBlanks(bytes, start);
    if (bytes[open] !== OPEN_BRACE) return OTHER_FORMAT;
    this.found = 0;
    this.end = end;
    line.escapes = JSON_STRING;
    const stop = this.readObject(line, this.root, open, 0);
    if (stop === ENOUGH) return undefined;
    if (stop === FOREIGN) return this.found & this.needs[0] ? ERROR_LOG_LINE : OTHER_FORMAT;
    if (stop === BROKEN)
      return (this.found & this.needs[0]) === 0
        ? OTHER_FORMAT
        : bytes[end - 1] === CLOSE_BRACE
          ? TORN
          : CUT_SHORT;
    if (!this.hasAllItNeeds()) return OTHER_FORMAT;
    return skipBlanks(bytes, stop) >= end ? undefined : TORN;
  }

  private hasAllItNeeds(): boolean {
    const { needs, found } = this;
    for (let i = 0; i < needs.length; i++) if ((found & needs[i]) === 0) return false;
    return true;
  }

  /** Returns where the object that opens at `open` ends. */
  private readObject(line: Line, parent: Key, open: number, nesting: number): number {
    const { block } = line;
    const { bytes } = block;
    const { end } = this;
    let at = skipBlanks(bytes, open + 1);
    if (bytes[at] === CLOSE_BRACE) return at + 1;
    for (let previous: Key | undefined; ; ) {
      let key: Key | undefined = previous ? previous.next : parent.first;
      if (key?.spelling.isAt(block, at, end)) {
        at += key.spelling.length;
      } else {
        const close = closingQuote(block, at, end);
        if (bytes[at] !== QUOTE || close >= end) return BROKEN;
        key = parent.child(block, at, close + 1);
        // A chain of keys that never come again would keep them all in memory.
        const expected = key.isFamiliar ? key : undefined;
        if (previous) previous.next = expected;
        else parent.first = expected;
        at = close + 1;
      }
      at = skipBlanks(bytes, at);
      if (bytes[at] !== COLON) return BROKEN;
      at = this.readValue(line, key, skipBlanks(bytes, at + 1), nesting);
      if (at < 0) return at;
      at = skipBlanks(bytes, at);
      if (at >= end || bytes[at] !== COMMA)
        return at < end && bytes[at] === CLOSE_BRACE ? at + 1 : BROKEN;
      at = skipBlanks(bytes, at + 1);
      previous = key;
    }
  }

  private readValue(line: Line, key: Key, at: number, nesting: number): number {
    const { block } = line;
    const { bytes } = block;
    const { end } = this;
    const first = bytes[at];
    if (first === QUOTE) {
      const close = closingQuote(block, at, end);
      if (key === this.gate && !this.gateStart.isAt(block, at + 1, close)) return FOREIGN;
      // Apache logs an empty user as `""`, even between quotes.
      const next =
        close === at + 1 && TWO_QUOTES.isAt(block, close + 1, end) ? close + 3 : close + 1;
      return close < end ? this.take(line, key, at + 1, close, JSON_STRING, next) : BROKEN;
    }
    if (first === OPEN_BRACE && nesting < MAX_NESTING && key.path.length <= MAX_PATH_LENGTH)
      return this.readObject(line, key, at, nesting + 1);
    if (first === OPEN_BRACKET || first === OPEN_BRACE) return this.readList(line, key, at);

    let stop = findEither(block, at, end, COMMA, CLOSE_BRACE);
    // nginx logs the times of several upstreams with commas between them, quoted or not.
    while (
      bytes[stop] === COMMA &&
      bytes[stop + 1] === SPACE &&
      bytes[skipBlanks(bytes, stop + 1)] !== QUOTE
    )
      stop = findEither(block, stop + 1, end, COMMA, CLOSE_BRACE);
    let last = stop;
    while (last > at && bytes[last - 1] <= SPACE) last--;
    const isNull = last === at || (last - at === NULL.length && NULL.isAt(block, at, last));
    return isNull ? stop : this.take(line, key, at, last, JSON_BARE, stop);
  }

  /** A list of strings is the values of a header. Anything else is kept as its text. */
  private readList(line: Line, key: Key, open: number): number {
    const { block } = line;
    const { bytes } = block;
    let strings = 0;
    let others = 0;
    let nesting = 1;
    let at = open + 1;
    for (; at < this.end && nesting > 0; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        at = closingQuote(block, at, this.end);
        strings++;
      } else if (byte === BACKSLASH) {
        // A visitor's escaped quote, in a value without quotes, must not open a string.
        return BROKEN;
      } else if (byte === CLOSE_BRACKET || byte === CLOSE_BRACE) {
        nesting--;
      } else if (byte !== COMMA && byte > SPACE) {
        if (byte === OPEN_BRACKET || byte === OPEN_BRACE) nesting++;
        others++;
      }
    }
    if (nesting > 0) return BROKEN;
    if (others > 0 || bytes[open] === OPEN_BRACE)
      return this.take(line, key, open, at, NO_ESCAPES, at);
    const isOne = strings === 1 && bytes[open + 1] === QUOTE && bytes[at - 2] === QUOTE;
    return isOne
      ? this.take(line, key, open + 2, at - 2, JSON_STRING, at)
      : this.take(line, key, open, at, JSON_STRINGS, at);
  }

  /** Notes a value, and returns `next` unless the line has now shown all that is wanted. */
  private take(
    line: Line,
    key: Key,
    start: number,
    end: number,
    escapes: Escapes,
    next: number,
  ): number {
    const { depth } = line;
    const { variable, template } = key;
    if (template && template.readValues(line, start, end) === undefined) {
      this.found |= template.fields;
    } else {
      if (variable.field === Field.none && depth !== Depth.everything) return next;
      line.take(variable, start, end, escapes);
      // An application may have a status too, such as "ok".
      if (variable.field !== Field.status || isDigit(line.block.bytes[start]))
        this.found |= bitOf(variable.field);
    }
    return depth === Depth.time && this.stopsEarly && this.hasAllItNeeds() ? ENOUGH : next;
  }
}

function skipBlanks(bytes: Uint8Array, at: number): number {
  let position = at;
  while (bytes[position] === SPACE || bytes[position] === TAB) position++;
  return position;
}
