import {
  ASTERISK,
  BACKSLASH,
  type Block,
  CLOSE_BRACKET,
  copyBytes,
  DASH,
  LF,
  OPEN_BRACKET,
  QUOTE,
  SLASH,
  SPACE,
  skipClass,
  TOP_BITS,
} from '../../bytes/block.js';
import { findNear } from '../../bytes/search.js';
import { UTC } from '../../time/zone.js';
import { Field } from '../fields.js';
import type { Format } from '../format.js';
import { COMMON, type Formats } from '../formats.js';
import { isBareIpv6, isSiteName, namesHost, virtualHostEnd, within } from '../hosts.js';
import { Depth } from '../line.js';
import { LineReader } from '../line-reader.js';
import { authorityStart, CAPITAL, TOKEN } from '../request.js';
import { innerStart } from '../wrappers/unwrapper.js';
import type { LineEditor, Subject } from './line-editor.js';

const SCHEME_PREFIX = 'http://';
const [HTTP, COLON_SLASHES] = [0, 4].map((at) => Buffer.from(`${SCHEME_PREFIX} `).readInt32LE(at));
const CONNECT = 'CONNECT ';
/** The scheme, brackets and a slash, and the word that writing the host spills. */
const GROWTH = 'http://[]/'.length + 4;

/** Moves each record's virtual host into its request's target. */
export class VirtualHostMover implements LineEditor {
  /** Of the record in hand: its host, and where its target is, or -1. */
  private host = 0;
  private hostEnd = 0;
  private target = -1;
  /** Whether the host starts the server's line, and so is taken away. */
  private isInFront = false;
  private readonly reader: LineReader;

  constructor(private readonly formats: Formats) {
    this.reader = new LineReader(formats, UTC, Depth.fields);
  }

  roomFor(size: number, records: number, { site }: Subject): number {
    // A host that is not in front is copied rather than moved, so a line can double.
    return 2 * size + records * (GROWTH + (site ? site.end - site.start : 0));
  }

  edit(from: Block, start: number, end: number, subject: Subject, to: Block, at: number): number {
    const { stamp, site } = subject;
    const hostPlace =
      subject.format === COMMON ? 'front' : this.hostPlaceOf(from, start, end, subject.format);
    this.host = this.hostEnd = start;
    this.target = -1;
    this.isInFront = false;
    if (hostPlace === 'front' && stamp.at >= 0) this.findInFront(from, start, end, subject);
    else if (hostPlace === 'field') this.findInFields(from);

    const { host, hostEnd, target } = this;
    const hasHost = namesHost(from.bytes, host, hostEnd);
    const rest = this.isInFront ? hostEnd + 1 : start;
    const front = this.isInFront && host > start ? copyBytes(from, start, host, to, at) : at;
    const stampAt = stamp.at;
    if (stampAt >= 0) stamp.at += front - rest;
    if (target < 0 || !(hasHost || site)) return copyBytes(from, rest, end, to, front);

    let out = copyBytes(from, rest, target, to, front);
    const targetAt = out;
    to.words.setInt32(out, HTTP, true);
    to.words.setInt32(out + 4, COLON_SLASHES, true);
    out += SCHEME_PREFIX.length;
    out =
      hasHost || !site
        ? writeHost(from, host, hostEnd, to, out)
        : writeHost(site.block, site.start, site.end, to, out);
    if (from.bytes[target] !== SLASH) to.bytes[out++] = SLASH;
    if (stampAt > target) stamp.at += out - targetAt;
    return copyBytes(from, target, end, to, out);
  }

  /** Finding a host in a field takes a full reading, which may show that the line has another format. */
  private hostPlaceOf(
    block: Block,
    start: number,
    end: number,
    format: number,
  ): Format['hostPlace'] {
    const { formats, reader } = this;
    const { hostPlace } = formats.get(format);
    if (hostPlace !== 'field') return hostPlace;
    const isRead = reader.read(block, start, end - 1, format) && !reader.inner.isCopy;
    return isRead ? formats.get(reader.format).hostPlace : undefined;
  }

  private findInFront(block: Block, start: number, end: number, { stamp, site }: Subject): void {
    const bracket = stamp.at - 1;
    let host = start;
    let hostEnd = virtualHostEnd(block, start, bracket);
    if (hostEnd < 0) host = innerStart(block, start, bracket);
    if (host > start) hostEnd = virtualHostEnd(block, host, bracket);
    if (hostEnd < 0 && !site) return;

    this.target = targetAfterStamp(block.bytes, bracket + stamp.pattern.length + 2);
    // A container's log may have the request in a later part, and the host must not get lost.
    if (this.target < 0 && findNear(block, bracket, end, LF) < end - 1) return;
    this.isInFront = hostEnd >= 0;
    if (!this.isInFront) {
      host = findNear(block, host, bracket, SPACE) + 1;
      hostEnd = findNear(block, host, bracket, SPACE);
      if (!isSiteName(block.bytes, host, hostEnd)) return;
    }
    this.host = host;
    this.hostEnd = hostEnd;
  }

  private findInFields(block: Block): void {
    const { reader } = this;
    const { bytes } = block;
    const { values, fields } = reader.line;
    const site = values.indexOf(Field.vhost);
    const path = values.indexOf(Field.resource);
    const resource = fields.has(Field.resource)
      ? fields.starts[Field.resource]
      : values.starts[path];
    const request = fields.has(Field.request)
      ? fields.starts[Field.request]
      : values.starts[values.indexOf(Field.request)];
    if (request !== undefined) this.target = relativeTarget(bytes, request);
    else if (bytes[resource] === SLASH) this.target = resource;
    if (site < 0) return;
    this.host = values.starts[site];
    this.hostEnd = values.ends[site];
    const hasRequest = request !== undefined || this.target >= 0;
    this.isInFront =
      hasRequest && this.host === reader.inner.start && bytes[this.hostEnd] === SPACE;
    // What a visitor has sent as the host must not break the request apart.
    if (findNear(block, this.host, this.hostEnd, SPACE) < this.hostEnd) {
      this.target = -1;
      this.isInFront = false;
    }
  }
}

function targetAfterStamp(bytes: Buffer, afterStamp: number): number {
  let open = afterStamp + 1;
  // In Docker's JSON, the quote is escaped.
  while (bytes[open] === SPACE || bytes[open] === BACKSLASH) open++;
  return bytes[afterStamp] === SPACE && bytes[open] === QUOTE
    ? relativeTarget(bytes, open + 1)
    : -1;
}

/** Where the target of a request starts, or -1 if it cannot take a host. */
function relativeTarget(bytes: Buffer, method: number): number {
  const methodEnd = skipClass(bytes, method, TOKEN);
  if (methodEnd === method || bytes[methodEnd] !== SPACE) return -1;

  const target = methodEnd + 1;
  const first = bytes[target];
  const isConnect =
    target - method === CONNECT.length && bytes.toString('latin1', method, target) === CONNECT;
  if (isConnect) return -1;
  if (first === SLASH) return target;
  // With no slash to go by, only a method in capitals tells a request from two words of junk.
  if (first <= SPACE || first === QUOTE || skipClass(bytes, method, CAPITAL) < methodEnd) return -1;
  const isLoneSign =
    (first === ASTERISK || first === DASH) &&
    (bytes[target + 1] === SPACE || bytes[target + 1] === QUOTE);
  return isLoneSign || authorityStart(bytes, target) >= 0 ? -1 : target;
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
