import { type ByteSource, IDLE, type Input } from '../merge/input.js';
import { KiB, MiB } from '../units.js';
import { ChunkSource, type Chunks } from './chunk-source.js';

const READ_AHEAD = 256 * KiB;
const MAX_PEEK = 4 * MiB;

/** A log that can be read only once, such as a pipe. What is peeked at is kept for the merge. */
export class StreamInput implements Input {
  private readonly source: ChunkSource;

  constructor(
    readonly name: string,
    chunks: Chunks,
  ) {
    this.source = new ChunkSource(chunks, READ_AHEAD);
  }

  peek(): ByteSource {
    const seen: Buffer[] = [];
    let total = 0;
    return {
      read: async (into, at, length) => {
        if (total >= MAX_PEEK) return IDLE;
        const received = await this.source.read(into, at, length);
        if (received > 0) seen.push(Buffer.from(into.subarray(at, at + received)));
        total += Math.max(received, 0);
        return received;
      },
      close: () => this.source.unread(seen.splice(0)),
    };
  }

  open(): ByteSource {
    return this.source;
  }

  close(): void {
    this.source.close();
  }
}
