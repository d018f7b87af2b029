import {
  type Block,
  byteClass,
  DASH,
  EQUALS,
  isDigit,
  QUOTE,
  SLASH,
  SPACE,
  skipClass,
} from '../bytes/block.js';
import { closingQuote, findByte, findEither } from '../bytes/search.js';
import { StampReader } from '../time/stamp-reader.js';
import { UTC, type Zone } from '../time/zone.js';
import { Field, type Fields } from './fields.js';
import { readIdentity } from './identity-fields.js';
import { readOtherFormat } from './other-formats.js';

const TOKEN = byteClass(/[-\w]/);
const CAPITAL = byteClass(/[-A-Z_]/);
const DIGIT = byteClass(/\d/);
const NAME = byteClass(/[^\n "=/?]/);

const OTHER_FORMAT = 'not Common or Combined Log Format';
const CUT_SHORT = 'cut short';
const TORN = 'torn line, or a quote that is not escaped';
const MAX_PROTOCOL_LENGTH = 'HTTPS/1.10'.length;

/** Splits records into fields. A line that leaves any doubt is refused, never guessed at. */
export class RecordReader {
  readonly stamp: StampReader;
  private readonly strayStamp = new StampReader(UTC);
  /** Without any backslash in the line, the next quote is the closing one. */
  private hasEscapes = false;

  constructor(
    private readonly fields: Fields,
    assumedZone: Zone,
  ) {
    this.stamp = new StampReader(assumedZone);
  }

  /** Reads the line `[start, end)`, without its LF, into the fields' empty row. Returns why it cannot, if so. */
  read(block: Block, start: number, end: number, hasEscapes: boolean): string | undefined {
    const { stamp, fields } = this;
    if (!stamp.read(block, start, end)) return stamp.cause;
    this.hasEscapes = hasEscapes;
    const afterStamp = stamp.at + stamp.pattern.length + 1;
    let problem: string | undefined;
    if (opensQuote(block, afterStamp)) {
      const isSound = readIdentity(block, start, stamp.at - 1, fields);
      problem = isSound ? this.readFromRequest(block, afterStamp + 1, end) : OTHER_FORMAT;
    } else if (!readOtherFormat(block.bytes, start, end, fields)) {
      problem = afterStamp + 1 >= end ? CUT_SHORT : OTHER_FORMAT;
    }
    if (problem === undefined) splitRequest(block, fields);
    else fields.clearRow();
    return problem;
  }

  private readFromRequest(block: Block, open: number, end: number): string | undefined {
    const { bytes } = block;
    const close = this.closingQuote(block, open, end);
    if (close + 1 >= end) return CUT_SHORT;
    if (bytes[close + 1] !== SPACE) return TORN;
    this.fields.set(Field.resource, open + 1, close);

    const status = close + 2;
    const statusEnd = skipNumber(bytes, status);
    if (statusEnd + 1 >= end) return CUT_SHORT;
    const sizeEnd = skipNumber(bytes, statusEnd + 1);
    const isStatus =
      (statusEnd - status === 3 || bytes[status] === DASH) && bytes[statusEnd] === SPACE;
    const isSize = sizeEnd > statusEnd + 1 && (sizeEnd === end || bytes[sizeEnd] === SPACE);
    if (!isStatus || !isSize) return OTHER_FORMAT;
    this.fields.set(Field.status, status, statusEnd);
    this.fields.set(Field.size, statusEnd + 1, sizeEnd);
    return opensQuote(block, sizeEnd)
      ? this.readHeaders(block, sizeEnd + 1, end)
      : this.readExtras(block, sizeEnd, end);
  }

  /** The referrer and the agent, or else Common format's extension. */
  private readHeaders(block: Block, open: number, end: number): string | undefined {
    const first = this.closingQuote(block, open, end);
    if (!opensQuote(block, first + 1) || first === end) {
      if (first === open + 1 || isExtension(block.bytes, open + 1))
        return this.readExtras(block, open - 1, end);
      return first + 2 >= end ? CUT_SHORT : block.bytes[first + 1] === SPACE ? OTHER_FORMAT : TORN;
    }
    const second = this.closingQuote(block, first + 2, end);
    if (second === end) return CUT_SHORT;
    this.fields.set(Field.referrer, open + 1, first);
    this.fields.set(Field.agent, first + 3, second);
    return this.readExtras(block, second + 1, end);
  }

  /** Whatever else the server logs. It must be whole, and not the next record run on. */
  private readExtras(block: Block, start: number, end: number): string | undefined {
    if (start === end) return undefined;
    const { bytes } = block;
    if (bytes[start] !== SPACE || this.strayStamp.read(block, start, end)) return TORN;
    for (let open = findEither(block, start, end, QUOTE, QUOTE); open < end; ) {
      const close = this.closingQuote(block, open, end);
      if (close === end) return CUT_SHORT;
      if (close + 1 < end && TOKEN[bytes[close + 1]] === 1) return TORN;
      const isField = bytes[open - 1] === SPACE && isExtension(bytes, open + 1);
      // Without a referrer so far, this may be one, in a place where we do not expect it.
      if (!isField && close > open + 1 && this.fields.start(Field.referrer) < 0)
        return OTHER_FORMAT;
      if (isField && close + 1 === end) this.fields.set(Field.extension, open + 1, close);
      open = findEither(block, close + 1, end, QUOTE, QUOTE);
    }
    return undefined;
  }

  private closingQuote(block: Block, open: number, end: number): number {
    return this.hasEscapes
      ? closingQuote(block, open, end)
      : findByte(block.bytes, QUOTE, open + 1, end);
  }
}

function opensQuote({ bytes }: Block, at: number): boolean {
  return bytes[at] === SPACE && bytes[at + 1] === QUOTE;
}

/** Skips digits, or the dash that stands for none. */
function skipNumber(bytes: Uint8Array, at: number): number {
  return bytes[at] === DASH ? at + 1 : skipClass(bytes, at, DIGIT);
}

function isExtension(bytes: Uint8Array, start: number): boolean {
  const nameEnd = skipClass(bytes, start, NAME);
  return nameEnd > start && bytes[nameEnd] === EQUALS;
}

/** Takes the method and the protocol off the resource, if it is `METHOD target [protocol]`. */
function splitRequest({ bytes }: Block, fields: Fields): void {
  const start = fields.start(Field.resource);
  const end = fields.end(Field.resource);
  const capitalsEnd = skipClass(bytes, start, CAPITAL);
  const methodEnd = skipClass(bytes, capitalsEnd, TOKEN);
  const target = methodEnd + 1;
  if (methodEnd === start || target >= end || bytes[methodEnd] !== SPACE) return;
  const protocol = protocolStart(bytes, target, end);
  const isMereWords = capitalsEnd < methodEnd && protocol < 0 && bytes[target] !== SLASH;
  if (isMereWords) return;
  fields.set(Field.method, start, methodEnd);
  fields.set(Field.resource, target, protocol < 0 ? end : protocol - 1);
  if (protocol >= 0) fields.set(Field.protocol, protocol, end);
}

/** Where a last word such as `HTTP/1.1` starts, or -1. */
function protocolStart(bytes: Uint8Array, target: number, end: number): number {
  const earliest = Math.max(target, end - MAX_PROTOCOL_LENGTH - 1);
  let space = end - 1;
  while (space > earliest && bytes[space] !== SPACE) space--;
  const slash = skipClass(bytes, space + 1, CAPITAL);
  const isProtocol =
    bytes[space] === SPACE &&
    slash > space + 1 &&
    bytes[slash] === SLASH &&
    isDigit(bytes[slash + 1]);
  return isProtocol ? space + 1 : -1;
}
