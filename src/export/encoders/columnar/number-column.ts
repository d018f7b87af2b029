import type { Block } from '../../../bytes/block.js';
import type { ColumnType } from '../../table/columns.js';
import { type NumberCells, WIDE_INTEGER } from '../../table/rows.js';
import { ColumnBuffer, type Group } from './column.js';
import type { Statistics } from './statistics.js';
import { withRoom } from './with-room.js';

/** Integers, fractions, booleans and timestamps. */
export class NumberColumn extends ColumnBuffer {
  values = new Float64Array(0);
  /** By index into `values`. */
  readonly wide = new Map<number, bigint>();

  constructor(readonly type: Exclude<ColumnType, 'string'>) {
    super();
  }

  override clear(): void {
    super.clear();
    this.wide.clear();
  }

  exactValues(from: number, to: number): bigint[] {
    return Array.from(
      this.values.subarray(from, to),
      (value, i) => this.wide.get(from + i) ?? BigInt(value),
    );
  }

  statisticsOf({ from, to, rows }: Group): Statistics {
    const { values, type } = this;
    const count = to - from;
    const hasNull = count < rows;
    if (count === 0) return { count, hasNull };
    const [minimum, maximum, sum] = sumUp(values.subarray(from, to));
    if (type !== 'int32' && type !== 'int64') return { count, hasNull, minimum, maximum, sum };
    const isExact = Math.max(-minimum, maximum) * count < WIDE_INTEGER;
    if (isExact) return { count, hasNull, minimum, maximum, sum: BigInt(sum) };
    const exact = BigInt64Array.from(this.exactValues(from, to)).sort();
    const total = exact.reduce((a, b) => a + b, 0n);
    return { count, hasNull, minimum: exact[0], maximum: exact[count - 1], sum: total };
  }

  protected addValues(cells: NumberCells, _block: Block, from: number, to: number): void {
    this.values = withRoom(this.values, this.count + to - from);
    const { values } = this;
    const mayBeWide = this.type === 'int64';
    let { count } = this;
    for (let row = from; row < to; row++) {
      const value = cells.values[row];
      if (mayBeWide && Math.abs(value) >= WIDE_INTEGER)
        this.wide.set(count, cells.wide.get(row) ?? BigInt(value));
      if (Number.isNaN(value)) this.markNull(row - from);
      else values[count++] = value;
    }
    this.count = count;
  }
}

/** The least value, the greatest, and their sum. */
function sumUp(values: Float64Array): number[] {
  let minimum = Infinity;
  let maximum = -Infinity;
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    if (values[i] < minimum) minimum = values[i];
    if (values[i] > maximum) maximum = values[i];
    sum += values[i];
  }
  return [minimum, maximum, sum];
}
