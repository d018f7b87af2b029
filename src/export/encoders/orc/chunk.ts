import type { ByteWriter } from '../../../bytes/byte-writer.js';
import type { ColumnType } from '../../table/columns.js';
import { ROWS_PER_GROUP } from '../columnar/column.js';
import type { FilledColumn } from '../columnar/columnar-encoder.js';
import type { Compress } from '../columnar/compression.js';
import { combine, type Statistics } from '../columnar/statistics.js';
import { numberStreams } from './number-streams.js';
import { bytes, message, packed, repeated } from './protobuf.js';
import { statisticsMessage } from './statistics.js';
import { StoredStream } from './stored-stream.js';
import { booleanStream, type EncodedColumn, type Stream, StreamKind } from './streams.js';
import { textStreams } from './text-streams.js';

/** One column of one stripe. Its bytes are its streams, and then its row index. */
export interface OrcChunk extends Pick<EncodedColumn, 'encoding' | 'dictionarySize'> {
  readonly streams: readonly { readonly kind: number; readonly length: number }[];
  readonly indexLength: number;
  readonly statistics: Statistics;
}

export function writeChunk(
  column: FilledColumn,
  out: ByteWriter,
  compress: Compress | undefined,
): OrcChunk {
  const encoded = column.type === 'string' ? textStreams(column) : numberStreams(column);
  const streams =
    column.count < column.rows ? [presentStream(column), ...encoded.streams] : encoded.streams;
  const placed = streams.map((stream) => new StoredStream(stream.bytes, out, compress));
  const positions = encoded.statistics.map((_, group) =>
    streams.flatMap((stream, index) => {
      if (stream.positions.length === 0) return [];
      const [offset, ...withinRun] = stream.positions[group];
      return [...placed[index].positionOf(offset), ...withinRun];
    }),
  );
  return {
    encoding: encoded.encoding,
    dictionarySize: encoded.dictionarySize,
    streams: streams.map(({ kind }, index) => ({ kind, length: placed[index].length })),
    indexLength: new StoredStream(
      rowIndex(encoded.statistics, positions, column.type),
      out,
      compress,
    ).length,
    statistics: encoded.statistics.reduce(combine),
  };
}

function presentStream({ nulls, rows, groups }: FilledColumn): Stream {
  const present = nulls.subarray(0, (rows + 7) >> 3).map((byte) => ~byte);
  return booleanStream(
    StreamKind.present,
    groups.map((_, group) => group * ROWS_PER_GROUP),
    present,
  );
}

/** The root of the row has no type, and no streams to point into. */
export function rowIndex(
  groups: readonly Statistics[],
  positions: readonly number[][] = [],
  type?: ColumnType,
): Uint8Array {
  const entries = groups.map((statistics, group) =>
    message(packed(1, positions[group]), bytes(2, statisticsMessage(statistics, type))),
  );
  return message(repeated(1, entries));
}
