import { type BigIntStats, closeSync, fstatSync, readSync } from 'node:fs';
import { systemCode } from '../errors.js';
import type { ByteSource } from '../merge/input.js';
import type { Descriptors, Holder } from './descriptors.js';

/** Enough to take in a first line's client, time and request. */
const HEAD_LENGTH = 256;
const ROTATED = 'it was rotated or removed before it could be read';

/** Tells files apart, whatever names they have. */
export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** A regular file, read by offset, that notices when it is no longer the file that it was. */
export class LogFile implements Holder {
  readonly identity: string;
  /** Its first bytes when it was opened. */
  readonly head: Buffer;
  /** The size that it is known to have reached. */
  private size: number;
  private fd: number | undefined;

  constructor(
    readonly path: string,
    fd: number,
    stats: BigIntStats,
    private readonly descriptors: Descriptors,
  ) {
    this.identity = identityOf(stats);
    this.size = Number(stats.size);
    this.head = readHead(fd);
    this.fd = fd;
    descriptors.hold(this);
  }

  /** Reads synchronously: from the page cache, that is faster than a trip to the thread pool. */
  read(into: Buffer, at: number, length: number, position: number): number {
    const fd = this.fd ?? this.reopen();
    const received = readSync(fd, into, at, length, position);
    const hasShrunk = received === 0 && position < this.size && fstatSync(fd).size < this.size;
    // Checked after the read, so that bytes of a file's next life never pass for this one's.
    if (hasShrunk || !this.beginsAsBefore(fd)) throw new Error('it was truncated while being read');
    this.size = Math.max(this.size, position + received);
    return received;
  }

  /** The file's bytes from the start. Closing the source leaves the file open. */
  source(): ByteSource {
    let position = 0;
    return {
      read: async (into, at, length) => {
        const received = this.read(into, at, length, position);
        position += received;
        return received;
      },
      close() {},
    };
  }

  release(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.descriptors.forget(this);
  }

  private reopen(): number {
    try {
      this.fd = this.descriptors.open(this.path);
    } catch (error) {
      throw systemCode(error) === 'ENOENT' ? new Error(ROTATED) : error;
    }
    this.descriptors.hold(this);
    if (identityOf(fstatSync(this.fd, { bigint: true })) === this.identity) return this.fd;
    this.release();
    throw new Error(ROTATED);
  }

  private beginsAsBefore(fd: number): boolean {
    const { head } = this;
    return (
      readSync(fd, scratch, 0, head.length, 0) === head.length &&
      head.compare(scratch, 0, head.length) === 0
    );
  }
}

const scratch = Buffer.alloc(HEAD_LENGTH);

function readHead(fd: number): Buffer {
  return Buffer.from(scratch.subarray(0, readSync(fd, scratch, 0, HEAD_LENGTH, 0)));
}
