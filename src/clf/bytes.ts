export const NUL = 0x00;
export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const ASTERISK = 0x2a;
export const COMMA = 0x2c;
export const DASH = 0x2d;
export const DOT = 0x2e;
export const SLASH = 0x2f;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;

// The bundler inlines only the constants that stand before all other code.
const EVERY_BYTE = 0x01010101;
const TOP_BITS = 0x80808080;
/** Up to this length a loop copies faster than a call into the runtime. */
const SHORT_COPY = 64;
/** Bytes after a block's end, so that a word can be read at any position in it. */
const SPARE = 3;

/** One stretch of memory, seen in the three ways that the hot loops need. */
export interface Block {
  readonly memory: ArrayBufferLike;
  readonly bytes: Buffer;
  readonly words: DataView;
}

export function allocateBlock(size: number): Block {
  return blockOver(Buffer.allocUnsafeSlow(size + SPARE).buffer);
}

/** The block that some block's memory belongs to. */
export function blockOver(memory: ArrayBufferLike): Block {
  return {
    memory,
    bytes: Buffer.from(memory, 0, memory.byteLength - SPARE),
    words: new DataView(memory),
  };
}

export function blockOf(latin1: string): Block {
  const block = allocateBlock(latin1.length);
  block.bytes.write(latin1, 'latin1');
  return block;
}

/**
 * Copies `from[start, end)` to `to[at]`, and returns where the copy ends. Within one block the
 * ranges may overlap if `at` lies four bytes or more before `start`.
 */
export function copyBytes(from: Block, start: number, end: number, to: Block, at: number): number {
  const length = end - start;
  if (length > SHORT_COPY) {
    // Either is twice as fast as Buffer.copy, which checks its arguments and then does the same.
    if (from === to) to.bytes.copyWithin(at, start, end);
    else to.bytes.set(new Uint8Array(from.memory, start, length), at);
  } else if (length >= 4) {
    const source = from.words;
    const target = to.words;
    const lastWord = length - 4;
    for (let i = 0; i < lastWord; i += 4) {
      target.setInt32(at + i, source.getInt32(start + i, true), true);
    }
    target.setInt32(at + lastWord, source.getInt32(start + lastWord, true), true);
  } else {
    for (let i = 0; i < length; i++) to.bytes[at + i] = from.bytes[start + i];
  }
  return at + length;
}

/** A table by byte value: 1 for the bytes that match `pattern`. */
export function byteClass(pattern: RegExp): Uint8Array {
  const table = new Uint8Array(256);
  for (let byte = 0; byte < 256; byte++) table[byte] = +pattern.test(String.fromCharCode(byte));
  return table;
}

/** The first position from `at` whose byte is outside the class. The class must exclude LF. */
export function skipClass(bytes: Uint8Array, at: number, members: Uint8Array): number {
  let position = at;
  while (members[bytes[position]] === 1) position++;
  return position;
}

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 <= 9;
}

export function writeTwoDigits(bytes: Uint8Array, at: number, value: number): void {
  const tens = (value / 10) | 0;
  bytes[at] = ZERO + tens;
  bytes[at + 1] = ZERO + value - 10 * tens;
}

/** The first position in `[start, end)` that holds the ASCII byte `a` or `b`, or else `end`. */
export function findEither(block: Block, start: number, end: number, a: number, b: number): number {
  const { words } = block;
  // Four bytes at a time: a byte that matches becomes zero, and so borrows when 1 is subtracted.
  for (let at = start; at < end; at += 4) {
    const word = words.getInt32(at, true);
    const notA = word ^ (a * EVERY_BYTE);
    const notB = word ^ (b * EVERY_BYTE);
    const found = (((notA - EVERY_BYTE) & ~notA) | ((notB - EVERY_BYTE) & ~notB)) & TOP_BITS;
    if (found !== 0) return Math.min(end, at + ((31 - Math.clz32(found & -found)) >> 3));
  }
  return end;
}

/** The position of the quote that closes the one at `open`, or `end` if there is none. */
export function closingQuote(block: Block, open: number, end: number): number {
  let at = findEither(block, open + 1, end, QUOTE, BACKSLASH);
  while (at < end && block.bytes[at] === BACKSLASH) {
    at = findEither(block, at + 2, end, QUOTE, BACKSLASH);
  }
  return at;
}

// Looked up once: V8 repeats the search of Buffer's huge prototype at every call.
const indexOf: (this: Buffer, byte: number, start: number) => number = Buffer.prototype.indexOf;
let newlines = new Int32Array(4096);

/**
 * The positions of the LFs in `[start, end)`, which must end with one; valid until the next call.
 * A loop of its own, because a call into the runtime spoils the compiled code around it.
 */
export function findNewlines(bytes: Buffer, start: number, end: number): Int32Array {
  let found = newlines;
  for (let line = 0, at = start; at < end; line++, at++) {
    at = indexOf.call(bytes, LF, at);
    if (line === found.length) {
      newlines = new Int32Array(2 * line);
      newlines.set(found);
      found = newlines;
    }
    found[line] = at;
  }
  return found;
}

/** Whether two ranges of `length` bytes hold the same. */
export function equalBytes(
  a: Block,
  aStart: number,
  b: Block,
  bStart: number,
  length: number,
): boolean {
  let i = 0;
  // Equal doubles have equal bytes, unless they are zeros. The rest is left to the slower loops.
  for (; i + 8 <= length; i += 8) {
    const eight = a.words.getFloat64(aStart + i, true);
    if (eight !== b.words.getFloat64(bStart + i, true) || eight === 0) break;
  }
  for (; i < length; i += 4) {
    const difference = a.words.getInt32(aStart + i, true) ^ b.words.getInt32(bStart + i, true);
    if (difference << (8 * Math.max(0, i + 4 - length)) !== 0) return false;
  }
  return true;
}

/** Differs from run to run, so that visitors cannot prepare requests that all collide. */
const HASH_SEED = (Math.random() * 2 ** 32) | 0;

/** A hash for tables in memory. */
export function hashBytes({ words }: Block, start: number, end: number): number {
  // Two lanes, since each multiplication has to wait for the one before it in its own.
  let even = HASH_SEED ^ (end - start);
  let odd = HASH_SEED;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    even = stir(even ^ words.getInt32(at, true));
    odd = stir(odd ^ words.getInt32(at + 4, true));
  }
  for (; at < end; at += 4) {
    even = stir(even ^ (words.getInt32(at, true) << (8 * Math.max(0, at + 4 - end))));
  }
  return stir(stir(even) ^ odd);
}

function stir(word: number): number {
  const product = Math.imul(word, 0x2c1b3c6d);
  return product ^ (product >>> 15);
}

/** The first position in `[start, end)` that holds `byte`, or else `end`. For long stretches. */
export function findByte(bytes: Buffer, byte: number, start: number, end: number): number {
  const at = indexOf.call(bytes, byte, start);
  return at < 0 || at > end ? end : at;
}

/**
 * Copies up to the first control byte, `a` or `b`, and returns its position, or else `end`.
 * It works like `findEither`, in whole words, so it writes up to four bytes too many.
 */
export function copyWhilePlain(
  from: Block,
  start: number,
  end: number,
  to: Block,
  at: number,
  a: number,
  b: number,
): number {
  const source = from.words;
  const target = to.words;
  const shift = at - start;
  for (let next = start; next < end; next += 4) {
    const word = source.getInt32(next, true);
    target.setInt32(next + shift, word, true);
    const borrows =
      (word - SPACE * EVERY_BYTE) |
      ((word ^ (a * EVERY_BYTE)) - EVERY_BYTE) |
      ((word ^ (b * EVERY_BYTE)) - EVERY_BYTE);
    const found = borrows & ~word & TOP_BITS;
    if (found !== 0) return Math.min(end, next + ((31 - Math.clz32(found & -found)) >> 3));
  }
  return end;
}
