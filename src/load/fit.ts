import type { Column } from '../table/columns.js';
import { type Rows, TextCells } from '../table/rows.js';
import type { Limits } from './store.js';

type Tell = (row: number, change: string) => void;

/** Changes the values that a store cannot hold, and tells of each one. */
export function fitRows(rows: Rows, columns: readonly Column[], limits: Limits, tell: Tell): void {
  if (limits.valueBytes < Infinity) cutTexts(rows, columns, limits, tell);
  nullTimes(rows, columns, limits, tell);
}

function cutTexts(rows: Rows, columns: readonly Column[], limits: Limits, tell: Tell): void {
  const texts = columns.flatMap(({ name }, index) => {
    const cells = rows.cells[index];
    return cells instanceof TextCells ? { name, starts: cells.starts, ends: cells.ends } : [];
  });
  for (let row = 0; row < rows.count; row++) {
    let total = 0;
    for (const { starts, ends } of texts) {
      if (starts[row] >= 0) total += Math.min(ends[row] - starts[row], limits.valueBytes);
    }
    const limit =
      total > limits.rowBytes ? Math.floor(limits.rowBytes / texts.length) : limits.valueBytes;
    for (const { name, starts, ends } of texts) {
      const length = ends[row] - starts[row];
      if (starts[row] < 0 || length <= limit) continue;
      ends[row] = starts[row] + limit;
      while (isInsideCharacter(rows.block.bytes[ends[row]])) ends[row]--;
      tell(row, `${name} was cut from ${length} to ${ends[row] - starts[row]} bytes`);
    }
  }
}

function nullTimes(rows: Rows, columns: readonly Column[], limits: Limits, tell: Tell): void {
  const index = columns.findIndex(({ type }) => type === 'timestamp');
  const times = rows.cells[index];
  if (!times || times instanceof TextCells) return;
  for (let row = 0; row < rows.count; row++) {
    if (times.values[row] >= limits.times[0] && times.values[row] < limits.times[1]) continue;
    times.values[row] = Number.NaN;
    tell(row, `${columns[index].name} is out of the column's range, and was stored as null`);
  }
}

function isInsideCharacter(byte: number): boolean {
  return byte >> 6 === 0b10;
}
