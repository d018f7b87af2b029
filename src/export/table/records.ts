import { isUtf8 } from 'node:buffer';
import { allocateBlock, BACKSLASH, NUL } from '../../bytes/block.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import { findByte } from '../../bytes/search.js';
import { FIELD_COUNT, Fields } from '../../log-format/fields.js';
import { RecordReader } from '../../log-format/record-reader.js';
import { appendDecoded, type Decoding } from '../../log-format/unescape.js';
import type { Page } from '../../merge/page.js';
import type { Zone } from '../../time/zone.js';
import { KiB, MINUTE } from '../../units.js';
import { ParameterReader } from './parameters.js';
import { TextCells } from './rows.js';
import type { Schema } from './schema.js';

/** Small enough to stay in the processor's cache from parsing to encoding. */
const FULL_AT_BYTES = 192 * KiB;
export const CAPACITY = 2048;
/** More than any run has lines. */
const LONGEST_RUN = 512;

export interface RecordSettings {
  readonly assumedZone: Zone;
  readonly wallClock?: boolean;
  readonly spellsNul?: boolean;
  readonly onReject: (input: number, line: number, cause: string, text: Buffer) => void;
}

/** A batch of parsed records: every field as decoded text, whichever columns are wanted. */
export class Records {
  count = 0;
  /** The lines, and after each stretch of them the decoded forms of its fields. */
  readonly text = new ByteWriter(FULL_AT_BYTES);
  private readonly spans = new Fields(CAPACITY);
  readonly fields = Array.from({ length: FIELD_COUNT }, (_, field) => {
    const { starts, ends } = this.spans.column(field);
    return new TextCells(starts, ends);
  });
  readonly parameters: ParameterReader;
  readonly instants = new Float64Array(CAPACITY);
  /** As exported: the instant, or the wall clock read as UTC. */
  readonly times = new Float64Array(CAPACITY);
  readonly inputs = new Int32Array(CAPACITY);
  readonly lineNumbers = new Float64Array(CAPACITY);
  readonly offsets = new Float64Array(CAPACITY);

  private readonly reader: RecordReader;
  private readonly decoding: Decoding;
  private readonly readsParameters: boolean;

  constructor(
    schema: Schema,
    private readonly settings: RecordSettings,
  ) {
    this.reader = new RecordReader(this.spans, settings.assumedZone);
    this.decoding = { isQuery: false, spellsNul: settings.spellsNul === true };
    this.parameters = new ParameterReader(schema, this.text, CAPACITY, this.decoding.spellsNul);
    this.readsParameters = schema.readsParameters;
  }

  get isFull(): boolean {
    return this.count > CAPACITY - LONGEST_RUN || this.text.length >= FULL_AT_BYTES;
  }

  clear(): void {
    // One huge line must not make every later batch as costly to pass on.
    if (this.text.block.bytes.length > 4 * FULL_AT_BYTES)
      this.text.block = allocateBlock(FULL_AT_BYTES);
    this.spans.clearAll();
    this.parameters.clear(this.count);
    this.count = this.text.length = 0;
  }

  /** Adds as many of the runs `[from, to)` as there is room for, and returns where it stopped. */
  add(page: Page, from: number, to: number): number {
    let last = from;
    for (let rows = this.count + page.linesIn(from); last + 1 < to; last++) {
      rows += page.linesIn(last + 1);
      const bytes = this.text.length + page.ends[last + 1] - page.starts[from];
      if (rows > CAPACITY || bytes > FULL_AT_BYTES) break;
    }
    const base = this.text.length;
    this.text.add(page.block, page.starts[from], page.ends[last]);
    this.parse(page, from, last + 1, base);
    return last + 1;
  }

  private parse(page: Page, from: number, to: number, base: number): void {
    const { text } = this;
    // Few lines need decoding. Three searches of all of them tell which, faster than a look at each.
    const lines = text.block.bytes.subarray(0, text.length);
    const isOddSomewhere = this.isOdd(lines.subarray(base));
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

        this.spans.row = this.count;
        const problem = this.reader.read(text.block, start, end, hasEscapes);
        if (problem !== undefined) {
          this.settings.onReject(
            page.inputs[run],
            page.lineNumbers[run] + line,
            problem,
            lines.subarray(start, end),
          );
          continue;
        }
        const row = this.addRow(page, run, line, start - shift - runStart);
        if (this.readsParameters) this.parameters.read(row, this.spans);
        if (hasEscapes || (isOddSomewhere && this.isOdd(lines.subarray(start, end))))
          this.decode(row);
      }
    }
  }

  private isOdd(bytes: Buffer): boolean {
    return !isUtf8(bytes) || (this.decoding.spellsNul && bytes.includes(NUL));
  }

  private addRow(page: Page, run: number, line: number, offset: number): number {
    const row = this.count++;
    const { stamp } = this.reader;
    this.instants[row] = page.times[run];
    this.times[row] = this.settings.wallClock
      ? stamp.time + stamp.offset * MINUTE
      : page.times[run];
    this.inputs[row] = page.inputs[run];
    this.lineNumbers[row] = page.lineNumbers[run] + line;
    this.offsets[row] = page.offsets[run] + offset;
    return row;
  }

  private decode(row: number): void {
    const { text } = this;
    for (const { starts, ends } of this.fields) {
      const start = starts[row];
      if (start < 0) continue;
      starts[row] = text.length;
      appendDecoded(text, start, ends[row], this.decoding);
      ends[row] = text.length;
    }
  }
}
