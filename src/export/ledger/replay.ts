import type { ByteSource, FoundInput } from '../../input/input.js';
import type { Place } from '../../input/which-log.js';
import { Scratch } from '../../output/scratch.js';
import { MiB } from '../../units.js';

const IN_MEMORY = 16 * MiB;

/** Lets a pipe be peeked at like a file, by keeping what has been read of it. */
export class Replay implements FoundInput {
  readonly name: string;
  readonly place: Place;
  readonly isLive: boolean | undefined;
  private readonly pipe: ByteSource;
  private readonly kept = new Scratch(IN_MEMORY);
  private failure: unknown;

  constructor(input: FoundInput) {
    this.name = input.name;
    this.place = input.place;
    this.isLive = input.isLive;
    this.pipe = input.open();
  }

  peek(from = 0): ByteSource {
    return { read: this.reader(from, true), close() {} };
  }

  open(from = 0): ByteSource {
    return { read: this.reader(from, false), close: () => this.close() };
  }

  close(): void {
    this.pipe.close();
    this.kept.close();
  }

  private reader(from: number, keeps: boolean): ByteSource['read'] {
    const { kept } = this;
    let position = from;
    return async (into, at, length) => {
      while (position >= kept.size) {
        const received = await this.receive(into.subarray(at, at + length), keeps);
        if (received <= 0 || !keeps) return received;
      }
      const part = into.subarray(at, at + Math.min(length, kept.size - position));
      position = kept.read([part], position);
      return part.length;
    };
  }

  /** After a failure bytes are missing, so every later read fails as well. */
  private async receive(into: Buffer, keeps: boolean): Promise<number> {
    if (this.failure) throw this.failure;
    try {
      const received = await this.pipe.read(into, 0, into.length);
      if (received > 0 && keeps) this.kept.append([into.subarray(0, received)]);
      return received;
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }
}
