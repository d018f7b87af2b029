import {
  type Block,
  blockOf,
  byteClass,
  COMMA,
  DASH,
  DOT,
  LF,
  QUOTE,
  SPACE,
  skipClass,
  skipDigits,
  ZERO,
} from '../../bytes/block.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import type { Lines } from '../../bytes/lines.js';
import { Literal } from '../../bytes/literal.js';
import { findEither } from '../../bytes/search.js';
import { MONTHS } from '../../time/months.js';
import { StampReader } from '../../time/stamp-reader.js';
import { formatOffset, UTC, type Zone } from '../../time/zone.js';
import { MINUTE, SECOND } from '../../units.js';
import { APACHE_LETTERS } from '../escapes.js';
import { Field } from '../fields.js';
import { COMMON_FAMILY } from '../format.js';
import { COMMON, type Formats } from '../formats.js';
import { isAddress, isSiteName, namesHost, portStart } from '../hosts.js';
import { Depth } from '../line.js';
import { RecordReader } from '../record-reader.js';
import type { Span } from './line-editor.js';

/** How Apache spells a byte that does not stand for itself. */
function spellingOf(byte: number): Literal {
  const letter = APACHE_LETTERS.find((pair) => pair.charCodeAt(1) === byte)?.[0];
  return new Literal(`\\${letter ?? `x${byte.toString(16).padStart(2, '0')}`}`);
}

const IN_QUOTES = byteClass(/[ !#-[\]-~]/);
/** Before the stamp, a blank would start another field, and a bracket the stamp. AWStats minds a slash. */
const IN_NAME = byteClass(/[!#-.0-Z^-~]/);
const IN_WORD = byteClass(/[!#-[\]-~]/);
const IN_ODD_CLIENT = byteClass(/[\w.]/);
const USUAL_CLIENT =
  /^(?:-|\w[-\w.]*(?::\d*)?|\[[\da-f:.]+\](?::\d+)?|[\da-f]*:[\da-f:]*:[\da-f]*%\w+)$/i;
const IN_HOST = byteClass(/[-\w.*:[\]\x80-\xff]/);

/** Writes a record of any format as a plain Combined line. */
export class CombinedWriter {
  /** Of the last line: its time as it was logged, or why it has no record. */
  readonly stamp: StampReader;
  cause = '';
  /** The rewritten line, its format, and its stamp. */
  readonly out = new ByteWriter();
  readonly format = COMMON;
  readonly written = new StampReader(UTC);
  private readonly records: RecordReader;
  private readonly text = new ByteWriter();
  private readonly spellings = Array.from({ length: 256 }, (_, byte) => spellingOf(byte));
  /** Outside quotes, even an escaped quote would confuse a reader. */
  private readonly hexSpellings = this.spellings.with(QUOTE, new Literal('\\x22'));
  private lastStamp = { second: Number.NaN, offset: 0, text: blockOf('') };

  /** Given a `zone`, all stamps are written in it. */
  constructor(
    formats: Formats,
    assumedZone: Zone,
    private readonly zone: Zone | undefined,
  ) {
    this.records = new RecordReader(formats, assumedZone, Depth.everything, this.text);
    this.stamp = this.records.stamp;
  }

  /** Like `LineReader.readAlike`, but only for one line, which it rewrites. */
  readAlike(
    block: Block,
    lines: Lines,
    from: number,
    _to: number,
    _groupSize: number,
    own: number,
  ): void {
    const problem = this.write(block, lines.starts[from], lines.ends[from], own);
    lines.groups = 0;
    if (problem === undefined) lines.startGroups(from, this.stamp.time, -1);
    else this.cause = problem;
  }

  private write(block: Block, start: number, end: number, format: number): string | undefined {
    const { text, records, out } = this;
    text.length = out.length = 0;
    text.add(block, start, end);
    const problem = records.read(0, end - start - 1, format);
    if (problem !== undefined) return problem;
    // Other families log an empty string for a missing value, where Apache has a dash.
    const keepsEmpty = records.lines.formats.get(records.lines.format).family === COMMON_FAMILY;
    this.writeIdentity(keepsEmpty);
    this.writeStamp();
    this.writeRequest();
    this.writeNumber(Field.status, 3);
    this.writeNumber(Field.size, 1);
    for (const field of [Field.referrer, Field.agent]) {
      out.addByte(SPACE);
      out.addByte(QUOTE);
      this.writeField(field, IN_QUOTES, keepsEmpty);
      out.addByte(QUOTE);
    }
    out.addByte(LF);
    return undefined;
  }

  private writeIdentity(keepsEmpty: boolean): void {
    const { out } = this;
    const { fields } = this.records;
    const { block } = this.text;
    const source = fields.has(Field.client) ? Field.client : Field.forwardedFor;
    // An analyser takes one word for the visitor, and the first of a forwarded list is that.
    const start = fields.starts[source] + Number(block.bytes[fields.starts[source]] === QUOTE);
    const end = findEither(block, start, fields.ends[source], COMMA, QUOTE);
    if (fields.has(source) && end > start) this.writeClient(start, end);
    else out.addByte(DASH);
    out.addByte(SPACE);
    if (
      fields.has(Field.ident) &&
      isSiteName(block.bytes, fields.starts[Field.ident], fields.ends[Field.ident])
    )
      out.addByte(DASH);
    else this.writeField(Field.ident, IN_NAME, false);
    out.addByte(SPACE);
    const isEmpty = fields.has(Field.user) && fields.starts[Field.user] === fields.ends[Field.user];
    if (isEmpty && keepsEmpty) out.addText('""');
    else this.writeField(Field.user, IN_NAME, false);
    out.addByte(SPACE);
  }

  /** What a visitor has sent in place of an address must not look like another part of a line. */
  private writeClient(start: number, end: number): void {
    const { bytes } = this.text.block;
    const isPlain =
      isAddress(bytes, start, portStart(bytes, start, end)) ||
      USUAL_CLIENT.test(bytes.toString('latin1', start, end));
    this.writeEscaped(start, end, isPlain ? IN_WORD : IN_ODD_CLIENT);
  }

  private writeStamp(): void {
    const { time, offset: logged } = this.records.stamp;
    const second = Math.floor(time / SECOND);
    const offset = this.zone?.offsetAt(time) ?? logged;
    if (second !== this.lastStamp.second || offset !== this.lastStamp.offset) {
      const clock = new Date(time + offset * MINUTE);
      const [, year, day, digits] = /(\d+)-\d+-(\d+)T([\d:]+)/.exec(clock.toISOString()) ?? [];
      const text = `[${day}/${MONTHS[clock.getUTCMonth()]}/${year}:${digits} ${formatOffset(offset)}] "`;
      this.lastStamp = { second, offset, text: blockOf(text) };
    }
    const { text } = this.lastStamp;
    this.written.at = this.out.length + 1;
    this.out.add(text, 0, text.bytes.length);
  }

  private writeRequest(): void {
    const { out } = this;
    const { fields } = this.records;
    const has = (field: Field) =>
      fields.has(field) &&
      fields.ends[field] > fields.starts[field] &&
      this.text.block.bytes[fields.starts[field]] !== DASH;
    if (fields.has(Field.request)) {
      this.writeField(Field.request, IN_QUOTES, true);
    } else if (has(Field.resource)) {
      // Analysers count a request only if it has a method.
      if (has(Field.method)) this.writeField(Field.method, IN_WORD, false);
      else out.addText('GET');
      out.addByte(SPACE);
      this.writeField(Field.resource, IN_QUOTES, false);
      if (has(Field.protocol)) {
        out.addByte(SPACE);
        this.writeField(Field.protocol, IN_WORD, false);
      }
    } else {
      out.addByte(DASH);
    }
    out.addByte(QUOTE);
  }

  private writeNumber(field: Field, leastDigits: number): void {
    const { out } = this;
    const { fields } = this.records;
    const { block } = this.text;
    const start = fields.starts[field];
    const end = fields.has(field)
      ? Math.min(fields.ends[field], skipDigits(block.bytes, start))
      : start;
    const isNumber = end > start && (end === fields.ends[field] || block.bytes[end] === DOT);
    out.addByte(SPACE);
    for (let digits = end - start; isNumber && digits < leastDigits; digits++) out.addByte(ZERO);
    if (isNumber) out.add(block, start, end);
    else out.addByte(DASH);
  }

  private writeField(field: Field, plain: Uint8Array, keepsEmpty: boolean): void {
    const { starts, ends } = this.records.fields;
    if (this.records.fields.has(field) && (keepsEmpty || ends[field] > starts[field]))
      this.writeEscaped(starts[field], ends[field], plain);
    else this.out.addByte(DASH);
  }

  private writeEscaped(start: number, end: number, plain: Uint8Array): void {
    const { out } = this;
    const { bytes } = this.text.block;
    const to = out.reserve(4 * (end - start) + 8);
    const spellings = plain === IN_QUOTES ? this.spellings : this.hexSpellings;
    let at = out.length;
    for (let from = start; from < end; from++) {
      const byte = bytes[from];
      if (plain[byte] === 1) to.bytes[at++] = byte;
      else at = spellings[byte].write(to, at);
    }
    out.length = at;
  }

  /** The last record's site. What a visitor has sent as the host counts only if it is one. */
  site(): Span | undefined {
    const { fields } = this.records;
    const { block } = this.text;
    const source = fields.has(Field.vhost) ? Field.vhost : Field.serverName;
    const start = fields.starts[source];
    const end = fields.ends[source];
    const isHost = fields.has(source) && skipClass(block.bytes, start, IN_HOST) >= end;
    return isHost && namesHost(block.bytes, start, end) ? { block, start, end } : undefined;
  }
}
