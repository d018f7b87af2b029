import type { Block } from './block.js';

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

/** A hash for tables in memory. Threads that are to agree must share a seed. */
export function hashBytes({ words }: Block, start: number, end: number, seed = HASH_SEED): number {
  // Two lanes, since each multiplication has to wait for the one before it in its own.
  let even = seed ^ (end - start);
  let odd = seed;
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
