import {
  BACKSLASH,
  type Block,
  CR,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../bytes/block.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Lines } from '../bytes/lines.js';
import { mayBePadding, skipPadding } from '../bytes/padding.js';
import { ERROR_LOG_LINE, NO_TIMESTAMP, type StampReader } from '../time/stamp-reader.js';
import type { Zone } from '../time/zone.js';
import { AMBIGUOUS, CUT_SHORT, type Format, OTHER_FORMAT } from './format.js';
import { COMMON, type Formats, type Headers } from './formats.js';
import { Depth, Line } from './line.js';
import { directiveAt } from './readers/w3c.js';
import { DOCKER_START } from './wrappers/parts.js';
import { Unwrapper } from './wrappers/unwrapper.js';

/** Not a record, and no fault either. */
export const HEADER_LINE = 'header line';

/**
 * Reads lines of any format. It tries those that the user has stated, then the input's own, and then the
 * others, always in one order: what it makes of a line depends on no line before.
 */
export class LineReader {
  readonly line: Line;
  readonly stamp: StampReader;
  /** Of the last line: the format that it had, or why it had none. */
  format = COMMON;
  cause = NO_TIMESTAMP;
  readonly inner: Unwrapper;
  private readonly text: ByteWriter;
  private readonly ownsText: boolean;
  /** By an input's format: those to try. */
  private readonly orders: (readonly number[] | undefined)[] = [];

  private usual: { number: number; format: Format | undefined } = { number: -1, format: undefined };

  /** Pass `text` if the lines lie in it. Unwrapped copies are then added to it, so that one block has all fields. */
  constructor(
    readonly formats: Formats,
    assumedZone: Zone,
    depth = Depth.time,
    text?: ByteWriter,
  ) {
    this.line = new Line(assumedZone, depth);
    this.stamp = this.line.stamp;
    this.text = text ?? new ByteWriter();
    this.ownsText = !text;
    this.inner = new Unwrapper(this.line, this.text);
  }

  /** Reads `[start, end)`, a line without its LF, of an input whose format is `own`. */
  read(block: Block, start: number, end: number, own: number, mayHaveBackslash = true): boolean {
    this.line.mayHaveBackslash = mayHaveBackslash;
    return this.readUsual(block, start, end, own) || this.readAny(block, start, end, own);
  }

  /**
   * Reads the times of the line `from`, and of those before `to` that are like it. They become groups of
   * one time, each of less than `groupSize` bytes before its last line. There are none if it has no time.
   */
  readAlike(
    block: Block,
    lines: Lines,
    from: number,
    to: number,
    groupSize: number,
    own: number,
  ): void {
    const { stamp } = this;
    const { starts, ends } = lines;
    lines.groups = 0;
    const isUsual = this.readUsual(block, starts[from], ends[from] - 1, own);
    if (!isUsual && !this.readAny(block, starts[from], ends[from] - 1, own)) return;
    lines.startGroups(from, stamp.time, stamp.at);
    if (isUsual && this.usual.format?.hasFirstStamp)
      stamp.readAlike(block, lines, from, to, groupSize);
  }

  /** A shortcut for a line that is in its input's format, and has no wrapper that matters. */
  private readUsual(block: Block, start: number, end: number, own: number): boolean {
    const { line } = this;
    if (own !== this.usual.number) this.usual = this.usualFor(own);
    const { format } = this.usual;
    this.format = own;
    if (!format) return false;
    if (format.hasFirstStamp && line.depth === Depth.time) {
      // Docker escapes nothing that comes before a usual stamp.
      const first = DOCKER_START.isAt(block, start, end) ? start + DOCKER_START.length : start;
      return this.stamp.readUsual(block, first, end);
    }
    line.isLikely = true;
    const isPlain = block.bytes[end - 1] !== CR && this.inner.takeAsItIs(block, start, end);
    return isPlain && this.attempt(format, start, end, 0) === undefined;
  }

  private usualFor(number: number): LineReader['usual'] {
    const isFirstToTry = this.formats.orderFor(number)[0] === number;
    return { number, format: isFirstToTry ? this.formats.get(number) : undefined };
  }

  private readAny(block: Block, start: number, end: number, own: number): boolean {
    const { line, inner, stamp, formats } = this;
    this.unwrap(block, start, end);
    if (inner.isCutShort && line.depth !== Depth.time) return this.fail(CUT_SHORT);
    const { count } = line.values;

    let cause: string | undefined;
    for (const number of this.orderFor(own)) {
      const format = formats.get(number);
      line.isLikely = number === own;
      if (line.isLikely && line.depth === Depth.time && format.hasFirstStamp) {
        line.values.count = count;
        if (stamp.readUsual(line.block, inner.start, inner.end)) return this.succeed(own);
        continue;
      }
      const mayImitatePrefix = inner.prefixes > 0 && formats.original(number) !== number;
      const problem =
        mayImitatePrefix && this.fitsBothWays(format, count)
          ? AMBIGUOUS
          : this.attemptUnwrapped(format, count);
      if (problem === undefined) return this.succeed(number);
      if (problem === AMBIGUOUS || problem === ERROR_LOG_LINE) return this.fail(problem);
      if (problem !== OTHER_FORMAT && problem !== NO_TIMESTAMP) cause ??= problem;
    }
    line.values.count = count;
    return this.readLoosely(own, cause);
  }

  /** Takes over the numbers that another thread has given to `#Fields` lines. */
  adopt(headers: Headers): void {
    this.formats.adopt(headers);
    if (this.usual.number in headers) this.usual = { number: -1, format: undefined };
  }

  /** The line of a W3C header that `[start, end)` holds, wrapped or not. */
  directiveIn(block: Block, start: number, end: number): string | undefined {
    this.unwrap(block, start, end);
    const { inner, line } = this;
    return inner.isCutShort ? undefined : directiveAt(line.block, inner.start, inner.end);
  }

  private unwrap(block: Block, start: number, end: number): void {
    const { bytes } = block;
    if (this.ownsText) this.text.length = 0;
    this.line.values.count = 0;
    const first = mayBePadding(bytes[start]) ? skipPadding(bytes, start, end) : start;
    this.inner.unwrap(block, first, end > first && bytes[end - 1] === CR ? end - 1 : end);
  }

  /** A merge passes on any line that has a stamp, in a log that has such lines, even if it is torn. */
  private readLoosely(own: number, cause: string | undefined): boolean {
    const { line, stamp, formats } = this;
    const { block } = line;
    const { start, end } = this.inner;
    if (directiveAt(block, start, end)) return this.fail(HEADER_LINE);
    if (!stamp.read(block, start, end) && !this.readStampInPrefix()) {
      const isSure =
        stamp.cause === ERROR_LOG_LINE ||
        (own === COMMON && formats.stated.length === 0 && stamp.cause !== NO_TIMESTAMP);
      return this.fail(isSure ? stamp.cause : (cause ?? stamp.cause));
    }
    const { isStamped, hasFirstStamp } = formats.get(own);
    const mayBeOwn =
      block.bytes[start] === OPEN_BRACE
        ? isStamped && isValue(block, stamp)
        : isStamped || block.bytes[start] === OPEN_BRACKET;
    if (line.depth === Depth.time && mayBeOwn) return this.succeed(hasFirstStamp ? own : COMMON);
    return this.fail(cause ?? OTHER_FORMAT);
  }

  /** What looks like a prefix may be the start of a torn line, and hold its stamp. */
  private readStampInPrefix(): boolean {
    const { line, stamp, inner } = this;
    if (inner.prefixes === 0 || stamp.cause !== NO_TIMESTAMP) return false;
    const isFound = stamp.read(line.block, inner.prefixStarts[0], inner.end);
    return (isFound && stamp.at < inner.start) || stamp.fail(NO_TIMESTAMP);
  }

  /** Tries the innermost line, then with each prefix put back, since that may be the line's own start. */
  private attemptUnwrapped(format: Format, count: number): string | undefined {
    const { start, end, prefixes, prefixStarts, valuesBefore } = this.inner;
    let problem = this.attempt(format, start, end, count);
    for (
      let prefix = prefixes - 1;
      prefix >= 0 && problem !== undefined && problem !== AMBIGUOUS;
      prefix--
    ) {
      const next = this.attempt(format, prefixStarts[prefix], end, count);
      if (next === undefined) this.line.values.isUsed.fill(true, valuesBefore[prefix], count);
      if (next === undefined || problem === OTHER_FORMAT) problem = next;
    }
    return problem;
  }

  /** Whether a line's prefix could as well be a visitor's text. A merge minds only if the times differ. */
  private fitsBothWays(format: Format, count: number): boolean {
    const { line, stamp } = this;
    const { start, end, prefixStarts } = this.inner;
    const problem = this.attempt(format, prefixStarts[0], end, count);
    if (problem !== undefined) return problem === AMBIGUOUS;
    const { time } = stamp;
    if (this.attempt(format, start, end, count) !== undefined) return false;
    return line.depth !== Depth.time || stamp.time !== time;
  }

  private attempt(format: Format, start: number, end: number, count: number): string | undefined {
    const { line } = this;
    line.values.count = count;
    line.fields.present = 0;
    return format.read(line, start, end);
  }

  private orderFor(own: number): readonly number[] {
    this.orders[own] ??= this.worthTrying(own);
    return this.orders[own];
  }

  /** In a stamped log a merge ends by taking any first stamp, so other formats that would do so need no try. */
  private worthTrying(own: number): readonly number[] {
    const { formats } = this;
    const order = formats.orderFor(own);
    if (this.line.depth !== Depth.time || !formats.get(own).isStamped) return order;
    return order.filter((number) => number === own || !formats.get(number).hasFirstStamp);
  }

  private succeed(format: number): true {
    const { stamp } = this;
    this.format = format;
    stamp.at = this.inner.outerPosition(stamp.at, stamp.pattern.length + 1);
    return true;
  }

  private fail(cause: string): false {
    this.cause = cause;
    return false;
  }
}

/** In unknown JSON, a stamp counts if it is a whole string, or if an escaped request follows it. */
function isValue({ bytes }: Block, { at, pattern }: StampReader): boolean {
  const after = at + pattern.length + 1;
  if (bytes[at - 2] === QUOTE && bytes[after] === QUOTE) return true;
  return bytes[after] === SPACE && bytes[after + 1] === BACKSLASH && bytes[after + 2] === QUOTE;
}
