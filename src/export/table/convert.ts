import { isDigit, ZERO } from '../../bytes/block.js';
import type { ColumnType } from './columns.js';
import { type NumberCells, type TextCells, WIDE_INTEGER } from './rows.js';

const NULL = Number.NaN;
/** So many digits fit every numeric type exactly, except float. */
const SHORT_INTEGER = 9;
const MAX_LENGTH = 400;
const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const BOOLEANS = new Map([
  ['true', 1],
  ['false', 0],
  ['1', 1],
  ['0', 0],
]);

/** Reads text as numbers or booleans. What is absent, or is not a value of the type, is null. */
export function convertText(
  bytes: Buffer,
  text: TextCells,
  count: number,
  type: ColumnType,
  to: NumberCells,
): void {
  const { starts, ends } = text;
  const { values, wide } = to;
  const takesDigits = type !== 'boolean' && type !== 'float';
  wide.clear();
  for (let row = 0; row < count; row++) {
    const start = starts[row];
    const end = ends[row];
    let value = start >= 0 && takesDigits ? shortInteger(bytes, start, end) : NULL;
    if (Number.isNaN(value) && start >= 0 && end - start <= MAX_LENGTH) {
      const parsed = parse(bytes.toString('latin1', start, end), type);
      value = Number(parsed);
      if (typeof parsed === 'bigint' && Math.abs(value) >= WIDE_INTEGER) wide.set(row, parsed);
    }
    values[row] = value;
  }
}

function shortInteger(bytes: Uint8Array, start: number, end: number): number {
  if (end === start || end - start > SHORT_INTEGER) return NULL;
  let value = 0;
  for (let at = start; at < end; at++) {
    if (!isDigit(bytes[at])) return NULL;
    value = 10 * value + bytes[at] - ZERO;
  }
  return value;
}

function parse(text: string, type: ColumnType): number | bigint {
  if (type === 'boolean') return BOOLEANS.get(text.toLowerCase()) ?? NULL;
  if (type === 'int32' || type === 'int64') {
    if (!/^[-+]?\d+$/.test(text)) return NULL;
    const value = BigInt(text);
    return BigInt.asIntN(type === 'int32' ? 32 : 64, value) === value ? value : NULL;
  }
  if (!DECIMAL.test(text)) return NULL;
  const value = type === 'float' ? Math.fround(Number(text)) : Number(text);
  // Adding zero makes -0 plain 0, which every encoding and its statistics agree on.
  return Number.isFinite(value) ? value + 0 : NULL;
}
