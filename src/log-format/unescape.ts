import { isUtf8 } from 'node:buffer';
import { BACKSLASH, NUL, SPACE } from '../bytes/block.js';
import type { ByteWriter } from '../bytes/byte-writer.js';

const PERCENT = 0x25;
const PLUS = 0x2b;
const LETTER_X = 0x78;

const HEX_VALUES = Int8Array.from({ length: 256 }, (_, byte) => {
  const value = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(value) ? -1 : value;
});

/** By the byte after a backslash: what Apache means by it, or 0. */
const SHORT_ESCAPES = new Uint8Array(256);
for (const [letter, meaning] of ['""', '\\\\', 'b\b', 'n\n', 'r\r', 't\t', 'v\v']) {
  SHORT_ESCAPES[letter.charCodeAt(0)] = meaning.charCodeAt(0);
}

export interface Decoding {
  /** Whether `%41` and `+` are undone too, as in a query. */
  readonly isQuery: boolean;
  /** Whether NUL is spelled out, for stores that refuse it. */
  readonly spellsNul: boolean;
}

/**
 * Appends `text[start, end)` to `text` again, with the server's escapes undone, as valid UTF-8:
 * a byte that is not is spelled `\xhh`.
 */
export function appendDecoded(
  text: ByteWriter,
  start: number,
  end: number,
  { isQuery, spellsNul }: Decoding,
): void {
  const { bytes } = text.reserve(end - start);
  let out = text.length;
  let allBits = 0;
  let hasNul = false;
  for (let at = start; at < end; at++) {
    let byte = bytes[at];
    if (byte === BACKSLASH && at + 1 < end) {
      if (bytes[at + 1] === LETTER_X && hexByte(bytes, at + 2, end) >= 0) {
        byte = hexByte(bytes, at + 2, end);
        at += 3;
      } else if (SHORT_ESCAPES[bytes[at + 1]] !== 0) {
        byte = SHORT_ESCAPES[bytes[++at]];
      }
    } else if (isQuery && byte === PERCENT && hexByte(bytes, at + 1, end) >= 0) {
      byte = hexByte(bytes, at + 1, end);
      at += 2;
    } else if (isQuery && byte === PLUS) {
      byte = SPACE;
    }
    allBits |= byte;
    hasNul ||= byte === NUL;
    bytes[out++] = byte;
  }
  const isFit =
    !(hasNul && spellsNul) && (allBits < 0x80 || isUtf8(bytes.subarray(text.length, out)));
  if (isFit) text.length = out;
  else appendSpelledOut(text, Buffer.from(bytes.subarray(text.length, out)), spellsNul);
}

/** The byte that two hexadecimal digits stand for, or a negative number. */
function hexByte(bytes: Uint8Array, at: number, end: number): number {
  return at + 2 > end ? -1 : (HEX_VALUES[bytes[at]] << 4) | HEX_VALUES[bytes[at + 1]];
}

const HEX_DIGITS = Buffer.from('0123456789abcdef');

function appendSpelledOut(text: ByteWriter, raw: Buffer, spellsNul: boolean): void {
  const { bytes } = text.reserve(4 * raw.length);
  for (let at = 0; at < raw.length; ) {
    const length = spellsNul && raw[at] === NUL ? 0 : characterLength(raw, at);
    for (let i = 0; i < length; i++) bytes[text.length++] = raw[at++];
    if (length > 0) continue;
    bytes[text.length++] = BACKSLASH;
    bytes[text.length++] = LETTER_X;
    bytes[text.length++] = HEX_DIGITS[raw[at] >> 4];
    bytes[text.length++] = HEX_DIGITS[raw[at++] & 15];
  }
}

/** The length of the UTF-8 character at `at`, or 0 if there is none. */
function characterLength(bytes: Buffer, at: number): number {
  if (bytes[at] < 0x80) return 1;
  const length = Math.clz32(~(bytes[at] << 24));
  const isPlausible = length >= 2 && length <= 4 && bytes[at + 1] >> 6 === 2;
  return isPlausible && isUtf8(bytes.subarray(at, at + length)) ? length : 0;
}
