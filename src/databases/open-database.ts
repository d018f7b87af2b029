import { MergeError, systemCode } from '../errors.js';
import type { ExportOptions } from '../export/options.js';
import type { Store } from '../load/store.js';
import { refuseIf } from '../options.js';
import type { Column } from '../table/columns.js';
import type { Database } from './database.js';
import { createLedger, createTable, LEDGER_SUFFIX } from './dialect.js';
import { postgresDialect, redshiftDialect, ydbDialect } from './dialects.js';

const YDB_PACKAGES = '@ydbjs/core@6.0.4 @ydbjs/api@6.0.4 @ydbjs/auth@6.0.4';
/** With the ledger's suffix, a name must still fit PostgreSQL's 63 bytes. */
const SQL_TABLE = /^(?:[\w$-]{1,63}\.)?[\w$-]{1,56}$/;
const YDB_TABLE = /^[-\w./]+$/;

const isYdb = (url: URL) => url.protocol.startsWith('grpc');

/** Checks the options that name a table. No message repeats the URL, which may hold a password. */
export function databaseFrom({ to = '', table, ttl, wallClock = false }: ExportOptions): Database {
  refuseIf(
    !/^(?:postgres(?:ql)?|redshift|grpcs?):\/\//.test(to),
    '--to needs a postgres://, redshift://, grpc:// or grpcs:// URL',
  );
  const url = URL.canParse(to) ? new URL(to) : undefined;
  // An @ after the host is the sign of a password that was cut at a / or #, and would be shown.
  if (!url || /@/.test(url.pathname + url.hash) || (!url.username && /^[^=]*@/.test(url.search))) {
    throw new MergeError(
      'usage',
      'the URL of --to is malformed; percent-encode any / ? # or @ in its password',
    );
  }
  if (table === undefined) throw new MergeError('usage', '--to needs --table');
  refuseIf(
    !(isYdb(url) ? YDB_TABLE : SQL_TABLE).test(table),
    `'${table}' is not a plain table name of at most 56 characters`,
  );
  refuseIf(ttl !== undefined && !isYdb(url), '--ttl is for YDB');
  if (isYdb(url)) return { url, table, dialect: ydbDialect(ttl) };
  if (url.protocol === 'redshift:')
    return { url, table: table.toLowerCase(), dialect: redshiftDialect(wallClock) };
  return { url, table, dialect: postgresDialect(wallClock) };
}

export function definitionsFor(
  { url, table, dialect }: Database,
  columns: readonly Column[],
): string {
  const quote = (name: string) =>
    (isYdb(url) ? [name] : name.split('.')).map(dialect.quote).join('.');
  return `${createTable(dialect, quote(table), columns)};\n${createLedger(dialect, quote(table + LEDGER_SUFFIX))};\n`;
}

/** Loads the driver, which only those who use it pay for. */
export async function storeFor(database: Database): Promise<Store> {
  if (!isYdb(database.url)) return new (await import('./pg-store.js')).PgStore(database);
  try {
    return new (await import('./ydb-store.js')).YdbStore(database);
  } catch (error) {
    if (systemCode(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new MergeError('usage', `YDB needs its SDK beside clfmerge: npm install ${YDB_PACKAGES}`);
  }
}
