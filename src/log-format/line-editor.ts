import { allocateBlock, type Block, copyBytes } from '../bytes/block.js';
import { StampReader } from '../time/stamp-reader.js';
import { UTC } from '../time/zone.js';

const SHORTEST_RECORD = '[2024-03-10T10:00:00]\n'.length;

/** Rewrites records one at a time. */
export interface LineEditor {
  /** The most bytes by which a line can grow. */
  readonly maxGrowth: number;
  /**
   * Writes the record `from[start, end)`, which `stamp` has just read, at `to[at]`, and returns
   * where it ends there.
   */
  edit(from: Block, start: number, end: number, stamp: StampReader, to: Block, at: number): number;
}

/** Room for so many bytes of records, once they are edited. */
export function roomForEdits({ maxGrowth }: LineEditor, size: number): number {
  return size + Math.ceil(size / SHORTEST_RECORD) * maxGrowth;
}

/** One editor after the other, of those that there are. */
export function chain(first?: LineEditor, second?: LineEditor): LineEditor | undefined {
  if (!first || !second) return first ?? second;
  let between = allocateBlock(0);
  const movedStamp = new StampReader(UTC);
  return {
    maxGrowth: first.maxGrowth + second.maxGrowth,
    edit(from, start, end, stamp, to, at) {
      const room = end - start + first.maxGrowth;
      if (between.bytes.length < room) between = allocateBlock(2 * room);
      const length = first.edit(from, start, end, stamp, between, 0);
      // Restating can carry a date out of the years that can be read.
      return movedStamp.read(between, 0, length)
        ? second.edit(between, 0, length, movedStamp, to, at)
        : copyBytes(between, 0, length, to, at);
    },
  };
}
