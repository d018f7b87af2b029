import type { Block } from '../bytes/block.js';
import type { StampReader } from '../time/stamp-reader.js';

/** Rewrites records one at a time. */
export interface LineEditor {
  /** The most bytes by which a line can grow. */
  readonly maxGrowth: number;
  /**
   * Writes the record `from[start, end)`, which `stamp` has just read, at `to[at]`, and returns
   * where it ends there. Within one block, `at` must lie `maxGrowth` or more before `start`.
   */
  edit(from: Block, start: number, end: number, stamp: StampReader, to: Block, at: number): number;
}
