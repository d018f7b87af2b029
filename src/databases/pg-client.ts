import pg from 'pg';
import { describeError, systemCode } from '../errors.js';
import { SECOND } from '../units.js';

const LOCAL_HOST = /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?|\/.*|)$/;
/** Connection failures, shutdowns, deadlocks, and two loaders creating one table. */
const TRANSIENT_CODE =
  /^(?:E(?:CONN\w+|PIPE|TIMEDOUT|AI_AGAIN|NOENT|\w+UNREACH)|08...|57P0.|40001|40P01|53300|42P07|42710)$/;

/** Connects over PostgreSQL's protocol. What the URL leaves out comes from PGUSER and the like. */
export function clientFor(url: URL): pg.Client {
  const { env } = process;
  const target = new URL(url.href.replace(/^\w+:/, 'postgres:'));
  const host =
    target.searchParams.get('host') ?? (decodeURIComponent(target.hostname) || env.PGHOST) ?? '';
  const mode =
    target.searchParams.get('sslmode') ??
    env.PGSSLMODE ??
    (LOCAL_HOST.test(host) ? 'disable' : 'require');
  // Every mode that encrypts also checks the certificate, unless the user says no-verify.
  target.searchParams.set(
    'sslmode',
    mode === 'disable' || mode === 'no-verify' ? mode : 'verify-full',
  );
  if (env.PGSSLROOTCERT && mode !== 'disable' && !target.searchParams.has('sslrootcert')) {
    target.searchParams.set('sslrootcert', env.PGSSLROOTCERT);
  }
  if (url.protocol === 'redshift:' && !target.port && !env.PGPORT) target.port = '5439';

  const client = new pg.Client({
    connectionString: target.href,
    fallback_application_name: 'clfexport',
    connectionTimeoutMillis: 10 * SECOND,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30 * SECOND,
  });
  // The query that is under way, or the next one, fails too, and that is where it is handled.
  return client.on('error', () => {});
}

export async function connect(client: pg.Client): Promise<void> {
  await client.connect().catch((error) => {
    if (!/does not support SSL/.test(describeError(error))) throw error;
    throw new Error('the server has no TLS; add ?sslmode=disable to the URL to go without');
  });
}

export function isTransient(error: unknown): boolean {
  const isCatalogRace =
    systemCode(error) === '23505' && (error as pg.DatabaseError).schema === 'pg_catalog';
  const isLost = /connection (?:terminated|error)|timeout expired|serializable isolation/i.test(
    describeError(error),
  );
  return isCatalogRace || isLost || TRANSIENT_CODE.test(systemCode(error) ?? '');
}

/** In any other encoding, one visitor's character would stop every load. */
export async function checkEncoding(client: pg.Client): Promise<void> {
  const [{ server_encoding: encoding }] = (await client.query('SHOW server_encoding')).rows;
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII')
    throw new Error(`the database is in ${encoding}, but must be in UTF8`);
}
