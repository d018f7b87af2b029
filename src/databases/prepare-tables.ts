import type { Column } from '../table/columns.js';
import { addColumn, createLedger, createTable, type Dialect, type TableNames } from './dialect.js';

/** What it takes to look at a database's tables and change them. */
export interface Catalog {
  readonly names: TableNames;
  /** The types by column, spelled as the dialect does. Empty if there is no such table. */
  describe(table: keyof TableNames): Promise<Map<string, string>>;
  hasRows(): Promise<boolean>;
  /** Changes the schema. */
  define(statement: string): Promise<void>;
  clearLedger(): Promise<void>;
  /** Runs `work` while no other loader changes the tables, where the database allows that. */
  exclusively(work: () => Promise<void>): Promise<void>;
}

/** Creates the tables and the parameter columns that are missing, and refuses a table that is not ours. */
export async function prepareTables(
  catalog: Catalog,
  dialect: Dialect,
  columns: readonly Column[],
): Promise<void> {
  const { names } = catalog;
  const found = await catalog.describe('rows');
  if (found.size > 0) missingColumns(found, dialect, columns);
  const hadRows = found.size > 0 && (await catalog.hasRows());
  const ledger = await catalog.describe('ledger');
  const isLedger =
    ledger.size === 2 &&
    ['name', 'value'].every((name, i) => ledger.get(name) === dialect.ledgerTypes[i]);
  if (ledger.size > 0 && !isLedger)
    throw new Error(`${names.ledger} exists, and is not a ledger; choose another --table`);
  if (ledger.size === 0) {
    if (hadRows)
      throw new Error(`it has rows, but no ${names.ledger} says which; load into an empty table`);
    await catalog.define(createLedger(dialect, names.ledger));
  }

  await catalog.exclusively(async () => {
    const existing = await catalog.describe('rows');
    if (existing.size === 0) {
      // The ledger of a table that was dropped would keep its lines from being loaded again.
      await catalog.clearLedger();
      await catalog.define(createTable(dialect, names.rows, columns));
      return;
    }
    for (const column of missingColumns(existing, dialect, columns)) {
      await catalog.define(addColumn(dialect, names.rows, column));
    }
  });
}

function missingColumns(
  existing: ReadonlyMap<string, string>,
  dialect: Dialect,
  columns: readonly Column[],
): Column[] {
  const problems = columns.flatMap((column) => {
    const [found, needed] = [existing.get(column.name), dialect.typeOf(column)];
    if (found === needed || (found === undefined && column.origin.kind.includes('parameter')))
      return [];
    return `column ${column.name} is ${found ?? 'missing'}, but must be ${needed}`;
  });
  if (problems.length > 0) throw new Error(problems.join('; '));
  return columns.filter(({ name }) => !existing.has(name));
}
