import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { describeError, systemCode } from '../../../errors.js';
import { SECOND } from '../../../units.js';
import { readPem, systemBundle } from '../sql/certificates.js';
import { passwordFor } from './pg-password.js';
import type { PgSettings } from './pg-settings.js';

/** Connection failures, shutdowns, deadlocks, and two loaders creating one table. */
const TRANSIENT_CODE =
  /^(?:E(?:CONN\w+|PIPE|TIMEDOUT|AI_AGAIN|NOENT|\w+UNREACH)|08...|57P0.|40001|40P01|53300|42P07|42710)$/;
/** Redshift gives a clash of transactions the code XX000, and only a number as its message. */
const REDSHIFT_CLASH = /^(?:1023|1018|8001)\b/;
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/does not support SSL/, 'add ?sslmode=disable to the URL to go without TLS'],
  [/self.signed cert|unable to (?:verify|get)/, 'name its authority with ?sslrootcert=FILE'],
];

export function clientFor(settings: PgSettings): pg.Client {
  const client = new pg.Client({
    fallback_application_name: 'clfexport',
    // Passes on those that pg knows by the same name, such as `options`.
    ...settings,
    port: Number(settings.port),
    database: settings.dbname,
    password: () => passwordFor(settings),
    ssl: tlsFor(settings),
    connectionTimeoutMillis: Number(settings.connect_timeout ?? 10) * SECOND,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30 * SECOND,
  });
  // The query that is under way, or the next one, fails too, and that is where it is handled.
  return client.on('error', () => {});
}

function tlsFor(settings: PgSettings): ConnectionOptions | false {
  const { sslmode, sslrootcert, sslcert, sslkey, sslpassword } = settings;
  if (sslmode === 'disable') return false;
  return {
    // Every mode that encrypts also checks the certificate, unless the user says no-verify.
    rejectUnauthorized: sslmode !== 'no-verify',
    ca: readPem(sslrootcert === 'system' ? systemBundle() : sslrootcert),
    cert: readPem(sslcert),
    key: readPem(sslkey),
    passphrase: sslpassword,
  };
}

export function isTransient(error: unknown): boolean {
  const [code, message] = [systemCode(error) ?? '', describeError(error)];
  const isCatalogRace = code === '23505' && (error as pg.DatabaseError).schema === 'pg_catalog';
  const isClash = code === 'XX000' && REDSHIFT_CLASH.test(message);
  const isLost = /connection (?:terminated|error)|timeout expired/i.test(message);
  return isCatalogRace || isClash || isLost || TRANSIENT_CODE.test(code);
}

export function isLockTimeout(error: unknown): boolean {
  return systemCode(error) === '55P03';
}

/** The error with the server's detail, which is all the text that some of Redshift's have. */
export function explain(error: unknown): string {
  if (systemCode(error) === 'ENOENT')
    return 'no server has its socket there; to connect over TCP, put a host such as localhost in the URL';
  const { detail } = error as pg.DatabaseError;
  const text = describeError(error) + (detail ? `: ${detail.trim()}` : '');
  const remedy = REMEDIES.find(([pattern]) => pattern.test(text));
  return remedy ? `${text}; ${remedy[1]}` : text;
}

/** In any other encoding, one visitor's character would stop every load. */
export async function checkEncoding(client: pg.Client): Promise<void> {
  const [{ server_encoding: encoding }] = (await client.query('SHOW server_encoding')).rows;
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII')
    throw new Error(`the database is in ${encoding}, but must be in UTF8`);
}
