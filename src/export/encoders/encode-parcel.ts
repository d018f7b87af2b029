import { isDeepStrictEqual } from 'node:util';
import { allocateBlock, blockOver } from '../../bytes/block.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import { Formats, type Headers } from '../../log-format/formats.js';
import { Page, type PageMemory } from '../../merge/page.js';
import type { Job } from '../../threads/pool.js';
import { parseZone, type Zone } from '../../time/zone.js';
import type { RowOptions } from '../table/options.js';
import { type Origins, RowBuilder } from '../table/row-builder.js';
import type { Rows } from '../table/rows.js';
import { schemaFrom } from '../table/rows-from.js';
import type { Discovery, Schema } from '../table/schema.js';
import type { Encoder, Section, SectionEncoder } from './encoder.js';
import { ENCODINGS, type EncodingSettings } from './encoding.js';

/** One would do, but for late rows and for wall clocks of several zones, which go back to earlier periods. */
const MAX_OPEN_SECTIONS = 16;

/** What is the same for all parcels of an export. */
export interface ParcelSettings extends EncodingSettings {
  /** No other export in this process has the same. */
  readonly id: number;
  readonly rows: Pick<
    RowOptions,
    'layout' | 'columns' | 'addColumns' | 'params' | 'maxParams' | 'topic'
  >;
  readonly partitionKeys: readonly string[] | undefined;
  readonly stated: readonly string[];
  readonly assumedZone: string;
  /** Rows of different periods of this length go to different sections. */
  readonly period?: number;
}

/** Merged lines, with all that it takes to encode them. */
export interface Parcel {
  readonly settings: ParcelSettings;
  readonly memory: PageMemory;
  readonly count: number;
  readonly discovered: readonly Discovery[];
  readonly headers: Headers;
  readonly origins: Origins;
  /** Memory that the first section is written into. */
  readonly spare: ArrayBuffer;
}

/** A section, with the time and the place of its first row. */
export interface PlacedSection extends Section {
  readonly time: number;
  readonly input: number;
  readonly line: number;
}

export interface EncodedParcel extends Pick<Parcel, 'memory' | 'discovered'> {
  readonly sections: readonly PlacedSection[];
  /** Lines that gave no row. Their text is Latin-1, since a Buffer would bring its whole page along. */
  readonly rejections: readonly (readonly [
    input: number,
    line: number,
    offset: number,
    cause: string,
    text: string,
  ])[];
  /** The chosen columns that have had no value on this thread. */
  readonly unfilled: readonly number[];
}

/** Encoding a parcel is a pure function, from lines to sections of a file, so any thread can do it. */
export const job: Job<Parcel, EncodedParcel> = {
  module: '#encode-parcel',
  async prepare({ settings }) {
    const key = encoderKey(settings);
    if (!encoders.has(key)) encoders.set(key, await ENCODINGS[settings.format].load(settings));
  },
  run: encodeParcel,
  memoryOf: (value) => [
    value.memory.lines,
    value.memory.index,
    ...('spare' in value
      ? [value.spare]
      : value.sections.map(({ bytes }) => bytes.buffer as ArrayBuffer)),
  ],
};

// Each thread reuses these from parcel to parcel. A schema remembers which of its columns have had a
// value, so it serves one export only.
const encoders = new Map<string, Encoder>();
let last: { id: number; schema: Schema; builder: RowBuilder } | undefined;

function encoderKey({ format, compression, verbatim, wallClock }: EncodingSettings): string {
  return [format, compression, verbatim, wallClock].join();
}

function builderFor({ settings, discovered }: Parcel): { schema: Schema; builder: RowBuilder } {
  const { id, rows, partitionKeys, stated, format, wallClock } = settings;
  if (last?.id === id && isDeepStrictEqual(last.schema.discovered, discovered)) return last;
  const schema = schemaFrom(
    { ...rows, logFormat: stated },
    { ...ENCODINGS[format].naming, partitionKeys },
  ).withDiscovered(discovered);
  const assumedZone = parseZone(settings.assumedZone) as Zone;
  const builder = new RowBuilder(schema, {
    formats: new Formats(stated),
    assumedZone,
    wallClock,
    topic: rows.topic,
  });
  last = { id, schema, builder };
  return last;
}

interface OpenSection extends Pick<PlacedSection, 'time' | 'input' | 'line'> {
  readonly encoder: SectionEncoder;
  readonly out: ByteWriter;
  rows: number;
}

function encodeParcel(parcel: Parcel): EncodedParcel {
  const { settings, memory, count } = parcel;
  const { period = Infinity } = settings;
  const { schema, builder } = builderFor(parcel);
  const start = (encoders.get(encoderKey(settings)) as Encoder).sections(schema.columns);
  const open = new Map<number, OpenSection>();
  const sections: PlacedSection[] = [];
  const rejections: EncodedParcel['rejections'][number][] = [];
  const close = ([index, { encoder, out, ...place }]: [number, OpenSection]) => {
    const summary = encoder.finish();
    sections.push({ ...place, summary, bytes: out.view() });
    open.delete(index);
  };

  builder.adopt(parcel.headers);
  const batch = [{ page: new Page(memory, count), from: 0, to: count }];
  for (const rows of builder.rowsOf(batch, {
    origins: parcel.origins,
    onReject: (input, line, offset, cause, text) =>
      rejections.push([input, line, offset, cause, text.toString('latin1')]),
  })) {
    for (let from = 0, to = 0; from < rows.count; from = to) {
      const index = Math.floor(rows.times[from] / period);
      to = period === Infinity ? rows.count : endOfPeriod(rows, from, period);
      let section = open.get(index);
      if (!section) {
        if (open.size === MAX_OPEN_SECTIONS) close([...open][0]);
        const out = new ByteWriter();
        if (open.size + sections.length === 0) out.block = blockOver(parcel.spare);
        const place = {
          time: rows.times[from],
          input: rows.inputs[from],
          line: rows.lineNumbers[from],
        };
        section = { ...place, encoder: start(out), out, rows: 0 };
        open.set(index, section);
      }
      section.encoder.add(rows, from, to);
      section.rows += to - from;
    }
  }
  for (const entry of [...open]) close(entry);
  return {
    memory,
    sections,
    rejections,
    discovered: [...schema.discovered],
    unfilled: schema.unfilled.places,
  };
}

/** The first row that is not of the same period as the row `from`. */
function endOfPeriod({ times, count }: Rows, from: number, period: number): number {
  const index = Math.floor(times[from] / period);
  let to = from + 1;
  while (to < count && Math.floor(times[to] / period) === index) to++;
  return to;
}

/** For a parcel that has no memory to reuse. */
export const noSpare = () => allocateBlock(0).memory as ArrayBuffer;
