import { writev } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../errors.js';

const MAX_BACKOFF_MS = 32;

/** Takes buffers in order, one call at a time, and is done with them when the call resolves. */
export type Write = (buffers: Uint8Array[]) => Promise<void>;

/** One attempt, which may write only some of the bytes. */
export type Attempt = (buffers: Uint8Array[]) => Promise<number>;

export function descriptorWriter(fd: number): Write {
  return persistently(
    (buffers) =>
      new Promise((resolve, reject) => {
        writev(fd, buffers, (error, written) => (error ? reject(error) : resolve(written)));
      }),
  );
}

/** Keeps trying through short writes, and while a non-blocking pipe is full. */
export function persistently(attempt: Attempt): Write {
  return async (buffers) => {
    let rest = after(buffers, 0);
    let backoff = 1;
    while (rest.length > 0) {
      try {
        rest = after(rest, await attempt(rest));
        backoff = 1;
      } catch (error) {
        if (systemCode(error) !== 'EAGAIN') throw error;
        await sleep(backoff);
        backoff = Math.min(2 * backoff, MAX_BACKOFF_MS);
      }
    }
  };
}

/** What is left of the buffers after so many bytes. */
export function after(buffers: Uint8Array[], written: number): Uint8Array[] {
  let skipped = written;
  for (let i = 0; i < buffers.length; i++) {
    if (skipped < buffers[i].length) return [buffers[i].subarray(skipped), ...buffers.slice(i + 1)];
    skipped -= buffers[i].length;
  }
  return [];
}
