import { closeSync, openSync, readvSync, unlinkSync, writevSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { failure } from '../errors.js';
import { temporaryPathIn } from './temporary.js';
import { after } from './write.js';

type Parts = readonly NodeJS.ArrayBufferView[];

/**
 * Temporary storage: so many bytes in memory, and the rest in a file in `TMPDIR`. The file loses its
 * name at once, so that not even a kill leaves it behind.
 */
export class Scratch {
  size = 0;
  private memory: Buffer | undefined;
  private fd: number | undefined;

  constructor(private readonly inMemory: number) {}

  append(parts: Parts): void {
    this.size = this.write(parts, this.size);
  }

  /** These return the position after the parts. */
  write(parts: Parts, position: number): number {
    return this.transfer(parts, position, writevSync, (part, memory) => memory.set(part));
  }

  read(parts: Parts, position: number): number {
    return this.transfer(parts, position, readvSync, (part, memory) => part.set(memory));
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = this.memory = undefined;
    this.size = 0;
  }

  private transfer(
    parts: Parts,
    start: number,
    move: typeof readvSync,
    copy: (part: Uint8Array, memory: Uint8Array) => void,
  ): number {
    const { inMemory } = this;
    let position = start;
    let rest = after(
      parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength)),
      0,
    );
    try {
      while (rest.length > 0) {
        let moved = Math.min(rest[0].length, inMemory - position);
        if (moved > 0) {
          this.memory ??= Buffer.allocUnsafeSlow(inMemory);
          copy(rest[0].subarray(0, moved), this.memory.subarray(position, position + moved));
        } else {
          this.fd ??= createNameless();
          moved = move(this.fd, rest, position - inMemory);
          if (moved === 0) throw new Error('it ends too early');
        }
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
