import { allocateBlock, BACKSLASH } from '../../bytes/block.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import { findByte } from '../../bytes/search.js';
import { Field, TEXT_FIELDS } from '../../log-format/fields.js';
import type { Formats } from '../../log-format/formats.js';
import { Depth } from '../../log-format/line.js';
import { RecordReader } from '../../log-format/record-reader.js';
import { MAX_RUN_LINES, type Page } from '../../merge/page.js';
import type { Zone } from '../../time/zone.js';
import { KiB, MINUTE } from '../../units.js';
import type { Column } from './columns.js';
import { ExtraWriter } from './extra.js';
import { ParameterReader } from './parameters.js';
import { TextCells } from './rows.js';
import type { Schema } from './schema.js';
import { Utf8Guard } from './utf8.js';

/** Small enough to stay in the processor's cache from parsing to encoding. */
const FULL_AT_BYTES = 192 * KiB;
export const CAPACITY = 2048;
/** One cache line more, or all the fields of a row would compete for one set of the cache. */
const STRIDE = CAPACITY + 16;

export interface RecordSettings {
  readonly formats: Formats;
  readonly assumedZone: Zone;
  readonly wallClock?: boolean;
  readonly spellsNul?: boolean;
}

export type OnReject = (
  input: number,
  line: number,
  offset: number,
  cause: string,
  text: Buffer,
) => void;

/** A batch of parsed records: the fields that columns want, as decoded text. */
export class Records {
  count = 0;
  /** The lines, and after each stretch of them the decoded forms of its fields. */
  readonly text = new ByteWriter(FULL_AT_BYTES);
  private readonly starts = new Int32Array(TEXT_FIELDS * STRIDE);
  private readonly ends = new Int32Array(TEXT_FIELDS * STRIDE);
  /** By field. */
  readonly fields = Array.from({ length: TEXT_FIELDS }, (_, field) => {
    const from = field * STRIDE;
    const to = (field + 1) * STRIDE;
    return new TextCells(this.starts.subarray(from, to), this.ends.subarray(from, to));
  });
  readonly extras = TextCells.ofNulls(CAPACITY);
  readonly durations = new Float64Array(CAPACITY);
  readonly parameters: ParameterReader;
  readonly instants = new Float64Array(CAPACITY);
  /** As exported: the instant, or the wall clock read as UTC. */
  readonly times = new Float64Array(CAPACITY);
  readonly inputs = new Int32Array(CAPACITY);
  readonly lineNumbers = new Float64Array(CAPACITY);
  readonly offsets = new Float64Array(CAPACITY);

  readonly reader: RecordReader;
  private readonly guard: Utf8Guard;
  private readonly extraWriter: ExtraWriter | undefined;
  private readonly wantedFields: Uint8Array;
  private readonly readsParameters: boolean;
  /** Whether a column wants any of the values that fill no field. */
  private readonly readsValues: boolean;

  constructor(
    schema: Schema,
    private readonly settings: RecordSettings,
  ) {
    const { columns, chosenNames } = schema;
    const { text } = this;
    if (columns.some(({ origin }) => origin.kind === 'extra'))
      this.extraWriter = new ExtraWriter(text);
    this.wantedFields = Uint8Array.from(
      columns.flatMap(({ origin }) => (origin.kind === 'field' ? origin.field : [])),
    );
    this.readsParameters = schema.readsParameters;
    this.readsValues = this.extraWriter !== undefined || chosenNames.length > 0;
    const depth = this.readsValues || columns.some(isUniform) ? Depth.everything : Depth.fields;
    this.reader = new RecordReader(settings.formats, settings.assumedZone, depth, text);
    this.guard = new Utf8Guard(text, settings.spellsNul === true);
    this.parameters = new ParameterReader(schema, text, CAPACITY, this.guard);
  }

  get isFull(): boolean {
    return this.count > CAPACITY - MAX_RUN_LINES || this.text.length >= FULL_AT_BYTES;
  }

  clear(): void {
    // One huge line must not make every later batch as costly to pass on.
    if (this.text.block.bytes.length > 4 * FULL_AT_BYTES)
      this.text.block = allocateBlock(FULL_AT_BYTES);
    this.parameters.clear(this.count);
    this.count = this.text.length = 0;
  }

  /** Adds as many of the runs `[from, to)` as there is room for, and returns where it stopped. */
  add(page: Page, from: number, to: number, onReject: OnReject): number {
    let last = from;
    for (let rows = this.count + page.linesIn(from); last + 1 < to; last++) {
      rows += page.linesIn(last + 1);
      const bytes = this.text.length + page.ends[last + 1] - page.starts[from];
      if (rows > CAPACITY || bytes > FULL_AT_BYTES) break;
    }
    const base = this.text.length;
    this.text.add(page.block, page.starts[from], page.ends[last]);
    this.parse(page, from, last + 1, base, onReject);
    return last + 1;
  }

  private parse(page: Page, from: number, to: number, base: number, onReject: OnReject): void {
    const { text } = this;
    // Few lines need decoding. Three searches of all of them tell which, faster than a look at each.
    const lines = text.block.bytes.subarray(0, text.length);
    const isOddSomewhere = !this.guard.isFit(base, text.length);
    let backslash = findByte(lines, BACKSLASH, base, lines.length);
    const shift = base - page.starts[from];

    for (let run = from; run < to; run++) {
      const runStart = page.starts[run];
      for (let next = runStart, line = 0; next < page.ends[run]; line++) {
        const start = next + shift;
        next = page.lineEnd(run, next);
        const end = next + shift - 1;
        const hasEscapes = backslash < end;
        if (hasEscapes) backslash = findByte(lines, BACKSLASH, end, lines.length);

        const problem = this.reader.read(start, end, page.formats[run], hasEscapes);
        if (problem !== undefined) {
          onReject(
            page.inputs[run],
            page.lineNumbers[run] + line,
            page.offsets[run] + start - shift - runStart,
            problem,
            lines.subarray(start, end),
          );
          continue;
        }
        const row = this.addRow(page, run, line, start - shift - runStart);
        this.fill(row, isOddSomewhere && !this.guard.isFit(start, end));
      }
    }
  }

  /** `isOdd` if the line is not valid text. Undoing an escape can make it so, too. */
  private fill(row: number, isOdd: boolean): void {
    const { reader, wantedFields, starts, ends } = this;
    const { fields } = reader;
    if (this.readsValues) this.fillValues(row, isOdd);
    if (this.readsParameters) this.parameters.read(row, fields, reader.values);
    const { present, starts: from, ends: to } = fields;
    for (let i = wantedFields.length - 1; i >= 0; i--) {
      const field = wantedFields[i];
      const at = (Math.imul(field, STRIDE) + row) | 0;
      // An absent one starts at -1, without a branch.
      starts[at] = from[field] | (((present >> field) & 1) - 1);
      ends[at] = to[field];
    }
    if (isOdd || reader.hasDecoded)
      for (const field of wantedFields)
        if (fields.has(field)) this.guard.mend(starts, ends, field * STRIDE + row);
    this.durations[row] = reader.duration;
  }

  private fillValues(row: number, isOdd: boolean): void {
    const { reader, text, extras } = this;
    const { values } = reader;
    for (let index = 0; index < values.count; index++) {
      reader.decodeValue(index);
      if (isOdd || reader.hasDecoded) this.guard.mend(values.starts, values.ends, index);
    }
    const start = text.length;
    this.extraWriter?.write(values);
    extras.starts[row] = text.length > start ? start : -1;
    extras.ends[row] = text.length;
  }

  private addRow(page: Page, run: number, line: number, offset: number): number {
    const row = this.count++;
    this.instants[row] = page.times[run];
    this.times[row] = this.settings.wallClock
      ? page.times[run] + page.zones[run] * MINUTE
      : page.times[run];
    this.inputs[row] = page.inputs[run];
    this.lineNumbers[row] = page.lineNumbers[run] + line;
    this.offsets[row] = page.offsets[run] + offset;
    return row;
  }
}

function isUniform({ origin }: Column): boolean {
  if (origin.kind !== 'field') return origin.kind === 'duration';
  return [Field.vhost, Field.serverName, Field.forwardedFor].includes(origin.field);
}
