import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { MiB } from '../../../units.js';
import type { CellBatch } from '../../table/rows.js';
import type { Encoder } from '../encoder.js';
import { pack, type ThreadSettings } from './thread-messages.js';

/** Enough for parsing to go on while the thread sorts and compresses a stripe. */
const MAX_QUEUED = 24 * MiB;

/** An `OrcEncoder` on the second core: encoding takes as long as merging and parsing together. */
export class ThreadedOrcEncoder implements Encoder {
  private readonly thread: Worker;
  /** The memory of the messages that have not been answered, and of those that have. */
  private readonly queued: SharedArrayBuffer[] = [];
  private readonly spare: SharedArrayBuffer[] = [];
  private queuedBytes = 0;
  private maxQueued = MAX_QUEUED;
  private readonly parts: Uint8Array[] = [];
  private error: unknown;
  private wake = () => {};

  constructor(settings: ThreadSettings) {
    // By the package's own name for it, which holds wherever this module has been bundled to.
    const script = createRequire(import.meta.url).resolve('#orc-thread');
    this.thread = new Worker(script, {
      workerData: settings,
      execArgv: [],
      // V8 ends the process if it cannot reserve the code range, which is 512 MB by default.
      resourceLimits: { maxYoungGenerationSizeMb: 4, codeRangeSizeMb: 16 },
    });
    this.thread.on('message', (bytes: Uint8Array | undefined) => {
      if (bytes) this.parts.push(bytes);
      const [memory] = this.queued.splice(0, 1);
      this.queuedBytes -= memory.byteLength;
      if (memory.byteLength < MAX_QUEUED / 4) this.spare.push(memory);
      this.wake();
    });
    this.thread.on('error', (error) => {
      this.error = error;
      this.wake();
    });
    // Waiting for a thread that is gone would let the process end as if all were written.
    this.thread.on('exit', () => {
      this.error ??= new Error('the thread that encodes ORC ended early');
      this.wake();
    });
  }

  add(batch: CellBatch, from: number, to: number): void {
    const packed = pack(batch, from, to, this.spare.pop());
    this.send(packed, packed.memory);
  }

  finish(): void {
    this.send(null, new SharedArrayBuffer(1));
    this.maxQueued = 0;
  }

  async take(): Promise<Uint8Array[]> {
    while (this.queuedBytes > this.maxQueued && !this.error) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    if (this.error) throw this.error;
    return this.parts.splice(0);
  }

  close(): void {
    void this.thread.terminate();
  }

  private send(message: unknown, memory: SharedArrayBuffer): void {
    this.thread.postMessage(message);
    this.queued.push(memory);
    this.queuedBytes += memory.byteLength;
  }
}
