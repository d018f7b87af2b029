import {
  type Block,
  CLOSE_BRACKET,
  CLOSE_PARENTHESIS,
  COMMA,
  DASH,
  OPEN_BRACKET,
  OPEN_PARENTHESIS,
  QUOTE,
  SPACE,
} from '../../bytes/block.js';
import { closingQuote, findEither, findNear } from '../../bytes/search.js';
import { Field, type Fields } from '../fields.js';
import { isAddress, isLoneDash, isSiteName, virtualHostEnd } from '../hosts.js';
import { Depth, type Line } from '../line.js';
import { listEnd } from './step.js';

/** What is left of a torn line, or of fields that we do not know, when read as a user's name. */
const NOT_A_USER = /(?:^| )- | -$|\[\d+[/-]|(?:^|[^\\])"/;
const MAX_USER_LENGTH = 8192;

/** Reads the fields in `[start, end)`, before the stamp. False if they make no sense. */
export function readIdentity(line: Line, start: number, end: number): boolean {
  const { block, fields } = line;
  if (readThreeWords(block, start, end, fields)) {
    if (line.depth === Depth.everything) noteSiteInIdent(block, fields);
    return true;
  }
  const hostEnd = virtualHostEnd(block, start, end + 1);
  if (hostEnd < 0) return readUnusual(block, start, end, fields);
  fields.set(Field.vhost, start, hostEnd);
  return (
    readThreeWords(block, hostEnd + 1, end, fields) || readUnusual(block, hostEnd + 1, end, fields)
  );
}

/** The same where X-Forwarded-For comes first. Visitors fill that as they like, so the peer is the last address. */
export function readForwardedIdentity(line: Line, start: number, end: number): boolean {
  const { block, fields } = line;
  const { bytes } = block;
  let client = -1;
  for (let at = start, next = at; at < end; at = next + 1) {
    next = findNear(block, at, end, SPACE);
    if (at > start && isLoneDash(bytes, next + 1) && isAddress(bytes, at, next)) client = at;
  }
  if (client < 0) return readIdentity(line, start, end);
  fields.set(Field.forwardedFor, start, client - 1);
  return readThreeWords(block, client, end, fields) || readUnusual(block, client, end, fields);
}

function readThreeWords(block: Block, start: number, end: number, fields: Fields): boolean {
  const { bytes } = block;
  // No client starts with a dash, but a record that has run on from a torn one may.
  if (bytes[start] === DASH && bytes[start + 1] !== SPACE) return false;
  const clientEnd = findEither(block, start, end, SPACE, QUOTE);
  const identEnd = isLoneDash(bytes, clientEnd + 1)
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

/** Hardly anyone runs identd, so some formats have the site in its place. */
function noteSiteInIdent({ bytes }: Block, fields: Fields): void {
  const start = fields.starts[Field.ident];
  const end = fields.ends[Field.ident];
  if (isSiteName(bytes, start, end)) fields.set(Field.serverName, start, end);
}

function readUnusual(block: Block, start: number, end: number, fields: Fields): boolean {
  const { bytes } = block;
  const clientsEnd = readClients(block, start, end, fields);
  if (clientsEnd < 0) return false;
  const ident = skipAside(block, clientsEnd + 1, end, fields);
  const identEnd = findEither(block, ident, end, SPACE, QUOTE);
  const user = identEnd + 1;
  if (identEnd === ident || user >= end || bytes[identEnd] !== SPACE) return false;
  fields.set(Field.ident, ident, identEnd);
  const isEmpty = isEmptyUser(bytes, user, end);
  fields.set(Field.user, user, isEmpty ? user : end);
  if (isEmpty || findEither(block, user, end, SPACE, QUOTE) === end) return true;
  return end - user <= MAX_USER_LENGTH && !NOT_A_USER.test(bytes.toString('latin1', user, end));
}

/** Apache logs it as `""`. */
export function isEmptyUser(bytes: Uint8Array, start: number, end: number): boolean {
  return end - start === 2 && bytes[start] === QUOTE && bytes[start + 1] === QUOTE;
}

/** One client, or those of X-Forwarded-For: quoted or with commas, and maybe the peer after them. */
function readClients(block: Block, start: number, end: number, fields: Fields): number {
  const { bytes } = block;
  const quotes = Number(bytes[start] === QUOTE);
  const stop = quotes
    ? closingQuote(block, start, end) + 1
    : listEnd(block, findEither(block, start, end, SPACE, QUOTE), end, SPACE, QUOTE);
  const isTorn = bytes[start] === DASH && stop > start + 1;
  if (stop === start || stop >= end || bytes[stop] !== SPACE || isTorn) return -1;
  fields.set(Field.client, start, stop);
  if (!quotes && findNear(block, start, stop, COMMA) === stop) return stop;

  fields.set(Field.forwardedFor, start + quotes, stop - quotes);
  const peerEnd = findNear(block, stop + 1, end, SPACE);
  if (!isAddress(bytes, stop + 1, peerEnd)) return stop;
  fields.set(Field.client, stop + 1, peerEnd);
  return peerEnd;
}

/** Some have X-Forwarded-For in parentheses, and old ingress-nginx repeats the client in brackets. */
function skipAside(block: Block, at: number, end: number, fields: Fields): number {
  const { bytes } = block;
  if (bytes[at] === OPEN_PARENTHESIS) {
    const close = findNear(block, at, end, CLOSE_PARENTHESIS);
    if (close === end || bytes[close + 1] !== SPACE) return at;
    fields.set(Field.forwardedFor, at + 1, close);
    return close + 2;
  }
  if (!isLoneDash(bytes, at) || bytes[at + 2] !== OPEN_BRACKET) return at;
  const close = findNear(block, at, end, CLOSE_BRACKET);
  return bytes[close + 1] === SPACE && isLoneDash(bytes, close + 2) ? close + 2 : at;
}
