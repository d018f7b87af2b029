import type pg from 'pg';
import type { Patience, Transaction } from '../../ledger/store.js';
import { type Database, DatabaseStore, inGroups } from '../sql/database.js';
import { LEDGER_SUFFIX } from '../sql/dialect.js';
import type { FoundColumn } from '../sql/found-columns.js';
import type { Catalog } from '../sql/prepare-tables.js';
import { checkEncoding, clientFor, explain, isLockTimeout, isTransient } from './pg-client.js';
import { copyRows, insertRows, insertTuples } from './pg-insert.js';
import { addressOf, type PgSettings, settingsFrom } from './pg-settings.js';

/** Every column of the view, since Redshift's lacks `is_generated`. */
const DESCRIBE =
  'SELECT * FROM information_schema.columns WHERE table_schema = $1 AND table_name = $2';
/** While an ALTER TABLE waits for a long query, every other query of the table waits for it. */
const BRIEF_WAITS = "SET LOCAL lock_timeout = '250ms'";

/** PostgreSQL and Redshift. Loaders take turns by locking the ledger. */
export class PgStore extends DatabaseStore {
  readonly name: string;
  readonly isTransient = isTransient;
  readonly explain = explain;
  private readonly settings: PgSettings;
  private client: pg.Client | undefined;
  private schema: string | undefined;
  private readonly table: string;

  constructor(database: Database) {
    super(database);
    this.settings = settingsFrom(database.url);
    this.name = `${database.table} in ${this.settings.dbname} at ${addressOf(this.settings)}`;
    [this.table, this.schema] = database.table.split('.').reverse();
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

  /** The server rolls back what was under way. */
  close(): void {
    this.client?.end().catch(() => {});
    this.client = undefined;
  }

  protected async catalog(patiently: Patience): Promise<Catalog> {
    const client = await this.connection();
    this.schema ??=
      (await client.query('SELECT current_schema() AS name')).rows[0].name ?? 'public';
    if (!this.isRedshift) await checkEncoding(client);
    const { names } = this;
    const run = async (statement: string) => void (await client.query(statement));
    return {
      names,
      describe: async (which) => {
        const table = this.table + (which === 'ledger' ? LEDGER_SUFFIX : '');
        const { rows } = await client.query(DESCRIBE, [this.schema, table]);
        return new Map(rows.map((row) => [row.column_name, foundColumnOf(row)]));
      },
      hasRows: async () =>
        (await client.query(`SELECT 1 FROM ${names.rows} LIMIT 1`)).rows.length > 0,
      define: run,
      clearLedger: () => run(`DELETE FROM ${names.ledger}`),
      exclusively: (work) =>
        this.isRedshift
          ? this.transact(work)
          : patiently(() => this.transactOrYield(client, work), isLockTimeout),
    };
  }

  /** Gives up, and lets other loaders go on, rather than queue for a lock on the rows' table. */
  private async transactOrYield<T>(client: pg.Client, work: () => Promise<T>): Promise<T> {
    try {
      return await this.transact(() => client.query(BRIEF_WAITS).then(work));
    } catch (error) {
      if (isLockTimeout(error)) await client.query('ROLLBACK');
      throw error;
    }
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
    const client = clientFor(this.settings);
    this.client = client;
    await client.connect();
    return client;
  }

  private transactionOn(client: pg.Client): Transaction {
    const { rows, ledger } = this.names;
    const { dialect } = this.database;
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
      insert: (...given) => {
        const [columns, batches] = this.writable(...given);
        const target = `${rows} (${columns.map(({ name }) => dialect.quote(name)).join(', ')})`;
        return (this.isRedshift ? insertRows : copyRows)(client, target, columns, batches);
      },
    };
  }
}

function foundColumnOf(row: Record<string, string | number | null>): FoundColumn {
  const size =
    row.data_type === 'numeric'
      ? row.numeric_precision && `${row.numeric_precision},${row.numeric_scale}`
      : row.character_maximum_length;
  return {
    type: `${row.data_type}${size ? `(${size})` : ''}`,
    isConstrained: row.is_nullable === 'NO' || row.is_generated === 'ALWAYS',
  };
}
