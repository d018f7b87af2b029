import { type BigIntStats, closeSync, fstatSync, readSync } from 'node:fs';
import { systemCode } from '../errors.js';
import type { Descriptors, Holder } from './descriptors.js';
import type { FilePath } from './file-path.js';

/** Enough to take in a first line's client, time and request. */
const HEAD_LENGTH = 256;
const ROTATED = 'it was rotated or removed before it could be read';

/** Tells files apart, whatever names they have. */
export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

export class Truncated extends Error {}

/** A regular file, read by offset, that notices when it is no longer the file that it was. */
export class RegularFile implements Holder {
  readonly identity: string;
  /** When it had last been written, as we opened it. */
  readonly modified: number;
  /** Its first bytes. */
  head: Buffer;
  /** The size that it is known to have reached. */
  size: number;
  private fd: number | undefined;

  constructor(
    readonly path: FilePath,
    fd: number,
    stats: BigIntStats,
    private readonly descriptors: Descriptors,
  ) {
    this.identity = identityOf(stats);
    this.modified = Number(stats.mtimeMs);
    this.size = Number(stats.size);
    this.fd = fd;
    descriptors.hold(this);
    this.head = readHead(fd);
  }

  static open(path: FilePath, descriptors: Descriptors): RegularFile {
    const fd = descriptors.open(path.bytes);
    return new RegularFile(path, fd, fstatSync(fd, { bigint: true }), descriptors);
  }

  /** Reads synchronously: from the page cache, that is faster than a trip to the thread pool. */
  read(into: Buffer, at: number, length: number, position: number): number {
    const fd = this.fd ?? this.reopen();
    const received = readSync(fd, into, at, length, position);
    const hasShrunk = received === 0 && position < this.size && fstatSync(fd).size < this.size;
    // Checked after the read, so that bytes of a file's next life never pass for this one's.
    if (hasShrunk || !this.beginsAsBefore(fd))
      throw new Truncated('it was truncated while being read');
    const isHeadGrowing = this.head.length < Math.min(HEAD_LENGTH, position + received);
    if (isHeadGrowing && position <= this.head.length) {
      const fresh = into.subarray(at, at + Math.min(received, HEAD_LENGTH - position));
      this.head = Buffer.concat([this.head.subarray(0, position), fresh]);
    }
    this.size = Math.max(this.size, position + received);
    return received;
  }

  isDeleted(): boolean {
    return this.fd !== undefined && fstatSync(this.fd).nlink === 0;
  }

  release(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.descriptors.forget(this);
  }

  private reopen(): number {
    try {
      this.fd = this.descriptors.open(this.path.bytes);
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
