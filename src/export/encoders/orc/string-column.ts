import type { Block } from '../../../bytes/block.js';
import { ByteWriter } from '../../../bytes/byte-writer.js';
import type { TextCells } from '../../table/rows.js';
import { ColumnBuffer, type EncodedColumn, Encoding } from './column.js';
import { Dictionary } from './dictionary.js';
import { sortedIds } from './dictionary-order.js';
import { writeIntegers } from './run-length.js';
import { type Statistics, textExtreme } from './statistics.js';
import {
  type Group,
  groupedStream,
  integerStream,
  type Stream,
  StreamKind,
  withRoom,
} from './streams.js';

/** A dictionary pays while at most this share of the values is distinct. */
const MAX_DISTINCT = 0.8;

/** The values, as ranks in the sorted dictionary. */
interface Ranked {
  readonly ranks: Int32Array;
  /** By rank. */
  readonly ids: Int32Array;
  readonly lengths: Int32Array;
}

export class StringColumn extends ColumnBuffer {
  private readonly dictionary = new Dictionary();
  private values = new Int32Array(0);
  /** Bytes of all values, which is what direct encoding would need. */
  private totalLength = 0;

  get bytesHeld(): number {
    return (
      Math.max(this.dictionary.bytesHeld, this.paysOff ? 0 : this.totalLength) + 4 * this.count
    );
  }

  private get paysOff(): boolean {
    // However many values are distinct, one long text that keeps coming makes it worthwhile.
    return (
      this.dictionary.size <= MAX_DISTINCT * this.count ||
      this.dictionary.text.length < this.totalLength / 2
    );
  }

  protected addValues(cells: TextCells, block: Block, from: number, to: number): void {
    this.values = withRoom(this.values, this.count + to - from);
    this.dictionary.lookUp(block, cells, from, to, this.values, this.count);
    const { starts, ends } = cells;
    let { count } = this;
    let length = 0;
    for (let row = from; row < to; row++) {
      if (starts[row] < 0) {
        this.markNull(row - from);
      } else {
        count++;
        length += ends[row] - starts[row];
      }
    }
    this.count = count;
    this.totalLength += length;
  }

  protected encode(groups: readonly Group[]): EncodedColumn {
    const ranked = this.rank();
    const statistics = groups.map((group) => this.statisticsOf(ranked, group));
    const encoded =
      this.count > 0 && this.paysOff
        ? {
            encoding: Encoding.dictionaryV2,
            dictionarySize: ranked.ids.length,
            streams: this.dictionaryStreams(ranked, groups),
          }
        : { encoding: Encoding.directV2, streams: this.directStreams(ranked, groups) };
    this.dictionary.clear();
    this.totalLength = 0;
    return { ...encoded, statistics };
  }

  private rank(): Ranked {
    const { bounds } = this.dictionary;
    const ids = sortedIds(this.dictionary);
    const rankOfId = new Int32Array(ids.length);
    const lengths = new Int32Array(ids.length);
    for (let rank = 0; rank < ids.length; rank++) {
      rankOfId[ids[rank]] = rank;
      lengths[rank] = bounds[ids[rank] + 1] - bounds[ids[rank]];
    }
    const ranks = this.values.subarray(0, this.count);
    for (let i = 0; i < ranks.length; i++) ranks[i] = rankOfId[ranks[i]];
    return { ranks, ids, lengths };
  }

  private statisticsOf({ ranks, ids, lengths }: Ranked, { from, to, hasNull }: Group): Statistics {
    if (from === to) return { count: 0, hasNull };
    let lowest = ranks[from];
    let highest = lowest;
    let sum = 0;
    for (let i = from; i < to; i++) {
      lowest = Math.min(lowest, ranks[i]);
      highest = Math.max(highest, ranks[i]);
      sum += lengths[ranks[i]];
    }
    const [minimum, maximum] = [lowest, highest].map((rank) =>
      textExtreme(this.dictionary.entry(ids[rank])),
    );
    return { count: to - from, hasNull, minimum, maximum, sum };
  }

  private dictionaryStreams({ ranks, ids, lengths }: Ranked, groups: readonly Group[]): Stream[] {
    const entries = new ByteWriter(this.dictionary.text.length);
    for (let rank = 0; rank < ids.length; rank++) this.writeEntry(entries, ids[rank]);
    const entryLengths = new ByteWriter();
    writeIntegers(entryLengths, new Float64Array(lengths), 0, lengths.length);
    return [
      integerStream(StreamKind.data, groups, ranks),
      { kind: StreamKind.length, bytes: entryLengths.view(), positions: [] },
      { kind: StreamKind.dictionaryData, bytes: entries.view(), positions: [] },
    ];
  }

  private directStreams({ ranks, ids, lengths }: Ranked, groups: readonly Group[]): Stream[] {
    return [
      groupedStream(StreamKind.data, groups, false, (out, from, to) => {
        out.reserve(this.totalLength - out.length);
        for (let i = from; i < to; i++) this.writeEntry(out, ids[ranks[i]]);
      }),
      integerStream(
        StreamKind.length,
        groups,
        ranks.map((rank) => lengths[rank]),
      ),
    ];
  }

  private writeEntry(out: ByteWriter, id: number): void {
    const { text, bounds } = this.dictionary;
    out.add(text.block, bounds[id], bounds[id + 1]);
  }
}
