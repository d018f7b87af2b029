import type pg from 'pg';
import type { Transaction } from '../load/store.js';
import type { Column } from '../table/columns.js';
import { type Database, DatabaseStore, inGroups } from './database.js';
import { LEDGER_SUFFIX } from './dialect.js';
import { checkEncoding, clientFor, connect, isTransient } from './pg-client.js';
import { copyRows, insertRows, insertTuples } from './pg-insert.js';
import { prepareTables } from './prepare-tables.js';

const DESCRIBE =
  'SELECT column_name, data_type, character_maximum_length FROM information_schema.columns ' +
  'WHERE table_schema = $1 AND table_name = $2';

/** PostgreSQL and Redshift. Loaders take turns by locking the ledger. */
export class PgStore extends DatabaseStore {
  private client: pg.Client | undefined;
  private schema: string | undefined;
  private readonly table: string;

  constructor(database: Database) {
    super(database);
    [this.table, this.schema] = database.table.split('.').reverse();
  }

  async prepare(columns: readonly Column[]): Promise<void> {
    const client = await this.connection();
    this.schema ??=
      (await client.query('SELECT current_schema() AS name')).rows[0].name ?? 'public';
    if (!this.isRedshift) await checkEncoding(client);
    const { names } = this;
    const run = async (statement: string) => void (await client.query(statement));
    const describe = async (table: 'rows' | 'ledger') => {
      const { rows } = await client.query(DESCRIBE, [
        this.schema,
        this.table + (table === 'ledger' ? LEDGER_SUFFIX : ''),
      ]);
      const typeOf = (type: string, length: number | null) =>
        length ? `${type}(${length})` : type;
      return new Map(
        rows.map((row) => [row.column_name, typeOf(row.data_type, row.character_maximum_length)]),
      );
    };
    const catalog = {
      names,
      describe,
      hasRows: async () =>
        (await client.query(`SELECT 1 FROM ${names.rows} LIMIT 1`)).rows.length > 0,
      define: run,
      clearLedger: () => run(`DELETE FROM ${names.ledger}`),
      exclusively: (work: () => Promise<void>) => this.transact(work),
    };
    await prepareTables(catalog, this.database.dialect, columns);
  }

  async transact<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const client = await this.connection();
    // The lock comes before any query, so that the snapshot shows the last holder's commit.
    await client.query('BEGIN');
    // Redshift has only the mode that also waits for readers, such as a backup.
    await client.query(`LOCK ${this.names.ledger}${this.isRedshift ? '' : ' IN EXCLUSIVE MODE'}`);
    const result = await work(this.transactionOn(client));
    await client.query('COMMIT');
    return result;
  }

  isTransient(error: unknown): boolean {
    return isTransient(error);
  }

  /** The server rolls back what was under way. */
  close(): void {
    this.client?.end().catch(() => {});
    this.client = undefined;
  }

  private get isRedshift(): boolean {
    return this.database.url.protocol === 'redshift:';
  }

  private get names() {
    const { quote } = this.database.dialect;
    const prefix = `${quote(this.schema ?? '')}.`;
    return { rows: prefix + quote(this.table), ledger: prefix + quote(this.table + LEDGER_SUFFIX) };
  }

  private async connection(): Promise<pg.Client> {
    if (this.client) return this.client;
    const client = clientFor(this.database.url);
    this.client = client;
    await connect(client);
    return client;
  }

  private transactionOn(client: pg.Client): Transaction {
    const { rows, ledger } = this.names;
    const { dialect } = this.database;
    const { isRedshift } = this;
    const among = (names: readonly string[]) =>
      `FROM ${ledger} WHERE "name" IN (${names.map((_, i) => `$${i + 1}`)})`;
    return {
      async read(names) {
        const entries = new Map<string, string>();
        for (const group of inGroups(names)) {
          const result = await client.query(`SELECT "name", "value" ${among(group)}`, group);
          for (const { name, value } of result.rows) entries.set(name, value);
        }
        return entries;
      },
      async write(entries) {
        for (const group of inGroups([...entries.keys()]))
          await client.query(`DELETE ${among(group)}`, group);
        await insertTuples(client, `${ledger} ("name", "value")`, entries);
      },
      insert(columns, batches) {
        const target = `${rows} (${columns.map(({ name }) => dialect.quote(name)).join(', ')})`;
        return (isRedshift ? insertRows : copyRows)(client, target, columns, batches);
      },
    };
  }
}
