import type { Block } from '../../../bytes/block.js';
import { ByteWriter } from '../../../bytes/byte-writer.js';
import { equalBytes, hashBytes } from '../../../bytes/compare.js';
import type { TextCells } from '../../table/rows.js';
import { withRoom } from './with-room.js';

const EMPTY = -1;
const FEW_ENTRIES = 8;

/** The hashes of the texts that are being looked up. */
let hashes = new Int32Array(0);

/** The distinct texts of a column, numbered in the order of their first appearance. */
export class Dictionary {
  size = 0;
  /** Only so that the reads of `warmUp` are not optimised away. */
  touched = 0;
  readonly text = new ByteWriter();
  /** Entry `id` is `text[bounds[id], bounds[id + 1])`. */
  bounds = new Int32Array(16);
  /** Open addressing, as pairs of a hash and an id, so that a miss reads one cache line. */
  private slots = new Int32Array(32).fill(EMPTY);

  /** Writes the id of each text `[from, to)` that is not null to `ids`, from `at` on. */
  lookUp(
    block: Block,
    cells: TextCells,
    from: number,
    to: number,
    ids: Int32Array,
    at: number,
  ): void {
    // Some columns hardly ever change, and one comparison is cheaper than a hash and then that.
    const hasFewEntries = this.size <= FEW_ENTRIES;
    if (!hasFewEntries) this.warmUp(block, cells, from, to);
    const { starts, ends } = cells;
    for (let row = from, next = at; row < to; row++) {
      const start = starts[row];
      if (start < 0) continue;
      const end = ends[row];
      if (!hasFewEntries) ids[next] = this.idOf(block, start, end, hashes[row - from]);
      else if (next > 0 && this.holds(ids[next - 1], block, start, end)) ids[next] = ids[next - 1];
      else ids[next] = this.idOf(block, start, end);
      next++;
    }
  }

  /**
   * Hashes the texts, and touches the memory that looking them up will need. The processor waits for
   * many such reads at once, but for only one at a time when a branch depends on each.
   */
  private warmUp(block: Block, { starts, ends }: TextCells, from: number, to: number): void {
    hashes = withRoom(hashes, to - from);
    const found = hashes;
    for (let row = from; row < to; row++)
      found[row - from] = starts[row] < 0 ? 0 : hashBytes(block, starts[row], ends[row]);
    const { slots, bounds } = this;
    const { bytes } = this.text.block;
    const mask = slots.length - 1;
    let touched = 0;
    for (let i = 0; i < to - from; i++) {
      const id = slots[((found[i] << 1) & mask) + 1];
      // An empty slot counts as the first entry, without a branch.
      touched += bytes[bounds[id & ~(id >> 31)]];
    }
    this.touched = touched;
  }

  idOf(block: Block, start: number, end: number, hash = hashBytes(block, start, end)): number {
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = (hash << 1) & mask;
    for (let id = slots[slot + 1]; id !== EMPTY; id = slots[slot + 1]) {
      if (slots[slot] === hash && this.holds(id, block, start, end)) return id;
      slot = (slot + 2) & mask;
    }
    slots[slot] = hash;
    slots[slot + 1] = this.size;
    return this.append(block, start, end);
  }

  entry(id: number): Buffer {
    return this.text.block.bytes.subarray(this.bounds[id], this.bounds[id + 1]);
  }

  /** Its least and its greatest text, by their bytes. It must not be empty. */
  extremes(): [Buffer, Buffer] {
    let least = 0;
    let greatest = 0;
    for (let id = 1; id < this.size; id++) {
      if (this.isLess(id, least)) least = id;
      else if (this.isLess(greatest, id)) greatest = id;
    }
    return [this.entry(least), this.entry(greatest)];
  }

  clear(): void {
    // After one large section, thousands of small ones must not each wipe a large table.
    if (this.slots.length > 64 * (this.size + 1)) this.slots = new Int32Array(32);
    this.size = this.text.length = 0;
    this.slots.fill(EMPTY);
  }

  private isLess(a: number, b: number): boolean {
    const { bounds } = this;
    const { bytes, words } = this.text.block;
    const first = bounds[a];
    const second = bounds[b];
    const length = Math.min(bounds[a + 1] - first, bounds[b + 1] - second);
    let i = 0;
    while (i + 4 <= length && words.getInt32(first + i) === words.getInt32(second + i)) i += 4;
    for (; i < length; i++)
      if (bytes[first + i] !== bytes[second + i]) return bytes[first + i] < bytes[second + i];
    return bounds[b + 1] - bounds[b] > length;
  }

  private holds(id: number, block: Block, start: number, end: number): boolean {
    const at = this.bounds[id];
    return (
      this.bounds[id + 1] - at === end - start &&
      equalBytes(block, start, this.text.block, at, end - start)
    );
  }

  private append(block: Block, start: number, end: number): number {
    this.text.add(block, start, end);
    this.bounds = withRoom(this.bounds, this.size + 2);
    this.bounds[++this.size] = this.text.length;
    if (4 * this.size > this.slots.length) this.doubleSlots();
    return this.size - 1;
  }

  private doubleSlots(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length).fill(EMPTY);
    const mask = slots.length - 1;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === EMPTY) continue;
      let slot = (old[from] << 1) & mask;
      while (slots[slot + 1] !== EMPTY) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
