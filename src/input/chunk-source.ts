import type { ByteSource } from '../merge/input.js';

export interface Chunks {
  readonly chunks: AsyncIterable<Uint8Array>;
  /** Ends whatever produces the chunks, even while it waits. */
  stop(): void;
}

/** Turns chunks into a byte source, and keeps fetching them while the merge is busy. */
export class ChunkSource implements ByteSource {
  private queue: Uint8Array[] = [];
  private queuedBytes = 0;
  private outcome: { error?: unknown } | undefined;
  /** Whichever side is waiting for the other. Only one can be. */
  private wake = () => {};

  constructor(
    private readonly origin: Chunks,
    private readonly readAhead: number,
  ) {
    void this.fetch();
  }

  async read(into: Buffer, at: number, length: number): Promise<number> {
    while (this.queuedBytes === 0 && !this.outcome) await this.sleep();
    if (this.queuedBytes === 0 && this.outcome?.error) throw this.outcome.error;

    let received = 0;
    while (received < length && this.queue.length > 0) {
      const chunk = this.queue[0];
      const taken = Math.min(chunk.length, length - received);
      into.set(chunk.subarray(0, taken), at + received);
      received += taken;
      if (taken < chunk.length) this.queue[0] = chunk.subarray(taken);
      else this.queue.shift();
    }
    this.queuedBytes -= received;
    this.wake();
    return received;
  }

  /** Puts chunks back, to be read again. */
  unread(chunks: readonly Uint8Array[]): void {
    this.queue = [...chunks, ...this.queue];
    for (const chunk of chunks) this.queuedBytes += chunk.length;
  }

  close(): void {
    this.outcome ??= {};
    this.queue = [];
    this.queuedBytes = 0;
    this.wake();
    this.origin.stop();
  }

  private async fetch(): Promise<void> {
    try {
      for await (const chunk of this.origin.chunks) {
        if (this.outcome) break;
        this.queue.push(chunk);
        this.queuedBytes += chunk.length;
        this.wake();
        while (this.queuedBytes >= this.readAhead && !this.outcome) await this.sleep();
      }
      this.outcome ??= {};
    } catch (error) {
      this.outcome ??= { error };
    }
    this.wake();
  }

  private sleep(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }
}
