import { ByteWriter } from '../../clf/byte-writer.js';
import { type Block, equalBytes, hashBytes } from '../../clf/bytes.js';
import { withRoom } from './streams.js';

const EMPTY = -1;

/** The distinct texts of a column, numbered in the order of their first appearance. */
export class Dictionary {
  size = 0;
  readonly text = new ByteWriter();
  /** Entry `id` is `text[bounds[id], bounds[id + 1])`. */
  bounds = new Int32Array(16);
  /** Open addressing, as pairs of a hash and an id, so that a miss reads one cache line. */
  private slots = new Int32Array(32).fill(EMPTY);

  get bytesHeld(): number {
    return this.text.length + 32 * this.size;
  }

  idOf(block: Block, start: number, end: number): number {
    const { slots, bounds } = this;
    const hash = hashBytes(block, start, end);
    const mask = slots.length - 1;
    const length = end - start;
    let slot = (hash << 1) & mask;
    for (let id = slots[slot + 1]; id !== EMPTY; id = slots[slot + 1]) {
      const isCandidate = slots[slot] === hash && bounds[id + 1] - bounds[id] === length;
      if (isCandidate && equalBytes(block, start, this.text.block, bounds[id], length)) return id;
      slot = (slot + 2) & mask;
    }
    slots[slot] = hash;
    slots[slot + 1] = this.size;
    return this.append(block, start, end);
  }

  entry(id: number): Buffer {
    return this.text.block.bytes.subarray(this.bounds[id], this.bounds[id + 1]);
  }

  clear(): void {
    this.size = this.text.length = 0;
    this.slots.fill(EMPTY);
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
