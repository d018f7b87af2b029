import {
  ASTERISK,
  type Block,
  byteClass,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  copyBytes,
  DASH,
  DOT,
  EVERY_BYTE,
  isDigit,
  OPEN_BRACKET,
  QUOTE,
  SLASH,
  SPACE,
  skipClass,
  TOP_BITS,
} from '../bytes/block.js';
import { findEither } from '../bytes/search.js';
import type { StampReader } from '../time/stamp-reader.js';
import type { LineEditor } from './line-editor.js';

const NAME = byteClass(/[-\w.*\x80-\xff]/);
const ADDRESS = byteClass(/[\da-fA-F.:]/);
const DIGIT = byteClass(/\d/);
const METHOD = byteClass(/[-\w]/);
const CAPITAL = byteClass(/[-A-Z_]/);
const SCHEME = byteClass(/[-+.a-zA-Z\d]/);

const SCHEME_PREFIX = 'http://';
const [HTTP, COLON_SLASHES] = [0, 4].map((at) => Buffer.from(`${SCHEME_PREFIX} `).readInt32LE(at));
/** The longest name in DNS, with a port. */
const MAX_HOST_LENGTH = 260;
const CONNECT = 'CONNECT ';

/**
 * Where the virtual host that starts a record ends, or -1 if the record starts with something
 * else. `bracket` is where its stamp opens. The shape is `host client[, client…] ident user [`.
 */
export function virtualHostEnd(block: Block, start: number, bracket: number): number {
  const { bytes } = block;
  const hostEnd = skipHost(block, start);
  const client = hostEnd + 1;
  if (bytes[hostEnd] !== SPACE || hostEnd - start > MAX_HOST_LENGTH) return -1;
  if (bytes[client] === SPACE || isLoneDash(bytes, client)) return -1;

  const firstClientEnd = fieldEnd(block, client, bracket);
  let ident = firstClientEnd + 1;
  while (bytes[ident - 2] === COMMA && ident < bracket) ident = fieldEnd(block, ident, bracket) + 1;

  // Without one of two signs, the fields could as well be a syslog prefix or a user with spaces.
  if (isLoneDash(bytes, ident)) return ident + 2 < bracket ? hostEnd : -1;
  const hasUser = fieldEnd(block, ident, bracket) + 1 < bracket;
  return hasUser && isAddress(bytes, client, firstClientEnd) ? hostEnd : -1;
}

function fieldEnd(block: Block, start: number, limit: number): number {
  return findEither(block, start, limit, SPACE, SPACE);
}

/** Skips a name or a bracketed address, with any port, or else a bare IPv6 address. */
function skipHost({ bytes, words }: Block, start: number): number {
  let at = skipClass(bytes, skipPlainName(words, start), NAME);
  if (at === start && bytes[at] === OPEN_BRACKET) {
    at = skipClass(bytes, at + 1, ADDRESS);
    if (at === start + 1 || bytes[at++] !== CLOSE_BRACKET) return start;
  }
  if (bytes[at] === COLON && isDigit(bytes[at + 1])) at = skipClass(bytes, at + 1, DIGIT);
  if (bytes[at] === SPACE) return at;
  const addressEnd = skipClass(bytes, start, ADDRESS);
  return isBareIpv6(bytes, start, addressEnd) ? addressEnd : start;
}

/** Skips lower-case letters, digits, dots and dashes, four at a time. The line's LF ends it at the latest. */
function skipPlainName(words: DataView, start: number): number {
  for (let at = start; ; at += 4) {
    const word = words.getInt32(at, true);
    const plain = within(word, 0x61, 0x7a) | within(word, 0x30, 0x39) | within(word, DASH, DOT);
    const other = ~plain & TOP_BITS;
    if (other !== 0) return at + ((31 - Math.clz32(other & -other)) >> 3);
  }
}

/** Sets the top bit of each byte that lies from `low` to `high`. The sums carry into it from there up. */
function within(word: number, low: number, high: number): number {
  const ascii = word & 0x7f7f7f7f;
  return (ascii + (0x80 - low) * EVERY_BYTE) & ~(ascii + (0x7f - high) * EVERY_BYTE) & ~word;
}

function isBareIpv6(bytes: Uint8Array, start: number, end: number): boolean {
  let colons = 0;
  for (let at = start; at < end; at++) {
    if (ADDRESS[bytes[at]] === 0) return false;
    if (bytes[at] === COLON) colons++;
  }
  return colons >= 2;
}

function isAddress(bytes: Buffer, start: number, end: number): boolean {
  return /^(?:\d+(?:\.\d+){3}|[\da-f]*:[\da-f]*:[\da-f:.]*),?$/i.test(
    bytes.toString('latin1', start, end),
  );
}

function isLoneDash(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === DASH && bytes[at + 1] === SPACE;
}

/** Moves each record's virtual host from the front of the line into its request's target. */
export class VirtualHostMover implements LineEditor {
  readonly maxGrowth = 'http://[]/'.length;

  edit(from: Block, start: number, end: number, stamp: StampReader, to: Block, at: number): number {
    const { bytes } = from;
    const hostEnd = virtualHostEnd(from, start, stamp.at - 1);
    if (hostEnd < 0) return copyBytes(from, start, end, to, at);

    const target = namesHost(bytes, start, hostEnd)
      ? relativeTarget(bytes, stamp.at + stamp.pattern.length + 1)
      : -1;
    if (target < 0) return copyBytes(from, hostEnd + 1, end, to, at);

    let out = copyBytes(from, hostEnd + 1, target, to, at);
    to.words.setInt32(out, HTTP, true);
    to.words.setInt32(out + 4, COLON_SLASHES, true);
    out = writeHost(from, start, hostEnd, to, out + SCHEME_PREFIX.length);
    if (bytes[target] !== SLASH) to.bytes[out++] = SLASH;
    return copyBytes(from, target, end, to, out);
  }
}

/** False for what servers log when they know no host: nothing or `-`, with or without a port. */
function namesHost(bytes: Uint8Array, start: number, end: number): boolean {
  const afterDash = bytes[start] === DASH ? start + 1 : start;
  if (afterDash === end) return false;
  return bytes[afterDash] !== COLON || isBareIpv6(bytes, start, end);
}

/** Where the target of the request after a stamp starts, or -1 if it cannot take a host. */
function relativeTarget(bytes: Buffer, afterStamp: number): number {
  if (bytes[afterStamp] !== SPACE || bytes[afterStamp + 1] !== QUOTE) return -1;
  const method = afterStamp + 2;
  const methodEnd = skipClass(bytes, method, METHOD);
  if (methodEnd === method || bytes[methodEnd] !== SPACE) return -1;

  const target = methodEnd + 1;
  const first = bytes[target];
  const isConnect =
    target - method === CONNECT.length && bytes.toString('latin1', method, target) === CONNECT;
  if (isConnect) return -1;
  if (first === SLASH) return target;
  // With no slash to go by, only a method in capitals tells a request from two words of junk.
  if (first <= SPACE || first === QUOTE || skipClass(bytes, method, CAPITAL) < methodEnd) return -1;
  if (first === ASTERISK && (bytes[target + 1] === SPACE || bytes[target + 1] === QUOTE)) return -1;
  const schemeEnd = skipClass(bytes, target, SCHEME);
  const isAbsolute =
    bytes[schemeEnd] === COLON && bytes[schemeEnd + 1] === SLASH && bytes[schemeEnd + 2] === SLASH;
  return isAbsolute ? -1 : target;
}

function writeHost(from: Block, start: number, end: number, to: Block, at: number): number {
  const needsBrackets = isBareIpv6(from.bytes, start, end);
  let out = at;
  if (needsBrackets) to.bytes[out++] = OPEN_BRACKET;
  // Whole words: the line goes on after the host, and what spills over is written over.
  for (let i = 0; i < end - start; i += 4) {
    to.words.setInt32(out + i, lowerCase(from.words.getInt32(start + i, true)), true);
  }
  out += end - start;
  if (needsBrackets) to.bytes[out++] = CLOSE_BRACKET;
  return out;
}

/** Lowers four bytes at once. */
function lowerCase(word: number): number {
  return word | ((within(word, 0x41, 0x5a) & TOP_BITS) >>> 2);
}
