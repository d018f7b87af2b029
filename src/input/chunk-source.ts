import { setTimeout } from 'node:timers/promises';
import type { ByteSource } from './input.js';

/** Starts making chunks. When the signal aborts, whatever makes them is to be released. */
export type Origin = (signal: AbortSignal) => AsyncIterable<Uint8Array>;

/** How long a live source gets to show that it has more, before others stop waiting for it. */
const PATIENCE_MS = 10;
/** Made once: an abort without a reason would capture a stack for each of thousands of files. */
const CLOSED = new Error('closed');

/** Turns chunks into a byte source, and keeps fetching them while the merge is busy. */
export class ChunkSource implements ByteSource {
  private queue: Uint8Array[] = [];
  private queuedBytes = 0;
  private outcome: { error?: unknown } | undefined;
  private readonly closing = new AbortController();
  /** Whichever side is waiting for the other. Only one can be. */
  private wake = () => {};

  constructor(
    origin: Origin,
    private readonly readAhead: number,
  ) {
    void this.fetch(origin(this.closing.signal));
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

  /** Whether `read` would answer without waiting. */
  async isReadySoon(): Promise<boolean> {
    const isReady = () => this.queuedBytes > 0 || this.outcome !== undefined;
    if (!isReady()) await Promise.race([this.sleep(), setTimeout(PATIENCE_MS)]);
    return isReady();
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
    this.closing.abort(CLOSED);
  }

  private async fetch(chunks: AsyncIterable<Uint8Array>): Promise<void> {
    try {
      for await (const chunk of chunks) {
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
    this.closing.abort(CLOSED);
    this.wake();
  }

  private sleep(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }
}
