import { closeSync, fstatSync, ftruncateSync, openSync, readSync } from 'node:fs';
import type { ByteSource } from '../input/input.js';
import { MiB } from '../units.js';
import { Scratch } from './scratch.js';
import { after, before, namedWriter, type Write } from './write.js';

const BLOCK = MiB;
const IN_MEMORY = 16 * MiB;

/**
 * A file that is read and written once more from its start, in place. The new content may get ahead
 * of the old, so the old is moved out of its way, through a ring of temporary storage.
 */
export class Rewrite implements ByteSource {
  private readonly ring = new Scratch(IN_MEMORY);
  private readonly capacity: number;
  private readonly block = Buffer.allocUnsafeSlow(BLOCK);
  private readonly overwrite: Write;
  private readTo = 0;
  private writtenTo = 0;
  private isOpen = true;

  private constructor(
    private readonly fd: number,
    private readonly size: number,
    name: string,
    /** Takes what goes past the old end, which leaves the shell's descriptor where it belongs. */
    private readonly append: Write,
    lead: number,
  ) {
    this.capacity = Math.min(size, Math.max(BLOCK, lead));
    this.overwrite = namedWriter(fd, name, { start: 0, isDirect: true });
  }

  /**
   * Starts on a file of just `size` bytes, if it can be read and there is room. The new content
   * must never be more than `lead` bytes ahead.
   */
  static of(path: string, size: number, name: string, append: Write, lead: number) {
    let rewrite: Rewrite | undefined;
    try {
      rewrite = new Rewrite(openSync(path, 'r+'), size, name, append, lead);
      if (fstatSync(rewrite.fd).size !== size) throw new Error('others have written to it');
      for (let at = 0; at < rewrite.capacity; at += BLOCK)
        rewrite.save(at, Math.min(BLOCK, rewrite.capacity - at));
      return rewrite;
    } catch {
      rewrite?.release();
      return undefined;
    }
  }

  async read(into: Buffer, at: number, wanted: number): Promise<number> {
    const { capacity, readTo, size } = this;
    const length = Math.min(wanted, BLOCK, size - readTo, capacity - (readTo % capacity));
    this.ring.read([into.subarray(at, at + length)], readTo % capacity);
    this.save(readTo + capacity, Math.min(length, size - readTo - capacity));
    this.readTo += length;
    return length;
  }

  readonly write: Write = async (buffers) => {
    const length = buffers.reduce((sum, buffer) => sum + buffer.length, 0);
    const inPlace = Math.max(0, Math.min(length, this.size - this.writtenTo));
    await this.overwrite(before(buffers, inPlace));
    this.writtenTo += inPlace;
    await this.append(after(buffers, inPlace));
  };

  /** Cuts off what has not been rewritten, so that even an interrupted file has no line twice. */
  close(): void {
    if (this.isOpen && this.writtenTo < this.size) ftruncateSync(this.fd, this.writtenTo);
    this.release();
  }

  private release(): void {
    if (this.isOpen) closeSync(this.fd);
    this.isOpen = false;
    this.ring.close();
  }

  private save(position: number, length: number): void {
    if (length <= 0) return;
    if (readSync(this.fd, this.block, 0, length, position) < length)
      throw new Error('the output has been cut short by another program');
    this.ring.write([this.block.subarray(0, length)], position % this.capacity);
  }
}
