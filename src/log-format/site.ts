import { type Block, QUESTION_MARK, SLASH } from '../bytes/block.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import { findEither } from '../bytes/search.js';
import { NO_ESCAPES } from './escapes.js';
import { Field, type Fields } from './fields.js';
import { portStart } from './hosts.js';
import type { Values } from './line.js';
import { authorityStart } from './request.js';
import { variable } from './variables.js';

const SERVER_PORT = variable('server_port');

const isCapital = (byte: number) => byte >= 0x41 && byte <= 0x5a;

/** Sets `serverName` to the record's host, in lower case and without its port. */
export function tidySite(text: ByteWriter, fields: Fields, values: Values): void {
  const source = fields.has(Field.vhost) ? Field.vhost : Field.serverName;
  const { bytes } = text.block;
  const start = fields.starts[source];
  const end = fields.ends[source];
  const colon = portStart(bytes, start, end);
  if (colon < end && source === Field.vhost) values.add(SERVER_PORT, colon + 1, end, NO_ESCAPES);
  fields.set(Field.serverName, start, colon);
  let capital = start;
  while (capital < colon && !isCapital(bytes[capital])) capital++;
  if (capital === colon) return;
  fields.set(Field.serverName, text.length, text.length + colon - start);
  for (let at = start; at < colon; at++)
    text.addByte(isCapital(bytes[at]) ? bytes[at] | 0x20 : bytes[at]);
}

/** Sets `serverName` from a whole URL, or from the `host:port` of a CONNECT. False if there is neither. */
export function findSiteInUrl(block: Block, fields: Fields): boolean {
  if (!fields.has(Field.method)) return false;
  const target = fields.starts[Field.resource];
  const end = fields.ends[Field.resource];
  const start = authorityStart(block.bytes, target);
  const isTunnel =
    start < 0 && block.bytes[target] !== SLASH && portStart(block.bytes, target, end) < end;
  if (isTunnel) fields.set(Field.serverName, target, end);
  else if (start >= 0)
    fields.set(Field.serverName, start, findEither(block, start, end, SLASH, QUESTION_MARK));
  return isTunnel || start >= 0;
}
