import { setImmediate as nextTurn } from 'node:timers/promises';
import { allocateBlock, type Block, LF } from '../bytes/block.js';
import { findByte } from '../bytes/search.js';
import type { Input } from '../input/input.js';
import type { LineReader } from '../log-format/line-reader.js';
import type { Recogniser } from '../log-format/recogniser.js';
import { KiB, MiB } from '../units.js';
import { Reader } from './reader.js';

const FIRST_BLOCK = 4 * KiB;
const BLOCK = 16 * KiB;

/** An input, with what tells its format. */
export interface Peekable {
  readonly input: Input;
  readonly recogniser: Recogniser;
}

/** Thousands of peeks, each with memory of its own, would keep the collector busy. */
let spare: Block | undefined;

/** Looks at an input from some byte on, without using it up. */
export async function peekAt<T>(
  { input, recogniser }: Peekable,
  times: LineReader,
  look: (reader: Reader) => Promise<T>,
  from = 0,
): Promise<T> {
  const reader = new Reader(0, input.peek(from), times, recogniser, -Infinity, { bytes: from });
  const block = spare ?? allocateBlock(32 * BLOCK);
  [reader.lines.block, spare] = [block, undefined];
  return look(reader).finally(() => {
    reader.lines.stop();
    spare = block;
  });
}

/** Takes `skipped` lines. Then reads the time of each line, and takes it, until one `isFound`. False if none is. */
export async function readUntil(
  reader: Reader,
  isFound: (isRecord: boolean) => boolean,
  skipped = 0,
): Promise<boolean> {
  const { lines } = reader;
  for (let read = 0, taken = 0; ; ) {
    for (let { block, start, end } = lines; start < end; start = lines.start) {
      const newline = findByte(block.bytes, LF, start, end);
      if (taken++ >= skipped && isFound(reader.readTime(start, newline))) return true;
      lines.take(newline + 1);
    }
    if (lines.state !== 'reading') return false;
    const isLongWayIn = read > MiB;
    read += await reader.advance(isLongWayIn ? MiB : read === 0 ? FIRST_BLOCK : BLOCK);
    // Gigabytes of NULs must not keep signals and timers waiting.
    if (isLongWayIn) await nextTurn();
  }
}
