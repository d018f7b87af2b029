import { existsSync, readFileSync, statSync } from 'node:fs';
import { isDefaultSocket, type PgSettings } from './pg-settings.js';

const FIELD = String.raw`((?:\\.|[^\\:])*)`;
/** `host:port:database:user:password`, in which a backslash escapes any character. */
const ENTRY = new RegExp(`^${Array(5).fill(FIELD).join(':')}`);
const GROUP_AND_OTHERS = 0o077;

/** For a server that asks. pg would read the password file itself, but with a deprecation warning. */
export function passwordFor(settings: PgSettings): string {
  const password = settings.password ?? passwordInFile(settings);
  if (password) return password;
  throw new Error(
    `the server asks for a password for ${settings.user}; put it in PGPASSWORD or ~/.pgpass`,
  );
}

function passwordInFile(settings: PgSettings): string | undefined {
  const { passfile, host, port, dbname, user } = settings;
  if (!passfile || !existsSync(passfile)) return undefined;
  if (statSync(passfile).mode & GROUP_AND_OTHERS)
    throw new Error(`others have access to ${passfile}, so it is not used; chmod 600 it`);
  const wanted = [
    isDefaultSocket(settings) ? [host, 'localhost'] : [host],
    [port],
    [dbname],
    [user],
  ];
  const unescaped = (field: string) => field.replace(/\\(.)/g, '$1');
  for (const line of readFileSync(passfile, 'utf8').split(/\r?\n/)) {
    const fields = ENTRY.exec(line)?.slice(1);
    if (fields && wanted.every((any, i) => fields[i] === '*' || any.includes(unescaped(fields[i]))))
      return unescaped(fields[4]);
  }
  return undefined;
}
