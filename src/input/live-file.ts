import { SECOND } from '../units.js';
import { type ByteSource, type FoundInput, IDLE } from './input.js';
import { LineSplitter } from './line-splitter.js';
import { Opening } from './opening.js';
import { type RegularFile, Truncated } from './regular-file.js';
import type { Place, Sighting } from './which-log.js';

/** A server goes on writing to a deleted log until it is told to open the new one. */
const GRACE_AFTER_DELETION = 10 * SECOND;

/** Finds the file in which a life goes on, once its own has been truncated or deleted. */
interface Sequels {
  findCopy(life: LiveFile): RegularFile | undefined;
  findReplacement(life: LiveFile, isLastChance: boolean): RegularFile | undefined;
}

/**
 * One life of a log that is still being written. It goes on when the file is renamed, or
 * replaced with a longer copy, and ends when the file is deleted, or truncated.
 */
export class LiveFile implements FoundInput, Sighting {
  readonly name: string;
  readonly isLive = true;
  place: Place;
  readonly beginning = new Opening();
  /** Whether this life still has the file that its log is written to. */
  isCurrent = true;
  private hasEnded = false;
  private readonly splitter = new LineSplitter();
  /** When it ends, once its file is deleted and has stopped growing. */
  private deadline: number | undefined;

  constructor(
    public file: RegularFile,
    private readonly sequels: Sequels,
  ) {
    this.name = file.path.name;
    this.place = file.place;
  }

  peek(from = 0): ByteSource {
    let position = from;
    const read = async (into: Buffer, at: number, length: number) => {
      const received = this.read(into, at, length, position);
      position += Math.max(0, received);
      return received;
    };
    return { read, close() {} };
  }

  open(from = 0): ByteSource {
    return { ...this.peek(from), close: () => this.close() };
  }

  close(): void {
    this.isCurrent = false;
    this.hasEnded = true;
    this.file.release();
  }

  private read(into: Buffer, at: number, length: number, position: number): number {
    if (this.hasEnded) return 0;
    let received: number;
    try {
      received = this.file.read(into, at, length, position);
    } catch (error) {
      if (!(error instanceof Truncated && this.isCurrent)) throw error;
      this.moveToCopy();
      return this.read(into, at, length, position);
    }
    if (!this.beginning.proof && position <= this.splitter.size) {
      const fresh = into.subarray(at + this.splitter.size - position, at + received);
      for (const line of this.splitter.split(fresh)) this.beginning.add(line);
    }
    if (received > 0) this.deadline = undefined;
    if (received > 0 || !this.isCurrent) return received;
    if (!this.file.isDeleted()) return IDLE;
    this.deadline ??= performance.now() + GRACE_AFTER_DELETION;
    const isOver = performance.now() > this.deadline;
    if (this.moveToReplacement(isOver)) return this.read(into, at, length, position);
    return isOver ? 0 : IDLE;
  }

  private moveToReplacement(isLastChance: boolean): boolean {
    const replacement = this.sequels.findReplacement(this, isLastChance);
    if (!replacement) return false;
    this.file.release();
    replacement.mark = this.file.mark;
    this.file = replacement;
    this.deadline = undefined;
    this.place = replacement.place;
    return true;
  }

  private moveToCopy(): void {
    this.isCurrent = false;
    const copy = this.sequels.findCopy(this);
    this.file.release();
    if (copy) this.file = copy;
    else this.hasEnded = true;
  }
}
