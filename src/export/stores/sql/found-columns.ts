import type { Narrowing } from '../../ledger/store.js';
import type { Column } from '../../table/columns.js';
import { type Dialect, isKey } from './dialect.js';

/** A column of a table that exists, which its user may have made. */
export interface FoundColumn {
  /** Spelled as the dialect does. */
  readonly type: string;
  /** Whether it is NOT NULL or generated, and so cannot be one that we added for a parameter. */
  readonly isConstrained?: boolean;
}

export type FoundColumns = ReadonlyMap<string, FoundColumn>;

/** Throws, with a remedy, unless the table can be made to suit by creating it or adding to it. */
export function refuseUnsuitable(
  found: FoundColumns,
  dialect: Dialect,
  columns: readonly Column[],
): void {
  if (found.size === 0) return;
  // A visitor names the discovered columns, and must not be able to stop the load.
  const chosen = columns.filter(({ isDiscovered }) => !isDiscovered);
  const problems = chosen.flatMap((column) => problemWith(column, found, dialect) ?? []);
  if (problems.length > 0) throw new Error(problems.join('\n'));
}

function problemWith(column: Column, found: FoundColumns, dialect: Dialect): string | undefined {
  const { name } = column;
  const [type, needed] = [found.get(name)?.type, dialect.typeOf(column)];
  if (type === undefined) {
    if (isKey(column))
      return `column ${name} is missing, but is part of the key; add it as --ddl shows, or choose another --table`;
    const otherTime = [...found].find(([, other]) => /^timestamp/i.test(other.type));
    return column.type === 'timestamp' && otherTime
      ? `it keeps its time in ${otherTime[0]}, not in ${name}; pass the --layout that it was made for, or choose another --table`
      : undefined;
  }
  const fit = fitOf(column, type, dialect);
  if (fit === true || (fit && !isKey(column))) return undefined;
  const remedy =
    /^timestamp with/.test(type) && column.type === 'timestamp'
      ? `${type.includes('without') ? 'pass' : 'leave out'} --wall-clock`
      : 'change its type';
  return `column ${name} is ${type}, but must be ${needed}; ${remedy}, or choose another --table`;
}

/** Whether a parameter has the name of a column that the table's user keeps for something else. */
export function isLeftOut(column: Column, found: FoundColumns, dialect: Dialect): boolean {
  const other = column.isDiscovered ? found.get(column.name) : undefined;
  return other !== undefined && (other.isConstrained || !fitOf(column, other.type, dialect));
}

/** By name: the columns that do not take every value. */
export function narrowingsOf(
  found: FoundColumns,
  dialect: Dialect,
  columns: readonly Column[],
): Map<string, Narrowing> {
  const narrowings = new Map<string, Narrowing>();
  for (const column of columns) {
    const type = found.get(column.name)?.type ?? dialect.typeOf(column);
    const holds = fitOf(column, type, dialect);
    if (isLeftOut(column, found, dialect)) {
      const otherwise = "was left out, since the table's column of that name is for something else";
      narrowings.set(column.name, { holds: () => false, otherwise });
    } else if (typeof holds === 'function') {
      const otherwise = `does not fit ${type}, and was stored as null`;
      narrowings.set(column.name, { holds, otherwise });
    }
  }
  return narrowings;
}

function fitOf(column: Column, type: string, dialect: Dialect) {
  return type === dialect.typeOf(column) || (dialect.fitOf?.(column.type, type) ?? false);
}
