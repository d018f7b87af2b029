import { ByteWriter } from '../../../bytes/byte-writer.js';
import type { Group } from '../columnar/column.js';
import type { Dictionary } from '../columnar/dictionary.js';
import { type Statistics, textExtreme } from '../columnar/statistics.js';
import type { TextColumn } from '../columnar/text-column.js';
import { sortedIds } from './dictionary-order.js';
import { writeIntegers } from './run-length.js';
import {
  ColumnEncoding,
  type EncodedColumn,
  groupedStream,
  integerStream,
  type Stream,
  StreamKind,
} from './streams.js';

/** The values, as ranks in the sorted dictionary. */
interface Ranked {
  readonly dictionary: Dictionary;
  readonly ranks: Int32Array;
  /** By rank. */
  readonly ids: Int32Array;
  readonly lengths: Int32Array;
}

/** Overwrites the column's ids with their ranks, so it can be called only once. */
export function textStreams(column: TextColumn): EncodedColumn {
  const { groups } = column;
  const ranked = rank(column);
  const statistics = groups.map((group) => statisticsOf(ranked, group));
  if (!column.isDictionaryWorthwhile)
    return {
      encoding: ColumnEncoding.directV2,
      streams: directStreams(ranked, groups, column.totalLength),
      statistics,
    };
  const streams = dictionaryStreams(ranked, groups);
  return {
    encoding: ColumnEncoding.dictionaryV2,
    dictionarySize: ranked.ids.length,
    streams,
    statistics,
  };
}

// Each loop has a function to itself. V8 compiles a long one while it runs, and gives up on that
// code again and again at whatever follows the loop.

function rank({ dictionary, ids: values, count }: TextColumn): Ranked {
  const ids = sortedIds(dictionary);
  const ranks = values.subarray(0, count);
  translate(ranks, inverseOf(ids));
  return { dictionary, ranks, ids, lengths: lengthsOf(dictionary, ids) };
}

function translate(values: Int32Array, table: Int32Array): void {
  for (let i = 0; i < values.length; i++) values[i] = table[values[i]];
}

function inverseOf(ids: Int32Array): Int32Array {
  const ranks = new Int32Array(ids.length);
  for (let rank = 0; rank < ids.length; rank++) ranks[ids[rank]] = rank;
  return ranks;
}

function lengthsOf({ bounds }: Dictionary, ids: Int32Array): Int32Array {
  const lengths = new Int32Array(ids.length);
  for (let rank = 0; rank < ids.length; rank++)
    lengths[rank] = bounds[ids[rank] + 1] - bounds[ids[rank]];
  return lengths;
}

function statisticsOf(
  { dictionary, ranks, ids, lengths }: Ranked,
  { from, to, rows }: Group,
): Statistics {
  const hasNull = to - from < rows;
  if (from === to) return { count: 0, hasNull };
  const [lowest, highest, sum] = sumUp(ranks.subarray(from, to), lengths);
  const [minimum, maximum] = [lowest, highest].map((rank) =>
    textExtreme(dictionary.entry(ids[rank])),
  );
  return { count: to - from, hasNull, minimum, maximum, sum };
}

/** The lowest rank, the highest, and the length of all their texts. */
function sumUp(ranks: Int32Array, lengths: Int32Array): number[] {
  let lowest = ranks[0];
  let highest = lowest;
  let sum = 0;
  for (let i = 0; i < ranks.length; i++) {
    const rank = ranks[i];
    if (rank < lowest) lowest = rank;
    if (rank > highest) highest = rank;
    sum += lengths[rank];
  }
  return [lowest, highest, sum];
}

function dictionaryStreams(
  { dictionary, ranks, ids, lengths }: Ranked,
  groups: readonly Group[],
): Stream[] {
  const entries = new ByteWriter(dictionary.text.length);
  writeEntries(entries, dictionary, ids);
  const entryLengths = new ByteWriter();
  writeIntegers(entryLengths, new Float64Array(lengths), 0, lengths.length);
  return [
    integerStream(StreamKind.data, groups, ranks),
    { kind: StreamKind.length, bytes: entryLengths.view(), positions: [] },
    { kind: StreamKind.dictionaryData, bytes: entries.view(), positions: [] },
  ];
}

function directStreams(
  { dictionary, ranks, ids, lengths }: Ranked,
  groups: readonly Group[],
  totalLength: number,
): Stream[] {
  const [valueIds, valueLengths] = [ranks.slice(), ranks.slice()];
  translate(valueIds, ids);
  translate(valueLengths, lengths);
  return [
    groupedStream(StreamKind.data, groups, false, (out, from, to) => {
      out.reserve(totalLength - out.length);
      writeEntries(out, dictionary, valueIds.subarray(from, to));
    }),
    integerStream(StreamKind.length, groups, valueLengths),
  ];
}

function writeEntries(out: ByteWriter, { text, bounds }: Dictionary, ids: Int32Array): void {
  for (let i = 0; i < ids.length; i++) out.add(text.block, bounds[ids[i]], bounds[ids[i] + 1]);
}
