import type { Block } from '../../../bytes/block.js';
import { SECOND } from '../../../units.js';
import type { ColumnType } from '../../table/columns.js';
import { type NumberCells, WIDE_INTEGER } from '../../table/rows.js';
import { ColumnBuffer, type EncodedColumn, Encoding } from './column.js';
import { writeIntegers, writeWideIntegers, zigzag } from './run-length.js';
import type { Statistics } from './statistics.js';
import {
  booleanStream,
  type Group,
  groupedStream,
  type Stream,
  StreamKind,
  stored,
  withRoom,
} from './streams.js';

/** ORC counts seconds from the start of 2015. */
const ORC_EPOCH = Date.UTC(2015, 0) / SECOND;

/** Integers, fractions, booleans and timestamps. */
export class NumberColumn extends ColumnBuffer {
  private values = new Float64Array(0);
  /** By index into `values`. */
  private readonly wide = new Map<number, bigint>();

  constructor(private readonly type: Exclude<ColumnType, 'string'>) {
    super();
  }

  get bytesHeld(): number {
    return 8 * this.count + 64 * this.wide.size;
  }

  protected addValues(cells: NumberCells, _block: Block, from: number, to: number): void {
    this.values = withRoom(this.values, this.count + to - from);
    const { values } = this;
    let { count } = this;
    for (let row = from; row < to; row++) {
      const value = cells.values[row];
      if (Math.abs(value) >= WIDE_INTEGER && this.type === 'int64') {
        this.wide.set(count, cells.wide.get(row) ?? BigInt(value));
      }
      if (Number.isNaN(value)) this.markNull(row - from);
      else values[count++] = value;
    }
    this.count = count;
  }

  protected encode(groups: readonly Group[]): EncodedColumn {
    const { type } = this;
    const isRunLength = type === 'int32' || type === 'int64' || type === 'timestamp';
    const encoded = {
      encoding: isRunLength ? Encoding.directV2 : Encoding.direct,
      streams: this.streamsOf(groups),
      statistics: groups.map((group) => this.statisticsOf(group)),
    };
    this.wide.clear();
    return encoded;
  }

  private streamsOf(groups: readonly Group[]): Stream[] {
    switch (this.type) {
      case 'boolean':
        return [
          booleanStream(
            StreamKind.data,
            groups.map(({ from }) => from),
            this.bits(),
          ),
        ];
      case 'float':
      case 'double':
        return [this.fractionStream(groups)];
      case 'timestamp':
        return [
          this.mappedStream(StreamKind.data, groups, storeSeconds),
          this.mappedStream(StreamKind.secondary, groups, storeNanoseconds),
        ];
      default:
        return [this.mappedStream(StreamKind.data, groups, storeSigned)];
    }
  }

  private bits(): Uint8Array {
    const bits = new Uint8Array((this.count + 7) >> 3);
    for (let i = 0; i < this.count; i++) bits[i >> 3] |= this.values[i] << (7 - (i & 7));
    return bits;
  }

  private fractionStream(groups: readonly Group[]): Stream {
    const width = this.type === 'float' ? 4 : 8;
    return groupedStream(StreamKind.data, groups, false, (out, from, to) => {
      const { words } = out.reserve(width * (to - from));
      for (let i = from; i < to; i++, out.length += width) {
        if (width === 4) words.setFloat32(out.length, this.values[i], true);
        else words.setFloat64(out.length, this.values[i], true);
      }
    });
  }

  private mappedStream(
    kind: number,
    groups: readonly Group[],
    store: (values: Float64Array) => void,
  ): Stream {
    const { values } = this;
    return groupedStream(kind, groups, true, (out, from, to) => {
      if (this.wide.size > 0) return writeWideIntegers(out, this.exactValues(from, to));
      store(values.subarray(from, to));
      return writeIntegers(out, stored, 0, to - from);
    });
  }

  private exactValues(from: number, to: number): bigint[] {
    return Array.from(
      this.values.subarray(from, to),
      (value, i) => this.wide.get(from + i) ?? BigInt(value),
    );
  }

  private statisticsOf({ from, to, hasNull }: Group): Statistics {
    const { values, type } = this;
    const count = to - from;
    if (count === 0) return { count, hasNull };
    let minimum = Infinity;
    let maximum = -Infinity;
    let sum = 0;
    for (let i = from; i < to; i++) {
      if (values[i] < minimum) minimum = values[i];
      if (values[i] > maximum) maximum = values[i];
      sum += values[i];
    }
    if (type !== 'int32' && type !== 'int64') return { count, hasNull, minimum, maximum, sum };
    const isExact = Math.max(-minimum, maximum) * count < WIDE_INTEGER;
    if (isExact) return { count, hasNull, minimum, maximum, sum: BigInt(sum) };
    const exact = BigInt64Array.from(this.exactValues(from, to)).sort();
    const total = exact.reduce((a, b) => a + b, 0n);
    return { count, hasNull, minimum: exact[0], maximum: exact[count - 1], sum: total };
  }
}

function storeSigned(values: Float64Array): void {
  for (let i = 0; i < values.length; i++) stored[i] = zigzag(values[i]);
}

/** Readers take a second off times before 1970 that have a fraction, so these round up. */
function storeSeconds(times: Float64Array): void {
  for (let i = 0; i < times.length; i++)
    stored[i] = zigzag(Math.trunc(times[i] / SECOND) - ORC_EPOCH);
}

/** The low three bits say how many zeros were dropped, less one: six, for milliseconds. */
function storeNanoseconds(times: Float64Array): void {
  for (let i = 0; i < times.length; i++) {
    const milliseconds = times[i] - Math.floor(times[i] / SECOND) * SECOND;
    stored[i] = milliseconds === 0 ? 0 : 8 * milliseconds + 5;
  }
}
