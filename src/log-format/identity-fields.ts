import { type Block, COMMA, DASH, QUOTE, SPACE } from '../bytes/block.js';
import { findEither } from '../bytes/search.js';
import { Field, type Fields } from './fields.js';
import { virtualHostEnd } from './virtual-host.js';

/** `Mar 10 10:00:05 web1 httpd[42]: `, also with an ISO time. */
export const SYSLOG_PREFIX = String.raw`(?:<\d+>)?(?:[A-Z][a-z]{2} +\d+ [\d:.]+|\d{4}-\d\d-\d\dT\S+) (?:\S+ )?\S+: `;
const STARTS_WITH_SYSLOG = new RegExp(`^${SYSLOG_PREFIX}`);

/** One client, or those of X-Forwarded-For: quoted or with commas, and maybe the proxy after them. */
const CLIENTS = String.raw`(?:"[^"]*"|(?:[^ ",]+, )+[^ "]+)(?: [\da-fA-F.:]{3,})?|[^- "][^ "]*(?<!,)|-`;
/** Old ingress-nginx repeats the client in brackets. */
const INGRESS = String.raw`(?:- \[[^\]]*\] (?=- ))?`;
const IDENTITY = new RegExp(`^(${CLIENTS}) ${INGRESS}([^ "]+) (.+)$`, 'ds');
/** What is left of a torn line, or of fields that we do not know, when read as a user's name. */
const NOT_A_USER = /(?:^| )- | -$|\[\d+[/-]|(?:^|[^\\])"/;
const MAX_LENGTH = 8192;

/** Reads the fields before the stamp, whose bracket is at `bracket`. False if they make no sense. */
export function readIdentity(
  block: Block,
  start: number,
  bracket: number,
  fields: Fields,
): boolean {
  const end = bracket - 1;
  if (end <= start || block.bytes[end] !== SPACE) return false;
  if (readThreeWords(block, start, end, fields)) return true;
  const afterHost = readVirtualHost(block, start, bracket, fields);
  if (afterHost > start && readThreeWords(block, afterHost, end, fields)) return true;
  return end - start <= MAX_LENGTH && readUnusual(block, start, bracket, fields);
}

function readThreeWords(block: Block, start: number, end: number, fields: Fields): boolean {
  const { bytes } = block;
  // No client starts with a dash, but a record that has run on from a torn one may.
  if (bytes[start] === DASH && bytes[start + 1] !== SPACE) return false;
  const clientEnd = findEither(block, start, end, SPACE, QUOTE);
  const identEnd =
    bytes[clientEnd + 1] === DASH && bytes[clientEnd + 2] === SPACE
      ? clientEnd + 2
      : findEither(block, clientEnd + 1, end, SPACE, QUOTE);
  const areWords = clientEnd > start && identEnd > clientEnd + 1 && identEnd + 1 < end;
  if (!areWords || bytes[clientEnd] !== SPACE || bytes[identEnd] !== SPACE) return false;
  if (bytes[clientEnd - 1] === COMMA || findEither(block, identEnd + 1, end, SPACE, QUOTE) < end)
    return false;
  fields.set(Field.client, start, clientEnd);
  fields.set(Field.ident, clientEnd + 1, identEnd);
  fields.set(Field.user, identEnd + 1, end);
  return true;
}

/** Returns where the client starts. */
function readVirtualHost(block: Block, start: number, bracket: number, fields: Fields): number {
  const hostEnd = virtualHostEnd(block, start, bracket);
  if (hostEnd < 0) return start;
  fields.set(Field.vhost, start, hostEnd);
  return hostEnd + 1;
}

function readUnusual(block: Block, lineStart: number, bracket: number, fields: Fields): boolean {
  const text = block.bytes.toString('latin1', lineStart, bracket - 1);
  const afterSyslog = lineStart + (STARTS_WITH_SYSLOG.exec(text)?.[0].length ?? 0);
  const start = readVirtualHost(block, afterSyslog, bracket, fields);
  if (readThreeWords(block, start, bracket - 1, fields)) return true;

  const match = IDENTITY.exec(text.slice(start - lineStart));
  if (!match?.indices) return false;
  const isEmptyUser = match[3] === '""';
  if (!isEmptyUser && NOT_A_USER.test(match[3])) return false;
  const [, client, ident, user] = match.indices as [number, number][];
  fields.set(Field.client, start + client[0], start + client[1]);
  fields.set(Field.ident, start + ident[0], start + ident[1]);
  fields.set(Field.user, start + user[0], start + user[isEmptyUser ? 0 : 1]);
  return true;
}
