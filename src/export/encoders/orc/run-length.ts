import type { ByteWriter } from '../../../bytes/byte-writer.js';

const MAX_RUN = 512;
const MAX_SHORT_REPEAT = 10;
/** Shorter repeats save less than the headers of the runs that they would split. */
const MIN_REPEAT = 8;
const PROBE_STEP = 4;
const SHORT_REPEAT = 0x00;
const DIRECT = 0x40;
const DELTA = 0xc0;
/** The header's code for a width of 1 to 8 bytes. */
const BYTE_WIDTH_CODES = [0, 7, 15, 23, 27, 28, 29, 30, 31];

/** Maps signed to unsigned so that small magnitudes stay small. Exact below 2^52. */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

/** Integer run-length encoding, version 2, of unsigned `values[from, to)`. Ends on a run's end. */
export function writeIntegers(
  out: ByteWriter,
  values: Float64Array,
  from: number,
  to: number,
): void {
  let literalsFrom = from;
  // Every long repeat spans two values this far apart, so most values need no look at all.
  for (let probe = from; probe + PROBE_STEP < to; probe += PROBE_STEP) {
    const value = values[probe];
    if (values[probe + PROBE_STEP] !== value) continue;
    let start = probe;
    while (start > literalsFrom && values[start - 1] === value) start--;
    const limit = Math.min(to, start + MAX_RUN);
    let end = probe + 1;
    while (end < limit && values[end] === value) end++;
    if (end - start < MIN_REPEAT) continue;
    writeLiterals(out, values, literalsFrom, start);
    writeRepeat(out, value, end - start);
    literalsFrom = end;
    probe = end - PROBE_STEP;
  }
  writeLiterals(out, values, literalsFrom, to);
}

/** The same for signed integers of any size, at eight bytes each. */
export function writeWideIntegers(out: ByteWriter, values: readonly bigint[]): void {
  for (let from = 0; from < values.length; from += MAX_RUN) {
    const run = values.slice(from, from + MAX_RUN);
    writeHeader(out, DIRECT, BYTE_WIDTH_CODES[8], run.length);
    for (const value of run) {
      out.reserve(8).words.setBigInt64(out.length, (value << 1n) ^ (value >> 63n));
      out.length += 8;
    }
  }
}

function writeRepeat(out: ByteWriter, value: number, count: number): void {
  if (count <= MAX_SHORT_REPEAT) {
    const width = byteWidth(value);
    out.addByte(SHORT_REPEAT | ((width - 1) << 3) | (count - 3));
    writeBigEndian(out.reserve(width).bytes, out.length, value, width);
    out.length += width;
    return;
  }
  writeHeader(out, DELTA, 0, count);
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) out.addByte(0x80 | (rest & 0x7f));
  out.addByte(rest);
  // The step between values.
  out.addByte(0);
}

function writeLiterals(out: ByteWriter, values: Float64Array, start: number, end: number): void {
  for (let from = start; from < end; from += MAX_RUN) {
    const to = Math.min(end, from + MAX_RUN);
    let largest = 0;
    for (let i = from; i < to; i++) if (values[i] > largest) largest = values[i];
    if (largest < 16) {
      writePacked(out, values, from, to, largest < 2 ? 1 : largest < 4 ? 2 : 4);
      continue;
    }
    // Whole bytes, which a compressor models far better than tighter packing.
    const width = byteWidth(largest);
    writeHeader(out, DIRECT, BYTE_WIDTH_CODES[width], to - from);
    const { bytes, words } = out.reserve(width * (to - from) + 4);
    let at = out.length;
    for (let i = from; i < to; i++, at += width) {
      if (width <= 4) words.setInt32(at, values[i] << (32 - 8 * width));
      else writeBigEndian(bytes, at, values[i], width);
    }
    out.length = at;
  }
}

function writePacked(
  out: ByteWriter,
  values: Float64Array,
  from: number,
  to: number,
  bits: number,
): void {
  writeHeader(out, DIRECT, bits - 1, to - from);
  for (let i = from; i < to; ) {
    let byte = 0;
    for (let shift = 8 - bits; shift >= 0 && i < to; shift -= bits) byte |= values[i++] << shift;
    out.addByte(byte);
  }
}

function writeHeader(out: ByteWriter, kind: number, widthCode: number, count: number): void {
  out.addByte(kind | (widthCode << 1) | ((count - 1) >> 8));
  out.addByte((count - 1) & 0xff);
}

function byteWidth(value: number): number {
  let width = 1;
  for (let limit = 256; limit <= value; limit *= 256) width++;
  return width;
}

function writeBigEndian(bytes: Uint8Array, at: number, value: number, width: number): void {
  let part = value | 0;
  for (let i = 1; i <= width; i++) {
    if (i === 5) part = (value / 2 ** 32) | 0;
    bytes[at + width - i] = part;
    part >>= 8;
  }
}

const MAX_BYTE_REPEAT = 130;
const MAX_BYTE_LITERALS = 128;

/** Byte run-length encoding of `values[from, to)`. */
export function writeBytes(out: ByteWriter, values: Uint8Array, from: number, to: number): void {
  const startsRepeat = (at: number) =>
    at + 2 < to && values[at] === values[at + 1] && values[at] === values[at + 2];
  for (let at = from; at < to; ) {
    let end = at + 1;
    if (startsRepeat(at)) {
      while (end < to && end - at < MAX_BYTE_REPEAT && values[end] === values[at]) end++;
      out.addByte(end - at - 3);
      out.addByte(values[at]);
    } else {
      while (end < to && end - at < MAX_BYTE_LITERALS && !startsRepeat(end)) end++;
      out.addByte(at - end);
      out.addBytes(values.subarray(at, end));
    }
    at = end;
  }
}
