import { createGunzip, type Gunzip } from 'node:zlib';
import { describeError, systemCode } from '../errors.js';
import type { Compressed } from './codecs.js';

/** Every member of a gzip archive, inflated on the thread pool. Gives all it can before failing. */
export async function* gunzip(
  { pieces, again }: Compressed,
  chunkSize: number,
): AsyncGenerator<Uint8Array> {
  const inflater = createGunzip({ chunkSize });
  let given = 0;
  try {
    for await (const chunk of inflate(pieces, inflater)) {
      given += chunk.length;
      yield chunk;
    }
  } catch (error) {
    if (systemCode(error) === 'Z_BUF_ERROR') throw new Error('the gzip data is cut short');
    if (systemCode(error) !== 'Z_DATA_ERROR') throw error;
    // Node discards what the failing call had inflated, so creep up to the damage a second time.
    if (again) yield* salvage(again(inflater.bytesWritten), given);
    throw new Error(`the gzip data is corrupt (${describeError(error)})`);
  }
}

async function* salvage(
  pieces: AsyncIterable<Uint8Array>,
  given: number,
): AsyncGenerator<Uint8Array> {
  let toSkip = given;
  try {
    for await (const chunk of inflate(pieces, createGunzip())) {
      if (chunk.length > toSkip) yield chunk.subarray(toSkip);
      toSkip = Math.max(0, toSkip - chunk.length);
    }
  } catch {
    // The same damage again, which the caller reports.
  }
}

async function* inflate(
  pieces: AsyncIterable<Uint8Array>,
  inflater: Gunzip,
): AsyncGenerator<Uint8Array> {
  const feeding = feed(pieces, inflater);
  feeding.catch((error) => inflater.destroy(error));
  try {
    yield* inflater;
  } catch (error) {
    const buffered = inflater.read();
    if (buffered) yield buffered;
    throw error;
  }
  await feeding;
}

/** One piece at a time: a piece that shares a call with the end is lost if that comes too early. */
async function feed(pieces: AsyncIterable<Uint8Array>, inflater: Gunzip): Promise<void> {
  let fed = 0;
  for await (const piece of pieces) {
    if (inflater.bytesWritten === fed) await new Promise((done) => inflater.write(piece, done));
    fed += piece.length;
    // Node takes a zero after a member for the end, whatever follows it.
    const unused = piece.subarray(Math.max(0, piece.length - (fed - inflater.bytesWritten)));
    if (unused.some((byte) => byte !== 0))
      throw new Error('there is more data after the gzip data');
  }
  inflater.end();
}
