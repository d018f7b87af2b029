import { BACKSLASH, CLOSE_BRACKET, DASH, OPEN_BRACKET, QUOTE } from '../bytes/block.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import type { StampReader } from '../time/stamp-reader.js';
import type { Zone } from '../time/zone.js';
import { type Escapes, NO_ESCAPES } from './escapes.js';
import { bitOf, Field, type Fields } from './fields.js';
import type { Formats } from './formats.js';
import { portStart } from './hosts.js';
import { Depth, type Values } from './line.js';
import { LineReader } from './line-reader.js';
import { readDuration, tidyNumbers } from './numbers.js';
import { joinQuery, splitRequest } from './request.js';
import { findSiteInUrl, tidySite } from './site.js';
import { variable } from './variables.js';

const UNDERSCORE = 0x5f;
const REMOTE_PORT = variable('remote_port');
const PARTS_OF_REQUEST =
  bitOf(Field.method) | bitOf(Field.resource) | bitOf(Field.protocol) | bitOf(Field.query);
/** Added to the rank of an empty value, a `-` or nginx's `_`, so that any real value beats it. */
const BLANK_RANK = 1000;

/** Makes a record of a line of any format: the same fields, with the server's escapes undone. */
export class RecordReader {
  /** Of the last record. They lie in the text. */
  readonly fields: Fields;
  readonly values: Values;
  readonly stamp: StampReader;
  /** In seconds, or NaN. */
  duration = Number.NaN;
  /** Whether an escape was undone, so that the fields may hold bytes that the line did not. */
  hasDecoded = false;
  readonly lines: LineReader;
  /** By field: the value that fills it. */
  private readonly chosen = new Int32Array(Field.none);
  private readonly ranks = new Int32Array(Field.none);

  /** The lines must lie in `text`. What has to be rewritten is added to its end. */
  constructor(
    formats: Formats,
    assumedZone: Zone,
    private readonly depth: Depth,
    private readonly text: ByteWriter,
  ) {
    this.lines = new LineReader(formats, assumedZone, depth, text);
    ({ fields: this.fields, values: this.values, stamp: this.stamp } = this.lines.line);
  }

  /** Reads the line `[start, end)`, without its LF. Returns why it cannot, if so. */
  read(start: number, end: number, format: number, mayHaveBackslash = true): string | undefined {
    const { lines, fields, values, text } = this;
    if (!lines.read(text.block, start, end, format, mayHaveBackslash)) return lines.cause;
    this.hasDecoded = lines.inner.isCopy;
    this.duration = Number.NaN;
    if (this.mayHave(lines.line.escapes)) this.decodeFields(lines.line.escapes);
    if (values.count > 0) {
      this.fillFields();
      this.tidyFields();
    }
    if (fields.has(Field.request)) splitRequest(text.block.bytes, fields);
    else if (fields.has(Field.query)) joinQuery(text, fields);
    if (this.depth === Depth.everything) this.nameSite();
    return undefined;
  }

  /** Undoes the escapes of one of the values, once. */
  decodeValue(index: number): void {
    const { starts, ends, escapes } = this.values;
    if (
      !this.mayHave(escapes[index]) ||
      !escapes[index].occurIn(this.text.block, starts[index], ends[index])
    )
      return;
    starts[index] = this.decode(escapes[index], starts[index], ends[index]);
    ends[index] = this.text.length;
    escapes[index] = NO_ESCAPES;
    this.endText();
  }

  private decodeFields(escapes: Escapes): void {
    const { fields } = this;
    for (let field = 0; field <= Field.request; field++) {
      const start = fields.starts[field];
      const end = fields.ends[field];
      if (!fields.has(field) || !escapes.occurIn(this.text.block, start, end)) continue;
      fields.set(field, this.decode(escapes, start, end), this.text.length);
      this.endText();
    }
  }

  private mayHave({ marker }: Escapes): boolean {
    return marker === BACKSLASH ? this.lines.line.mayHaveBackslash : marker !== 0;
  }

  /** Returns where the result starts. */
  private decode(escapes: Escapes, start: number, end: number): number {
    const { text } = this;
    const { length } = text;
    this.hasDecoded = true;
    escapes.decode(text.block, start, end, text);
    return length;
  }

  /** Ends a decoded value, so that a scan for digits or letters cannot run on into the next one. */
  private endText(): void {
    this.text.addByte(QUOTE);
  }

  /** Fills each field that is still empty with its best value: `$server_name` before `$host`, say. */
  private fillFields(): void {
    const { fields, values, chosen } = this;
    const { variables, starts, ends } = values;
    let open = this.chooseValues();
    if (open === 0) return;
    if ((open | fields.present) & bitOf(Field.request)) open &= ~PARTS_OF_REQUEST;
    // `$request_uri` has its query already. Only a path such as `$uri` needs it added.
    const isPath =
      (open & bitOf(Field.resource)) !== 0 &&
      variables[chosen[Field.resource]].name !== 'request_uri';
    if (!isPath) open &= ~bitOf(Field.query);

    for (let field = 0; open >> field !== 0; field++) {
      if ((open & bitOf(field)) === 0) continue;
      const index = chosen[field];
      if (field === Field.duration) {
        this.duration = readDuration(this.text.block.bytes, values, index);
        continue;
      }
      this.decodeValue(index);
      fields.set(field, starts[index], ends[index]);
      values.isUsed[index] = true;
      if (field === Field.client && variables[index].hasPort) this.splitClient();
    }
  }

  private tidyFields(): void {
    const { fields } = this;
    tidyNumbers(this.text.block.bytes, fields);
    // Some formats are Common format with X-Forwarded-For in the client's place.
    if (!fields.has(Field.client) && fields.has(Field.forwardedFor) && fields.has(Field.ident))
      fields.set(Field.client, fields.starts[Field.forwardedFor], fields.ends[Field.forwardedFor]);
  }

  /** Notes the best value for each empty field in `chosen`, and returns a bit for each such field. */
  private chooseValues(): number {
    const { chosen, ranks } = this;
    const { variables, starts, ends, count } = this.values;
    const { bytes } = this.text.block;
    const closed =
      this.fields.present | bitOf(Field.time) | bitOf(Field.message) | bitOf(Field.none);
    let open = 0;
    for (let index = 0; index < count; index++) {
      const { field, rank } = variables[index];
      if (closed & bitOf(field)) continue;
      const length = ends[index] - starts[index];
      const first = bytes[starts[index]];
      const isBlank = length === 0 || (length === 1 && (first === DASH || first === UNDERSCORE));
      const itsRank = isBlank ? BLANK_RANK + rank : rank;
      if (open & bitOf(field) && itsRank >= ranks[field]) continue;
      open |= bitOf(field);
      chosen[field] = index;
      ranks[field] = itsRank;
    }
    return open;
  }

  private nameSite(): void {
    const { fields, lines, text } = this;
    const isLogged = fields.has(Field.vhost) || fields.has(Field.serverName);
    if (
      isLogged ||
      (lines.formats.get(lines.format).hasWholeUrls && findSiteInUrl(text.block, fields))
    )
      tidySite(text, fields, this.values);
  }

  private splitClient(): void {
    const { fields } = this;
    const { bytes } = this.text.block;
    const start = fields.starts[Field.client];
    const end = fields.ends[Field.client];
    const colon = portStart(bytes, start, end, true);
    const brackets = Number(bytes[start] === OPEN_BRACKET && bytes[colon - 1] === CLOSE_BRACKET);
    fields.set(Field.client, start + brackets, colon - brackets);
    if (colon < end) this.values.add(REMOTE_PORT, colon + 1, end, NO_ESCAPES);
  }
}
