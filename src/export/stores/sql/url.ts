import { unescape as decode } from 'node:querystring';
import { MergeError } from '../../../errors.js';

/** A login or a port with no host, which libpq allows and `URL` does not. */
const HOSTLESS = /^(\w+:\/\/)(?:([^/?#:]*)(?::([^/?#]*))?@)?(?::(\d*))?(?=[/?]|$)/;

/** Reads the URL of a database. No message repeats it, since it may hold a password. */
export function parseUrl(text: string): URL {
  const [start, scheme, user, password, port] = HOSTLESS.exec(text) ?? ['', ''];
  const rest = scheme + text.slice(start.length);
  const url = URL.canParse(rest) ? new URL(rest) : undefined;
  // An @ after the host is the sign of a password that was cut at a / ? or #, and would be shown.
  if (!url || /@/.test(url.pathname + url.hash) || /^[^=]*@/.test(url.search)) {
    throw new MergeError(
      'usage',
      'the URL of --to is malformed; percent-encode any / ? # or @ in its password',
    );
  }
  // A + stands for a space only in web forms.
  url.search = url.search.replaceAll('+', '%2B');
  for (const [name, value] of Object.entries({ user, password, port })) {
    if (value && !url.searchParams.has(name)) url.searchParams.set(name, decode(value));
  }
  return url;
}
