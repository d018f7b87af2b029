import type { Readable } from 'node:stream';
import { KiB, MiB } from '../units.js';
import { ChunkSource } from './chunk-source.js';
import { codecOf, SIGNATURE_LENGTH } from './codecs.js';
import type { Decompressors } from './decompressors.js';
import { type ByteSource, type FoundInput, IDLE } from './input.js';
import { bytesFrom } from './sources.js';
import { hostName, type Place } from './which-log.js';

const READ_AHEAD = 256 * KiB;
const MAX_PEEK = 4 * MiB;

/** A log that can be read only once, such as a pipe. What is peeked at is kept for the merge. */
export class StreamInput implements FoundInput {
  private readonly source: ChunkSource;

  /** A live stream goes idle when it has nothing to give; any other is waited for. */
  constructor(
    readonly name: string,
    private readonly stream: Readable,
    decompressors: Decompressors,
    readonly isLive: boolean,
  ) {
    this.source = new ChunkSource(
      (signal) => plainChunks(stream, decompressors, signal),
      READ_AHEAD,
    );
  }

  get place(): Place {
    return { host: hostName(), path: this.name };
  }

  peek(): ByteSource {
    const seen: Buffer[] = [];
    let total = 0;
    return {
      read: async (into, at, length) => {
        if (total >= MAX_PEEK) return IDLE;
        const received = await this.read(into, at, length);
        if (received > 0) seen.push(Buffer.from(into.subarray(at, at + received)));
        total += Math.max(received, 0);
        return received;
      },
      close: () => this.source.unread(seen.splice(0)),
    };
  }

  open(): ByteSource {
    return { read: (into, at, length) => this.read(into, at, length), close: () => this.close() };
  }

  close(): void {
    this.source.close();
    this.stream.destroy();
  }

  private async read(into: Buffer, at: number, length: number): Promise<number> {
    const isIdle = this.isLive && !(await this.source.isReadySoon());
    return isIdle ? IDLE : this.source.read(into, at, length);
  }
}

async function* plainChunks(
  stream: Readable,
  decompressors: Decompressors,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const chunks = bytesFrom(stream);
  let head = Buffer.alloc(0);
  while (head.length < SIGNATURE_LENGTH) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole() {
    yield head;
    yield* chunks;
  }
  const codec = codecOf(head);
  yield* codec
    ? decompressors.decompress(codec, { pieces: whole() }, decompressors.chunkSize, signal)
    : whole();
}
