import { readdirSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { SECOND } from '../units.js';
import type { Descriptors } from './descriptors.js';
import type { FilePath } from './file-path.js';
import { type ByteSource, IDLE, type Input } from './input.js';
import { identityOf, RegularFile, Truncated } from './regular-file.js';
import type { Observer } from './report.js';

/** A server goes on writing to a deleted log until it is told to open the new one. */
const GRACE_AFTER_DELETION = 10 * SECOND;

/**
 * One life of a log that is still being written. It goes on when the file is renamed, and ends
 * when the file is deleted, or truncated.
 */
export class LiveFile implements Input {
  readonly name: string;
  /** Whether this life still has the file that it started in. */
  isCurrent = true;
  private position = 0;
  private lastGrowth = performance.now();

  constructor(
    public file: RegularFile,
    private readonly descriptors: Descriptors,
    private readonly observer: Observer,
    /** Whether a file is the output, or is being followed, and so cannot be a fresh copy. */
    private readonly isInUse: (identity: string) => boolean,
  ) {
    this.name = file.path.name;
  }

  peek(): ByteSource {
    let position = 0;
    const read = async (into: Buffer, at: number, length: number) => {
      const received = this.file.read(into, at, length, position);
      position += received;
      return received || IDLE;
    };
    return { read, close() {} };
  }

  open(): ByteSource {
    return {
      read: async (into, at, length) => this.read(into, at, length),
      close: () => this.close(),
    };
  }

  /** Once it has ended, it has ended for good. */
  mayGrow(): boolean {
    return false;
  }

  close(): void {
    this.isCurrent = false;
    this.file.release();
  }

  private read(into: Buffer, at: number, length: number): number {
    let received: number;
    try {
      received = this.file.read(into, at, length, this.position);
    } catch (error) {
      if (!(error instanceof Truncated && this.isCurrent)) throw error;
      return this.moveToCopy() ? this.read(into, at, length) : 0;
    }
    this.position += received;
    if (received > 0) this.lastGrowth = performance.now();
    if (received > 0 || !this.isCurrent) return received;
    const isQuiet = performance.now() - this.lastGrowth > GRACE_AFTER_DELETION;
    return isQuiet && this.file.isDeleted() ? 0 : IDLE;
  }

  /** After copytruncate, the lines logged since the last look exist only in the copy. */
  private moveToCopy(): boolean {
    const { head } = this.file;
    this.close();
    for (const path of this.siblingsNewestFirst()) {
      const copy = RegularFile.open(path, this.descriptors);
      if (copy.head.subarray(0, head.length).equals(head)) {
        this.file = copy;
        return true;
      }
      copy.release();
    }
    this.observer.onNotice?.({ kind: 'truncated', name: this.name });
    return false;
  }

  /** Newest first, because an older backup starts the same way but lacks the last lines. */
  private siblingsNewestFirst(): FilePath[] {
    const { folder, latin1 } = this.file.path;
    const own = basename(latin1);
    return readdirSync(folder.bytes, 'latin1')
      .filter((name) => name !== own && name.startsWith(own.split('.')[0]))
      .flatMap((name) => {
        const path = folder.child(Buffer.from(name, 'latin1'));
        const stats = statSync(path.bytes, { bigint: true, throwIfNoEntry: false });
        return stats?.isFile() && !this.isInUse(identityOf(stats))
          ? { path, modified: stats.mtimeNs }
          : [];
      })
      .sort((a, b) => Number(b.modified - a.modified))
      .map(({ path }) => path);
  }
}
