import type { Write } from './write.js';

/**
 * Writes each piece while the next one is being made.
 * A failed write ends the pump at once, even while the source waits for input.
 */
export async function pump(pieces: AsyncIterable<Uint8Array[]>, write: Write): Promise<void> {
  let writing: Promise<unknown> = Promise.resolve();
  let abort: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => {
    abort = reject;
  });
  const copy = async () => {
    try {
      for await (const buffers of pieces) {
        await writing;
        if (buffers.length > 0) writing = write(buffers);
        writing.catch(abort);
      }
    } finally {
      await writing;
    }
  };
  await Promise.race([copy(), failed]);
}
