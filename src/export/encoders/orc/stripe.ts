import type { ColumnType } from '../../table/columns.js';
import { type ColumnBuffer, type EncodedColumn, Encoding } from './column.js';
import { type Codec, StoredStream } from './compression.js';
import { bytes, message, packed, repeated, text, unsigned } from './protobuf.js';
import { combine, type Statistics, statisticsMessage } from './statistics.js';
import { ROWS_PER_GROUP, StreamKind } from './streams.js';

export interface Stripe {
  readonly parts: readonly Uint8Array[];
  readonly indexLength: number;
  readonly dataLength: number;
  readonly footerLength: number;
  /** By column, the root first. */
  readonly statistics: readonly Statistics[];
}

interface PlacedStream {
  readonly kind: number;
  readonly column: number;
  readonly stored: StoredStream;
}

/** Empties the buffers into a stripe: the row indexes, the data, and a footer that lists both. */
export function encodeStripe(
  buffers: readonly ColumnBuffer[],
  types: readonly ColumnType[],
  rows: number,
  codec: Codec,
): Stripe {
  const indexes: PlacedStream[] = [];
  const data: PlacedStream[] = [];
  const encodings: Uint8Array[] = [];
  const statistics: Statistics[] = [];
  for (let column = 0; column <= buffers.length; column++) {
    const encoded = column === 0 ? rootColumn(rows) : buffers[column - 1].flush();
    const streams = encoded.streams.map(({ kind, bytes }) => ({
      kind,
      column,
      stored: new StoredStream(bytes, codec),
    }));
    const index = rowIndex(encoded, streams, types[column - 1]);
    indexes.push({ kind: StreamKind.rowIndex, column, stored: new StoredStream(index, codec) });
    data.push(...streams);
    encodings.push(message(unsigned(1, encoded.encoding), unsigned(2, encoded.dictionarySize)));
    statistics.push(encoded.statistics.reduce(combine));
  }

  const streams = [...indexes, ...data];
  const directory = streams.map(({ kind, column, stored }) =>
    message(unsigned(1, kind), unsigned(2, column), unsigned(3, stored.length)),
  );
  const footer = new StoredStream(
    message(repeated(1, directory), repeated(2, encodings), text(3, 'UTC')),
    codec,
  );
  const lengthOf = (placed: PlacedStream[]) =>
    placed.reduce((sum, { stored }) => sum + stored.length, 0);
  return {
    parts: [...streams.flatMap(({ stored }) => stored.parts), ...footer.parts],
    indexLength: lengthOf(indexes),
    dataLength: lengthOf(data),
    footerLength: footer.length,
    statistics,
  };
}

/** The struct that holds the columns. It has no data, only counts. */
function rootColumn(rows: number): EncodedColumn {
  const statistics = Array.from({ length: Math.ceil(rows / ROWS_PER_GROUP) }, (_, group) => ({
    count: Math.min(ROWS_PER_GROUP, rows - group * ROWS_PER_GROUP),
    hasNull: false,
  }));
  return { encoding: Encoding.direct, streams: [], statistics };
}

function rowIndex(
  { streams, statistics }: EncodedColumn,
  placed: readonly PlacedStream[],
  type?: ColumnType,
): Uint8Array {
  const entries = statistics.map((ofGroup, group) => {
    const positions = streams.flatMap(({ positions }, stream) => {
      if (positions.length === 0) return [];
      const [offset, ...withinRun] = positions[group];
      return [...placed[stream].stored.positionOf(offset), ...withinRun];
    });
    return message(
      packed(1, positions.length > 0 ? positions : undefined),
      bytes(2, statisticsMessage(ofGroup, type)),
    );
  });
  return message(repeated(1, entries));
}
