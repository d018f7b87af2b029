import { allocateBlock, type Block, copyBytes } from './block.js';

/** Memory that grows as bytes are added to its end. */
export class ByteWriter {
  block: Block;
  length = 0;

  constructor(size = 256) {
    this.block = allocateBlock(size);
  }

  /** Makes room for `size` more bytes, and returns the block to write them to. */
  reserve(size: number): Block {
    if (this.length + size > this.block.bytes.length) this.grow(size);
    return this.block;
  }

  addByte(byte: number): void {
    this.reserve(1).bytes[this.length++] = byte;
  }

  add(from: Block, start: number, end: number): void {
    this.length = copyBytes(from, start, end, this.reserve(end - start), this.length);
  }

  addBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length).bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  addText(text: string): void {
    this.length += this.reserve(3 * text.length).bytes.write(text, this.length);
  }

  /** What has been added, without a copy. */
  view(): Buffer {
    return this.block.bytes.subarray(0, this.length);
  }

  private grow(size: number): void {
    const old = this.view();
    this.block = allocateBlock(Math.ceil(1.5 * (this.length + size)));
    this.block.bytes.set(old);
  }
}
