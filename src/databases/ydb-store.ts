import type { Transaction } from '../load/store.js';
import type { Column } from '../table/columns.js';
import { type Rows, valueAt } from '../table/rows.js';
import { MiB } from '../units.js';
import { DatabaseStore, inGroups } from './database.js';
import { isKey, LEDGER_SUFFIX } from './dialect.js';
import { prepareTables } from './prepare-tables.js';
import { isTransient, YdbSession } from './ydb-session.js';
import { type Cell, cellOf, listOfRows } from './ydb-values.js';

/** Half of what gRPC is set to carry. Only huge batches or values get there. */
const MAX_UPSERT_BYTES = 32 * MiB;
const NAME = { name: 'name', type: 'Utf8', isOptional: false };
const VALUE = { ...NAME, name: 'value' };

/** YDB. Rows go outside the ledger's transaction, since upserting one again changes nothing. */
export class YdbStore extends DatabaseStore {
  private session: YdbSession | undefined;
  private isRacing = false;

  async prepare(columns: readonly Column[]): Promise<void> {
    const { table, dialect } = this.database;
    const session = await this.openSession();
    const { names } = this;
    const run = (text: string) => session.query(text, {}, { commit: true });
    const catalog = {
      names,
      describe: (which: 'rows' | 'ledger') =>
        session.describe(which === 'rows' ? table : table + LEDGER_SUFFIX),
      hasRows: async () =>
        (await run(`SELECT \`line\` FROM ${names.rows} LIMIT 1`)).rows.length > 0,
      define: async (statement: string) => {
        this.isRacing = true;
        await session.define(statement);
        this.isRacing = false;
      },
      clearLedger: async () => void (await run(`DELETE FROM ${names.ledger}`)),
      exclusively: (work: () => Promise<void>) => work(),
    };
    await prepareTables(catalog, dialect, columns);
  }

  async transact<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const session = await this.openSession();
    const { ledger } = this.names;
    let id: string | undefined;
    const query = async (
      text: string,
      members: (typeof NAME)[],
      tuples: readonly (readonly string[])[],
    ) => {
      const declaration = `DECLARE $rows AS List<Struct<${members.map(({ name }) => `\`${name}\`: Utf8`).join(', ')}>>;`;
      const $rows = listOfRows(
        members,
        tuples.map((tuple) => tuple.map((item) => cellOf('Utf8', item))),
      );
      const result = await session.query(
        `${declaration}\n${text}`,
        { $rows },
        { id, commit: false },
      );
      id = result.id;
      return result.rows;
    };

    const result = await work({
      async read(names) {
        const select = `SELECT l.\`name\` AS \`name\`, l.\`value\` AS \`value\` FROM AS_TABLE($rows) AS r JOIN ${ledger} AS l ON r.\`name\` = l.\`name\``;
        const entries = new Map<string, string>();
        for (const group of inGroups(names)) {
          for (const { items } of await query(
            select,
            [NAME],
            group.map((name) => [name]),
          )) {
            entries.set(String(items[0].value.value), String(items[1].value.value));
          }
        }
        return entries;
      },
      async write(entries) {
        await query(
          `UPSERT INTO ${ledger} SELECT * FROM AS_TABLE($rows)`,
          [NAME, VALUE],
          [...entries],
        );
      },
      insert: (columns, batches) => this.upsert(session, columns, batches),
    });
    if (id) await session.commit(id);
    return result;
  }

  /** There is no lock on the schema, so a change that fails may have been made by another loader. */
  isTransient(error: unknown): boolean {
    return isTransient(error) || (this.isRacing && /exist/i.test(String(error)));
  }

  close(): void {
    this.session?.close();
    this.session = undefined;
  }

  private get names() {
    const { table, dialect } = this.database;
    return { rows: dialect.quote(table), ledger: dialect.quote(table + LEDGER_SUFFIX) };
  }

  private async openSession(): Promise<YdbSession> {
    if (this.session) return this.session;
    const session = new YdbSession(this.database.url);
    this.session = session;
    await session.open();
    return session;
  }

  private async upsert(
    session: YdbSession,
    columns: readonly Column[],
    batches: Iterable<Rows>,
  ): Promise<void> {
    const { table, dialect } = this.database;
    const members = columns.map((column) => ({
      name: column.name,
      type: dialect.typeOf(column),
      isOptional: !isKey(column),
    }));
    let waiting: Cell[][] = [];
    let bytes = 0;
    const send = async () => {
      await session.bulkUpsert(table, listOfRows(members, waiting));
      [waiting, bytes] = [[], 0];
    };
    for (const rows of batches) {
      for (let row = 0; row < rows.count; row++) {
        const values = members.map((_, column) => valueAt(rows, column, row));
        waiting.push(values.map((value, column) => cellOf(members[column].type, value)));
        for (const value of values)
          bytes += 6 + (typeof value === 'string' ? Buffer.byteLength(value) : 0);
        if (bytes >= MAX_UPSERT_BYTES) await send();
      }
    }
    if (waiting.length > 0) await send();
  }
}
