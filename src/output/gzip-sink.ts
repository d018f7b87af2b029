import type { Sink } from './sink.js';

/** The thread pool has four threads, and one is left for writing. */
const MEMBERS_IN_FLIGHT = 3;

export const isNamedGzip = (path: string): boolean => /\.gz$/i.test(path);

/** Compresses if the name ends in `.gz`: each write is a gzip member, so several cores can work. */
export async function gzippedIfNamedSo(path: string, sink: Sink): Promise<Sink> {
  if (!isNamedGzip(path)) return sink;
  const { gzip } = await import('node:zlib');
  const members: Promise<Buffer>[] = [];
  let isEmpty = true;

  const add = (bytes: Buffer) => {
    isEmpty = false;
    members.push(
      new Promise((resolve, reject) => {
        gzip(bytes, { chunkSize: 2 ** 18 }, (error, member) =>
          error ? reject(error) : resolve(member),
        );
      }),
    );
  };
  const writeAllBut = async (count: number) => {
    for (const member of members.splice(0, members.length - count))
      await sink.write([await member]);
  };
  return {
    async write(buffers) {
      add(Buffer.concat(buffers));
      await writeAllBut(MEMBERS_IN_FLIGHT - 1);
    },
    flush: () => writeAllBut(0),
    async commit() {
      if (isEmpty) add(Buffer.alloc(0));
      await writeAllBut(0);
      await sink.commit();
    },
    discard: () => sink.discard(),
  };
}
