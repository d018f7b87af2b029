import type { Block } from '../../../bytes/block.js';
import type { Cells } from '../../table/rows.js';
import type { Statistics } from './statistics.js';
import {
  booleanStream,
  type Group,
  ROWS_PER_GROUP,
  type Stream,
  StreamKind,
  withRoom,
} from './streams.js';

export const Encoding = { direct: 0, directV2: 2, dictionaryV2: 3 } as const;

/** One column of one stripe. */
export interface EncodedColumn {
  readonly encoding: number;
  readonly dictionarySize?: number;
  readonly streams: readonly Stream[];
  /** By row group. */
  readonly statistics: readonly Statistics[];
}

/** Gathers a column's cells until the stripe is full. Subclasses keep the values that are not null. */
export abstract class ColumnBuffer {
  /** Values that are not null. */
  protected count = 0;
  private rows = 0;
  /** A bit for each row, set where it is null. */
  private nulls = new Uint8Array(0);
  private groupStarts: number[] = [];

  abstract get bytesHeld(): number;

  add(cells: Cells, block: Block, start: number, end: number): void {
    this.nulls = withRoom(this.nulls, (this.rows + end - start + 7) >> 3);
    for (let from = start; from < end; ) {
      const rowInGroup = this.rows % ROWS_PER_GROUP;
      if (rowInGroup === 0) this.groupStarts.push(this.count);
      const to = Math.min(end, from + ROWS_PER_GROUP - rowInGroup);
      this.addValues(cells, block, from, to);
      this.rows += to - from;
      from = to;
    }
  }

  /** Encodes what has been gathered, and forgets it. */
  flush(): EncodedColumn {
    const { rows, count, groupStarts } = this;
    const groups = groupStarts.map((from, index) => {
      const to = groupStarts[index + 1] ?? count;
      return {
        from,
        to,
        hasNull: to - from < Math.min(ROWS_PER_GROUP, rows - index * ROWS_PER_GROUP),
      };
    });
    const encoded = this.encode(groups);
    const streams = count < rows ? [this.presentStream(), ...encoded.streams] : encoded.streams;
    this.nulls.fill(0);
    this.rows = this.count = 0;
    this.groupStarts = [];
    return { ...encoded, streams };
  }

  protected abstract addValues(cells: Cells, block: Block, from: number, to: number): void;

  protected abstract encode(groups: readonly Group[]): EncodedColumn;

  /** `index` counts from the first row that `addValues` was given. */
  protected markNull(index: number): void {
    const row = this.rows + index;
    this.nulls[row >> 3] |= 0x80 >> (row & 7);
  }

  private presentStream(): Stream {
    const present = this.nulls.subarray(0, (this.rows + 7) >> 3).map((byte) => ~byte);
    const firstRows = this.groupStarts.map((_, group) => group * ROWS_PER_GROUP);
    return booleanStream(StreamKind.present, firstRows, present);
  }
}
