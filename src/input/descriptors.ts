import { closeSync, constants, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { systemCode } from '../errors.js';

/** Left free for the output, child processes and Node itself. */
const HEADROOM = 12;

/** Something that can give up its descriptor, and get another when it needs one. */
export interface Holder {
  release(): void;
}

/**
 * Files stay open for as long as the system allows, since an open file is safe from renaming.
 * When descriptors run out, the one held longest is given up.
 */
export class Descriptors {
  private readonly holders = new Set<Holder>();
  private limit = Infinity;

  open(path: string): number {
    for (;;) {
      this.shed();
      try {
        // Without O_NONBLOCK, a named pipe would stop the whole process until it has a writer.
        return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      } catch (error) {
        if (!isOutOfDescriptors(error) || this.holders.size === 0) throw error;
        this.limit = Math.max(1, this.holders.size - HEADROOM);
      }
    }
  }

  hold(holder: Holder): void {
    this.holders.add(holder);
  }

  forget(holder: Holder): void {
    this.holders.delete(holder);
  }

  /** Frees descriptors for code that does not get its own through `open`. */
  ensureHeadroom(): void {
    const probes: number[] = [];
    try {
      while (probes.length < HEADROOM) probes.push(this.open(devNull));
    } catch (error) {
      if (!isOutOfDescriptors(error)) throw error;
    } finally {
      for (const probe of probes) closeSync(probe);
    }
  }

  private shed(): void {
    for (const holder of this.holders) {
      if (this.holders.size < this.limit) break;
      holder.release();
    }
  }
}

export function isOutOfDescriptors(error: unknown): boolean {
  return systemCode(error) === 'EMFILE' || systemCode(error) === 'ENFILE';
}
