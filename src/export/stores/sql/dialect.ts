import type { Limits, Narrowing } from '../../ledger/store.js';
import { type Column, type ColumnType, KEY_COLUMNS } from '../../table/columns.js';
import { identifierFor, type Naming } from '../../table/schema.js';

/** Whether a column takes our values: all, none, or those that pass a test. */
export type Fit = boolean | Narrowing['holds'];

/** One database's way to write tables and types, and what it can hold. */
export interface Dialect {
  readonly naming: Naming;
  /** The most parameter columns that it can be relied on to take. */
  readonly maxParams: number;
  readonly limits: Limits;
  readonly refusesNul: boolean;
  /** The ledger's types: a short text, and one of up to 64 kB. */
  readonly ledgerTypes: readonly [name: string, value: string];
  readonly addsColumnsSingly?: boolean;
  /** How a new table's time is indexed, if it is. */
  readonly timeIndex?: string;
  quote(name: string): string;
  typeOf(column: Column): string;
  /** For a column whose type is not the one that we would have given it. */
  fitOf?(ours: ColumnType, theirs: string): Fit;
  /** What follows the column list of the rows' table. */
  tableOptions?(columns: readonly Column[]): string;
}

/** Lower-case identifiers, which need no quotes in users' queries unless they are keywords. */
export function databaseNaming(reserved: readonly string[]): Naming {
  const safe = (name: string) =>
    identifierFor(name)
      .toLowerCase()
      .replace(/^__ydb_/, 'ydb_');
  return { safe, foldsCase: true, reserved };
}

/** The quoted names of the rows' table and of its ledger. */
export interface TableNames {
  readonly rows: string;
  readonly ledger: string;
}

export const LEDGER_SUFFIX = '_ledger';

export function createTable(dialect: Dialect, table: string, columns: readonly Column[]): string[] {
  const definitions = columns.map((column) => {
    return `${dialect.quote(column.name)} ${dialect.typeOf(column)}${isKey(column) ? ' NOT NULL' : ''}`;
  });
  const key = `PRIMARY KEY (${KEY_COLUMNS.map(({ name }) => dialect.quote(name)).join(', ')})`;
  const creation = `CREATE TABLE ${table} (\n  ${[...definitions, key].join(',\n  ')}\n)${dialect.tableOptions?.(columns) ?? ''}`;
  const time = columns.find(({ type }) => type === 'timestamp');
  if (!time || !dialect.timeIndex) return [creation];
  return [
    creation,
    `CREATE INDEX ON ${table} USING ${dialect.timeIndex} (${dialect.quote(time.name)})`,
  ];
}

export function createLedger({ quote, ledgerTypes }: Dialect, table: string): string {
  const [name, value] = [quote('name'), quote('value')];
  return `CREATE TABLE ${table} (${name} ${ledgerTypes[0]} NOT NULL, ${value} ${ledgerTypes[1]}, PRIMARY KEY (${name}))`;
}

export function addColumns(dialect: Dialect, table: string, columns: readonly Column[]): string[] {
  const actions = columns.map(
    (column) => `ADD COLUMN ${dialect.quote(column.name)} ${dialect.typeOf(column)}`,
  );
  const groups = dialect.addsColumnsSingly ? actions : [actions.join(', ')];
  return groups.map((group) => `ALTER TABLE ${table} ${group}`);
}

export function isKey({ name }: Column): boolean {
  return KEY_COLUMNS.some((key) => key.name === name);
}
