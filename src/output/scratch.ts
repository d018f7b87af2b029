import { closeSync, openSync, readvSync, unlinkSync, writevSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { failure } from '../errors.js';
import type { Scratch } from '../merge/page-file.js';
import { temporaryPathIn } from './temporary.js';
import { after } from './write.js';

/** A file in `TMPDIR`. It loses its name at once, so that not even a kill leaves it behind. */
export class ScratchFile implements Scratch {
  size = 0;
  private fd: number | undefined;

  append(parts: readonly NodeJS.ArrayBufferView[]): void {
    this.size = this.transfer(writevSync, parts, this.size);
  }

  read(parts: readonly NodeJS.ArrayBufferView[], position: number): number {
    return this.transfer(readvSync, parts, position);
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.size = 0;
  }

  private transfer(
    move: typeof readvSync,
    parts: readonly NodeJS.ArrayBufferView[],
    start: number,
  ): number {
    let position = start;
    let rest = after(
      parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength)),
      0,
    );
    try {
      this.fd ??= createNameless();
      while (rest.length > 0) {
        const moved = move(this.fd, rest, position);
        if (moved === 0) throw new Error('it ends too early');
        position += moved;
        rest = after(rest, moved);
      }
    } catch (error) {
      throw failure('output', `cannot use a temporary file in ${tmpdir()}`, error);
    }
    return position;
  }
}

function createNameless(): number {
  const path = temporaryPathIn(tmpdir());
  const fd = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return fd;
}
