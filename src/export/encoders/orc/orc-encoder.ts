import { MiB } from '../../../units.js';
import type { Column, ColumnType } from '../../table/columns.js';
import type { CellBatch } from '../../table/rows.js';
import type { Encoder } from '../encoder.js';
import type { ColumnBuffer } from './column.js';
import { CHUNK_SIZE, type Codec, StoredStream } from './compression.js';
import { NumberColumn } from './number-column.js';
import { message, packed, repeated, text, unsigned } from './protobuf.js';
import { combine, NO_ROWS, type Statistics, statisticsMessage } from './statistics.js';
import { ROWS_PER_GROUP } from './streams.js';
import { StringColumn } from './string-column.js';
import { encodeStripe } from './stripe.js';

const MAGIC = 'ORC';
const FORMAT_VERSION = [0, 12];
/** Writer ids are registered, and this one stands for "unknown". Without any, it is "ORC Java". */
const UNKNOWN_WRITER = 2 ** 31 - 1;
/** Where writers other than Java's start, and tells readers that statistics can be trusted. */
const WRITER_VERSION = 6;
const PROLEPTIC_GREGORIAN = 2;
const STRUCT = 12;
const TYPE_KINDS: Record<ColumnType, number> = {
  boolean: 0,
  int32: 3,
  int64: 4,
  float: 5,
  double: 6,
  string: 7,
  timestamp: 9,
};

/** A stripe ends at either bound. Memory peaks at a few times the first. */
const MAX_STRIPE_BYTES = 16 * MiB;
const MAX_STRIPE_ROWS = 500_000;

/** An ORC file, version 0.12. The columns are fixed from the start. */
export class OrcEncoder implements Encoder {
  private readonly types: ColumnType[];
  private readonly buffers: ColumnBuffer[];
  private bufferedRows = 0;
  private parts: Uint8Array[] = [Buffer.from(MAGIC)];
  private length = MAGIC.length;
  /** For the file's tail: a message for each stripe, and statistics by column with the root first. */
  private readonly stripeInformation: Uint8Array[] = [];
  private readonly stripeStatistics: Uint8Array[] = [];
  private statistics: Statistics[];

  constructor(
    private readonly columns: readonly Column[],
    private readonly codec: Codec,
  ) {
    this.types = columns.map(({ type }) => type);
    this.buffers = this.types.map((type) =>
      type === 'string' ? new StringColumn() : new NumberColumn(type),
    );
    this.statistics = [NO_ROWS, ...columns.map(() => NO_ROWS)];
  }

  add({ cells, block }: CellBatch, from: number, to: number): void {
    let bytesHeld = 0;
    for (const [column, buffer] of this.buffers.entries()) {
      buffer.add(cells[column], block, from, to);
      bytesHeld += buffer.bytesHeld;
    }
    this.bufferedRows += to - from;
    if (bytesHeld >= MAX_STRIPE_BYTES || this.bufferedRows >= MAX_STRIPE_ROWS) this.endStripe();
  }

  finish(): void {
    this.endStripe();
    const metadata = new StoredStream(message(repeated(1, this.stripeStatistics)), this.codec);
    const footer = new StoredStream(this.footer(), this.codec);
    const postscript = message(
      unsigned(1, footer.length),
      unsigned(2, this.codec.kind),
      unsigned(3, CHUNK_SIZE),
      packed(4, FORMAT_VERSION),
      unsigned(5, metadata.length),
      unsigned(6, WRITER_VERSION),
      text(8000, MAGIC),
    );
    this.parts.push(
      ...metadata.parts,
      ...footer.parts,
      postscript,
      Uint8Array.of(postscript.length),
    );
  }

  take(): Uint8Array[] {
    return this.parts.splice(0);
  }

  private endStripe(): void {
    const rows = this.bufferedRows;
    if (rows === 0) return;
    const { parts, indexLength, dataLength, footerLength, statistics } = encodeStripe(
      this.buffers,
      this.types,
      rows,
      this.codec,
    );
    this.stripeInformation.push(
      message(
        unsigned(1, this.length),
        unsigned(2, indexLength),
        unsigned(3, dataLength),
        unsigned(4, footerLength),
        unsigned(5, rows),
      ),
    );
    this.stripeStatistics.push(message(repeated(1, this.statisticsMessages(statistics))));
    this.statistics = this.statistics.map((total, column) => combine(total, statistics[column]));
    this.parts = this.parts.concat(parts);
    this.length += indexLength + dataLength + footerLength;
    this.bufferedRows = 0;
  }

  private footer(): Uint8Array {
    const { columns } = this;
    const root = message(
      unsigned(1, STRUCT),
      packed(
        2,
        columns.map((_, index) => index + 1),
      ),
      ...columns.map(({ name }) => text(3, name)),
    );
    return message(
      unsigned(1, MAGIC.length),
      unsigned(2, this.length),
      repeated(3, this.stripeInformation),
      repeated(4, [root, ...this.types.map((type) => message(unsigned(1, TYPE_KINDS[type])))]),
      unsigned(6, this.statistics[0].count),
      repeated(7, this.statisticsMessages(this.statistics)),
      unsigned(8, ROWS_PER_GROUP),
      unsigned(9, UNKNOWN_WRITER),
      unsigned(11, PROLEPTIC_GREGORIAN),
      text(12, 'clfexport'),
    );
  }

  private statisticsMessages(byColumn: readonly Statistics[]): Uint8Array[] {
    return byColumn.map((statistics, column) =>
      statisticsMessage(statistics, this.types[column - 1]),
    );
  }
}
