import { ByteWriter } from '../../../bytes/byte-writer.js';
import { type Group, ROWS_PER_GROUP } from '../columnar/column.js';
import type { Statistics } from '../columnar/statistics.js';
import { writeBytes, writeIntegers } from './run-length.js';

export const StreamKind = {
  present: 0,
  data: 1,
  length: 2,
  dictionaryData: 3,
  secondary: 5,
  rowIndex: 6,
} as const;

/** A stream before compression. */
export interface Stream {
  readonly kind: number;
  readonly bytes: Uint8Array;
  /** By row group: its byte offset, and then how far into the run there. None for a dictionary. */
  readonly positions: readonly (readonly number[])[];
}

export const ColumnEncoding = { direct: 0, directV2: 2, dictionaryV2: 3 } as const;

/** The values of one column of one stripe. */
export interface EncodedColumn {
  readonly encoding: number;
  readonly dictionarySize?: number;
  readonly streams: readonly Stream[];
  /** By row group. */
  readonly statistics: readonly Statistics[];
}

/** A stream in which each group starts afresh, so that the index needs no position within a run. */
export function groupedStream(
  kind: number,
  groups: readonly Group[],
  hasRuns: boolean,
  write: (out: ByteWriter, from: number, to: number) => void,
): Stream {
  const out = new ByteWriter(3 * (groups.at(-1)?.to ?? 0) + 16);
  const positions = groups.map(({ from, to }) => {
    const offset = out.length;
    write(out, from, to);
    return hasRuns ? [offset, 0] : [offset];
  });
  return { kind, bytes: out.view(), positions };
}

/** One group's values as the unsigned integers that are stored. */
export const storedIntegers = new Float64Array(ROWS_PER_GROUP);

export function integerStream(kind: number, groups: readonly Group[], values: Int32Array): Stream {
  return groupedStream(kind, groups, true, (out, from, to) => {
    storedIntegers.set(values.subarray(from, to));
    writeIntegers(out, storedIntegers, 0, to - from);
  });
}

/** `bits` are packed, first bit highest. A group can start in the middle of a byte. */
export function booleanStream(
  kind: number,
  groupStarts: readonly number[],
  bits: Uint8Array,
): Stream {
  const out = new ByteWriter();
  const positions = groupStarts.map((start, group) => {
    const offset = out.length;
    const isLast = group === groupStarts.length - 1;
    writeBytes(out, bits, start >> 3, isLast ? bits.length : groupStarts[group + 1] >> 3);
    return [offset, 0, start & 7];
  });
  return { kind, bytes: out.view(), positions };
}
