import { ChunkSource } from './chunk-source.js';
import { type Codec, codecOf } from './codecs.js';
import { type Decompressors, SMALL_CHUNK } from './decompressors.js';
import type { ByteSource, FoundInput } from './input.js';
import type { RegularFile } from './regular-file.js';
import type { Place } from './which-log.js';

/** A log in a regular file, compressed or not. It is simply read again after a peek. */
export class FileInput implements FoundInput {
  readonly name: string;
  readonly canRest = true;
  readonly codec: Codec | undefined;
  /** How far into the file the latest reading has come. */
  position = 0;
  private source: ByteSource | undefined;

  constructor(
    readonly file: RegularFile,
    private readonly decompressors: Decompressors,
  ) {
    this.name = file.path.name;
    this.codec = codecOf(file.head);
  }

  get place(): Place {
    return this.file.place;
  }

  peek(from = 0): ByteSource {
    return this.readFrom(from, from > 0 ? this.decompressors.chunkSize : SMALL_CHUNK);
  }

  open(from = 0): ByteSource {
    const source = this.readFrom(from, this.decompressors.chunkSize);
    return { read: (into, at, length) => source.read(into, at, length), close: () => this.close() };
  }

  close(): void {
    this.source?.close();
    this.source = undefined;
    this.position = this.file.size;
    this.file.release();
  }

  private readFrom(from: number, chunkSize: number): ByteSource {
    const { codec } = this;
    this.position = codec ? 0 : from;
    this.source = codec
      ? new ChunkSource(
          (signal) => skipping(from, this.decompressed(codec, chunkSize, signal)),
          chunkSize === SMALL_CHUNK ? 1 : 2 * chunkSize,
        )
      : { read: async (into, at, length) => this.read(into, at, length), close() {} };
    return this.source;
  }

  private decompressed(codec: Codec, chunkSize: number, signal: AbortSignal) {
    const size = chunkSize / 2;
    const again = (slowFrom: number, step: number) =>
      this.pieces(
        (position) => (position < slowFrom ? Math.min(size, slowFrom - position) : step),
        signal,
      );
    const compressed = { pieces: this.pieces(() => size, signal), again };
    return this.decompressors.decompress(codec, compressed, chunkSize, signal);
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

async function* skipping(length: number, chunks: AsyncIterable<Uint8Array>) {
  let left = length;
  for await (const chunk of chunks) {
    if (left < chunk.length) yield chunk.subarray(left);
    left = Math.max(0, left - chunk.length);
  }
}
