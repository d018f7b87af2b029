import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { unescape as decode } from 'node:querystring';
import { refuseIf } from '../../../errors.js';

/** Debian's and Red Hat's, then that of PostgreSQL's own builds. */
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1)$/;
const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  service: 'PGSERVICE',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
};

/** libpq's parameters, by its names. */
export type PgSettings = Readonly<
  Record<'host' | 'port' | 'dbname' | 'user' | 'sslmode', string> &
    Record<string, string | undefined>
>;

/** Fills in what the URL leaves out as psql does: from the environment, then from the system. */
export function settingsFrom(url: URL): PgSettings {
  const stated = statedIn(url);
  const inherited = Object.entries(VARIABLES).map(([name, variable]) => [
    name,
    process.env[variable],
  ]);
  const given = { ...withValues(inherited), ...stated };
  refuseIf(
    !given.host && Boolean(given.service ?? given.hostaddr),
    'a PostgreSQL service or hostaddr is not supported; name the host in the URL',
  );
  const port = given.port ?? (url.protocol === 'redshift:' ? '5439' : '5432');
  const host = given.host ?? socketFolderFor(port);
  const user = given.user ?? account()?.username ?? '';
  refuseIf(user === '', 'this process has no user name; put one in the URL or in PGUSER');
  const wantsTls = stated.sslrootcert || given.sslrootcert === 'system' || !LOOPBACK.test(host);
  const sslmode = isFolder(host)
    ? 'disable'
    : (given.sslmode ?? (wantsTls ? 'require' : 'disable'));
  return { ...filesAtHome(), dbname: user, ...given, host, port, user, sslmode };
}

/** The socket's path, or the host and port. */
export function addressOf({ host, port }: Pick<PgSettings, 'host' | 'port'>): string {
  if (isFolder(host)) return join(host, `.s.PGSQL.${port}`);
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function isDefaultSocket({ host }: PgSettings): boolean {
  return SOCKET_FOLDERS.includes(host);
}

function statedIn({ hostname, port, pathname, username, password, searchParams }: URL) {
  const host = hostname.replace(/^\[(.*)\]$/, '$1');
  const parts = Object.entries({ host, port, dbname: pathname.slice(1), user: username, password });
  return withValues([
    ...parts.map(([name, text]) => [name, decode(text)]),
    ['sslmode', /^(?:true|1)$/.test(searchParams.get('ssl') ?? '') ? 'require' : ''],
    ...searchParams,
  ]);
}

function withValues(pairs: (string | undefined)[][]): Record<string, string | undefined> {
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

function isFolder(host: string): boolean {
  return host.startsWith('/');
}

function socketFolderFor(port: string): string {
  return (
    SOCKET_FOLDERS.find((host) => existsSync(addressOf({ host, port }))) ??
    SOCKET_FOLDERS.find((folder) => existsSync(folder)) ??
    SOCKET_FOLDERS[0]
  );
}

function filesAtHome(): Record<string, string> {
  const home = process.env.HOME || account()?.homedir;
  if (!home) return {};
  const files = Object.entries({
    passfile: join(home, '.pgpass'),
    sslrootcert: join(home, '.postgresql/root.crt'),
    sslcert: join(home, '.postgresql/postgresql.crt'),
    sslkey: join(home, '.postgresql/postgresql.key'),
  });
  return Object.fromEntries(files.filter(([, path]) => existsSync(path)));
}

/** A container may run us under a number that has no account. */
function account() {
  try {
    return userInfo();
  } catch {
    return undefined;
  }
}
