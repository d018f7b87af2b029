import type { BigIntStats } from 'node:fs';
import { codecOf } from './codecs.js';
import { likelyCopiesOf } from './copies.js';
import type { Descriptors } from './descriptors.js';
import type { FilePath } from './file-path.js';
import type { LiveFile } from './live-file.js';
import { identityOf, RegularFile } from './regular-file.js';
import type { Observer } from './report.js';
import { fileIdOf, readBeginning, reasonToEquate, type Sighting, statsOf } from './which-log.js';

/** A deleted log is looked for among so many of the files that are named most like it. */
const NAMESAKES = 8;

/** Knows which life has which file, and finds the one in which a life goes on. */
export class FollowedFiles {
  /** By identity: the life that has each file. */
  readonly followed = new Map<string, LiveFile>();
  /** By file id: copies of what has been read, and those that a life has gone on in. */
  readonly copies = new Set<string>();
  private readonly taken = new Set<string>();

  constructor(
    private readonly descriptors: Descriptors,
    private readonly observer: Observer,
    private readonly outputIdentity: string | undefined,
  ) {}

  /** After copytruncate, the lines logged since the last look exist only in the copy. */
  findCopy(life: LiveFile): RegularFile | undefined {
    const { mark, path } = life.file;
    for (const [candidate, stats] of likelyCopiesOf(path)) {
      if (this.isInUse(stats) || stats.size < mark.at + mark.bytes.length) continue;
      const copy = this.openIfPossible(candidate);
      if (copy && continues(copy, life)) {
        this.copies.add(copy.id);
        this.taken.add(copy.id);
        return copy;
      }
      copy?.release();
    }
    this.observer.onNotice?.({ kind: 'truncated', name: life.name });
    return undefined;
  }

  /** rsync brings new lines in a new file. It stands at the same path or, if the log has been rotated meanwhile, somewhere beside it. */
  findReplacement(life: LiveFile, isLastChance: boolean): RegularFile | undefined {
    const { path, size, identity } = life.file;
    const { key, proof } = life.beginning;
    let tries = NAMESAKES;
    const candidates =
      isLastChance && proof ? likelyCopiesOf(path) : [[path, statsOf(path)] as const];
    for (const [candidate, stats] of key ? candidates : []) {
      if (tries-- === 0) break;
      if (!stats?.isFile() || stats.size < size + Number(isLastChance) || this.isInUse(stats))
        continue;
      const file = this.openIfPossible(candidate);
      if (file && continues(file, life)) {
        this.copies.delete(file.id);
        this.followed.delete(identity);
        this.followed.set(file.identity, life);
        return file;
      }
      file?.release();
    }
    return undefined;
  }

  private isInUse(stats: BigIntStats): boolean {
    const [identity, id] = [identityOf(stats), fileIdOf(stats)];
    return (
      identity === this.outputIdentity ||
      this.followed.get(identity)?.place.file === id ||
      this.taken.has(id)
    );
  }

  private openIfPossible(path: FilePath): RegularFile | undefined {
    try {
      return RegularFile.open(path, this.descriptors);
    } catch {
      return undefined;
    }
  }
}

/** Whether a file has what has been read of a life. */
function continues(file: RegularFile, life: LiveFile): boolean {
  if (codecOf(file.head) || !file.has(life.file.mark)) return false;
  return reasonToEquate(sightingOf(file), life, () => true) !== undefined;
}

export function sightingOf(file: RegularFile): Sighting {
  const read = (into: Buffer, position: number) => file.read(into, 0, into.length, position);
  return { beginning: readBeginning(read, 'proof'), place: file.place };
}
