import {
  BACKSLASH,
  type Block,
  byteClass,
  CR,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  readDigits,
  skipDigits,
} from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';
import { Literal } from '../../bytes/literal.js';
import { mayBePadding } from '../../bytes/padding.js';
import { findNear } from '../../bytes/search.js';
import { NO_ESCAPES } from '../escapes.js';
import { bitOf, Field } from '../fields.js';
import type { Line } from '../line.js';
import { JsonFormat } from '../readers/json.js';
import { type Key, keysOf } from '../readers/json-keys.js';
import { Variable } from '../variables.js';
import { criPayload, DOCKER_START, isPartial, startsWithIsoTime } from './parts.js';
import { MAX_PREFIXES, mayHavePrefix, skipPrefix } from './prefixes.js';

const MESSAGE = new Variable('message', { field: Field.message });
const LOG_KEY = new Literal('{"log"');
const JOURNAL_KEY = byteClass(/[A-Z_]/);

let envelope: JsonFormat | undefined;

/** Finds the server's own line inside what syslog, a container runtime or grep has made of it. */
export class Unwrapper {
  /** The inner line, in `line.block`. */
  start = 0;
  end = 0;
  /**
   * What looks like a prefix may be the line's own start. So for each, the outermost first: where it
   * starts, and how many values the wrappers before it have given.
   */
  prefixes = 0;
  readonly prefixStarts = new Int32Array(MAX_PREFIXES);
  readonly valuesBefore = new Int32Array(MAX_PREFIXES);
  /** Whether its last part is missing. */
  isCutShort = false;
  /** Where the copy starts, or -1. Its first `verbatim` bytes equal those at `origin` in the outer line. */
  private copy = -1;
  private origin = 0;
  private verbatim = 0;

  /** Lines that are in parts or in JSON are put together at the end of `text`. */
  constructor(
    private readonly line: Line,
    private readonly text: ByteWriter,
  ) {}

  get isCopy(): boolean {
    return this.copy >= 0;
  }

  /** False if the line may be wrapped. Otherwise it does what `unwrap` would, but sooner. */
  takeAsItIs(block: Block, start: number, end: number): boolean {
    const first = block.bytes[start];
    if (
      first === OPEN_BRACE
        ? isEnvelope(block, start, end)
        : mayBePadding(first) || mayHavePrefix(block, start, end)
    )
      return false;
    this.line.block = block;
    this.copy = -1;
    this.prefixes = 0;
    this.start = start;
    this.end = end;
    return true;
  }

  unwrap(block: Block, start: number, end: number): void {
    const { line } = this;
    line.block = block;
    this.copy = -1;
    this.isCutShort = false;
    this.end = end;
    this.skipPrefixes(start);
    if (this.start > start && startsWithIsoTime(block.bytes, start) && isPartial(block, start, end))
      this.joinPayloads(block, start, end);
    else if (isEnvelope(block, this.start, end)) this.openEnvelopes(block, this.start, end);
  }

  /** Where `[at, at + length)` of the inner line stands unchanged in the outer one, or -1. */
  outerPosition(at: number, length: number): number {
    if (this.copy < 0 || at < 0) return at;
    return at + length - this.copy <= this.verbatim ? this.origin + at - this.copy : -1;
  }

  private skipPrefixes(start: number): void {
    const { block, values } = this.line;
    this.start = start;
    for (this.prefixes = 0; this.prefixes < MAX_PREFIXES; this.prefixes++) {
      this.prefixStarts[this.prefixes] = this.start;
      this.valuesBefore[this.prefixes] = values.count;
      const inner =
        block.bytes[this.start] === OPEN_BRACE
          ? -1
          : skipPrefix(block, this.start, this.end, values);
      if (inner < 0) return;
      this.start = inner;
    }
  }

  private joinPayloads(block: Block, start: number, end: number): void {
    const copy = this.text.length;
    // What follows the runtime's own prefix is looked at again, once it is whole.
    if (this.prefixes > 1) this.line.values.count = this.valuesBefore[1];
    for (let part = start, partEnd = start; part < end; part = partEnd + 1) {
      partEnd = findNear(block, part, end, LF);
      const payload = criPayload(block, part, partEnd);
      if (payload < 0) break;
      const payloadEnd = partEnd - Number(block.bytes[partEnd - 1] === CR && partEnd > payload);
      if (part === start) [this.origin, this.verbatim] = [payload, payloadEnd - payload];
      this.text.add(block, payload, payloadEnd);
      this.isCutShort = isPartial(block, part, partEnd);
    }
    this.useCopy(copy);
  }

  private openEnvelopes(block: Block, start: number, end: number): void {
    const { line, text } = this;
    const { values } = line;
    envelope ??= new JsonFormat(keysOf(['{"log":', MESSAGE, ',"MESSAGE":', MESSAGE, '}']) as Key, {
      needs: [bitOf(Field.message)],
    });
    const copy = text.length;
    const { count } = values;
    for (let part = start, partEnd = start; part < end; part = partEnd + 1) {
      const hasParts = isPartial(block, part, end);
      partEnd = hasParts ? findNear(block, part, end, LF) : end;
      // The other keys are told once, from the last part.
      values.count = count;
      if (envelope.readValues(line, part, partEnd) !== undefined) {
        values.count = count;
        text.length = copy;
        return;
      }
      const message = values.indexOf(Field.message);
      const from = values.starts[message];
      const to = values.ends[message];
      const isBytes = values.escapes[message] === NO_ESCAPES && block.bytes[from] === OPEN_BRACKET;
      if (part === start)
        [this.origin, this.verbatim] = [
          from,
          isBytes ? 0 : findNear(block, from, to, BACKSLASH) - from,
        ];
      if (isBytes) addListedBytes(block.bytes, from, to, text);
      else values.escapes[message].decode(block, from, to, text);
      values.isUsed[message] = true;
      this.isCutShort = hasParts;
    }
    this.useCopy(copy);
  }

  private useCopy(copy: number): void {
    const { text, line } = this;
    for (const ending of [LF, CR])
      if (text.length > copy && text.block.bytes[text.length - 1] === ending) text.length--;
    this.copy = copy;
    this.end = text.length;
    // Readers rely on an LF to stop them.
    text.addByte(LF);
    line.block = text.block;
    line.mayHaveBackslash = true;
    this.skipPrefixes(copy);
  }
}

/** The journal writes a message that is not printable UTF-8 as a list of numbers: `[71,69,84]`. */
function addListedBytes(bytes: Uint8Array, start: number, end: number, to: ByteWriter): void {
  for (let at = start, stop = at; at < end; at = stop + 1) {
    stop = skipDigits(bytes, at);
    if (stop > at) to.addByte(readDigits(bytes, at, stop));
  }
}

/** Docker's json-file starts with the line. The journal has its keys in any order, but in capitals. */
function isEnvelope(block: Block, start: number, end: number): boolean {
  const { bytes } = block;
  if (bytes[start] !== OPEN_BRACE || bytes[start + 1] !== QUOTE) return false;
  return (
    LOG_KEY.isAt(block, start, end) ||
    (JOURNAL_KEY[bytes[start + 2]] === 1 && JOURNAL_KEY[bytes[start + 3]] === 1)
  );
}

/** Where the server's own line starts, as it stands in a wrapped one. */
export function innerStart(block: Block, start: number, end: number): number {
  let at = start;
  for (let prefixes = 0; prefixes < MAX_PREFIXES && mayHavePrefix(block, at, end); prefixes++)
    at = skipPrefix(block, at, end);
  return DOCKER_START.isAt(block, at, end) ? at + DOCKER_START.length : at;
}
