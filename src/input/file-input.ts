import { HOUR } from '../units.js';
import { ChunkSource } from './chunk-source.js';
import { type Codec, codecOf } from './codecs.js';
import { type Decompressors, SMALL_CHUNK } from './decompressors.js';
import type { ByteSource, Input } from './input.js';
import type { RegularFile } from './regular-file.js';
import { unrotated } from './rotation.js';

/** A log in a regular file, compressed or not. It is simply read again after the peek. */
export class FileInput implements Input {
  readonly name: string;
  readonly canRest = true;
  readonly codec: Codec | undefined;
  /** How far into the file the merge has come. */
  position = 0;
  private source: ByteSource | undefined;

  constructor(
    readonly file: RegularFile,
    private readonly decompressors: Decompressors,
  ) {
    this.name = file.path.name;
    this.codec = codecOf(file.head);
  }

  peek(): ByteSource {
    return this.start(SMALL_CHUNK, 1);
  }

  open(): ByteSource {
    const { chunkSize } = this.decompressors;
    const source = this.start(chunkSize, chunkSize === SMALL_CHUNK ? 1 : 2 * chunkSize);
    return { read: (into, at, length) => source.read(into, at, length), close: () => this.close() };
  }

  /** A server writes to a rotated log until it has opened the new one, and some date their live log. */
  mayGrow(): boolean {
    const isRotated = unrotated(this.name) !== this.name;
    return !this.codec && (!isRotated || Date.now() - this.file.modified < HOUR);
  }

  close(): void {
    this.source?.close();
    this.source = undefined;
    this.file.release();
  }

  private start(chunkSize: number, readAhead: number): ByteSource {
    const { codec } = this;
    this.position = 0;
    this.source = codec
      ? new ChunkSource((signal) => {
          const size = chunkSize / 2;
          const again = (slowFrom: number, step: number) =>
            this.pieces(
              (position) => (position < slowFrom ? Math.min(size, slowFrom - position) : step),
              signal,
            );
          const compressed = { pieces: this.pieces(() => size, signal), again };
          return this.decompressors.decompress(codec, compressed, chunkSize, signal);
        }, readAhead)
      : { read: async (into, at, length) => this.read(into, at, length), close() {} };
    return this.source;
  }

  private read(into: Buffer, at: number, length: number): number {
    const received = this.file.read(into, at, length, this.position);
    this.position += received;
    return received;
  }

  private async *pieces(
    sizeAt: (position: number) => number,
    signal: AbortSignal,
  ): AsyncGenerator<Buffer> {
    this.position = 0;
    while (!signal.aborted) {
      const piece = Buffer.allocUnsafe(sizeAt(this.position));
      const received = this.read(piece, 0, piece.length);
      if (received === 0) return;
      yield piece.subarray(0, received);
    }
  }
}
