import type { Column } from '../table/columns.js';
import { type Rows, TextCells, valueAt } from '../table/rows.js';
import type { Limits } from './store.js';

/** In a page, a text takes its length or this, whichever is less: a longer one is kept elsewhere. */
const TEXT_IN_PAGE = 24;
/** With the most padding that it can need. */
const NUMBER_IN_PAGE = 15;

type Tell = (row: number, change: string) => void;

/** Changes the values that a store cannot hold, and tells of each one. */
export function fitRows(rows: Rows, columns: readonly Column[], limits: Limits, tell: Tell): void {
  if (limits.valueBytes < Infinity) cutTexts(rows, columns, limits, tell);
  nullTimes(rows, columns, limits, tell);
  nullUnfit(rows, columns, limits, tell);
  const { pageBytes = Infinity } = limits;
  if (columns.length * TEXT_IN_PAGE > pageBytes) nullPastPage(rows, columns, pageBytes, tell);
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

function nullUnfit(rows: Rows, columns: readonly Column[], limits: Limits, tell: Tell): void {
  for (const [column, { name }] of columns.entries()) {
    const narrowing = limits.narrowings?.get(name);
    for (let row = 0; narrowing && row < rows.count; row++) {
      const value = valueAt(rows, column, row);
      if (value === null || narrowing.holds(value)) continue;
      setNull(rows, column, row);
      tell(row, `${name} ${narrowing.otherwise}`);
    }
  }
}

function nullPastPage(rows: Rows, columns: readonly Column[], room: number, tell: Tell): void {
  for (let row = 0; row < rows.count; row++) {
    let used = 0;
    for (const [column, cells] of rows.cells.entries()) {
      const isText = cells instanceof TextCells;
      if (isText ? cells.starts[row] < 0 : Number.isNaN(cells.values[row])) continue;
      used += isText
        ? Math.min(1 + cells.ends[row] - cells.starts[row], TEXT_IN_PAGE)
        : NUMBER_IN_PAGE;
      if (used <= room) continue;
      setNull(rows, column, row);
      tell(row, `${columns[column].name} does not fit so wide a row, and was stored as null`);
    }
  }
}

function setNull({ cells }: Rows, column: number, row: number): void {
  const of = cells[column];
  if (of instanceof TextCells) of.starts[row] = -1;
  else of.values[row] = Number.NaN;
}

function isInsideCharacter(byte: number): boolean {
  return byte >> 6 === 0b10;
}
