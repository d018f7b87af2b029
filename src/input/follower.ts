import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, systemCode } from '../errors.js';
import { KiB, SECOND } from '../units.js';
import { codecOf } from './codecs.js';
import { likelyCopiesOf } from './copies.js';
import type { Descriptors } from './descriptors.js';
import { type FilePath, fromLatin1 } from './file-path.js';
import type { Feed, Gate, Input } from './input.js';
import { LiveFile } from './live-file.js';
import { identityOf, RegularFile } from './regular-file.js';
import type { Observer } from './report.js';
import { fileIdOf, readBeginning, reasonToEquate, type Sighting, statsOf } from './which-log.js';

/** Polling works on every file system, which change notification does not. */
const POLL_MS = 50;
/** The time between logrotate's copy and its truncation. */
const COPY_MS = SECOND;
/** A file with no time in so many bytes is not waited for, so that its lines get reported. */
const HEADERS = 4 * KiB;
/** For each path. A copy turns up soon after a life's end, or not at all. */
const REMEMBERED_LIVES = 4;

/** Watches the paths of live logs for the new files that rotation puts there. */
export class Follower implements Feed {
  isStopped = false;
  /** By path: the last few lives that started there. */
  private readonly lives = new Map<string, LiveFile[]>();
  /** By identity: the life that has each file. */
  private readonly followed = new Map<string, LiveFile>();
  /** By file id: copies of what has been read, and those that a life has gone on in. */
  private readonly copies = new Set<string>();
  private readonly taken = new Set<string>();
  /** By file id: when a file was first seen that may be such a copy. */
  private readonly doubtfulSince = new Map<string, number>();
  private readonly unreadable = new Set<string>();
  private nextLook = 0;

  constructor(
    readonly delay: number,
    private readonly descriptors: Descriptors,
    private readonly observer: Observer,
    private readonly outputIdentity: string | undefined,
    private readonly gate: Gate | undefined,
  ) {}

  get isWatching(): boolean {
    return this.lives.size > 0 || this.gate?.isHolding === true;
  }

  follow(file: RegularFile): LiveFile {
    const life = new LiveFile(
      file,
      (truncated) => this.findCopy(truncated),
      (deleted) => this.findReplacement(deleted),
    );
    const earlier = this.lives.get(file.path.latin1) ?? [];
    this.lives.set(file.path.latin1, [life, ...earlier.slice(0, REMEMBERED_LIVES - 1)]);
    this.followed.set(file.identity, life);
    return life;
  }

  pause(): Promise<void> {
    return sleep(POLL_MS);
  }

  async discover(): Promise<Input[]> {
    if (performance.now() < this.nextLook && !this.isStopped) return [];
    this.nextLook = performance.now() + POLL_MS / 2;
    const found = [...this.lives.keys()].flatMap((path) => this.lookAt(fromLatin1(path)) ?? []);
    return this.gate?.admit(found, this.isStopped) ?? found;
  }

  close(): void {
    for (const life of [...this.followed.values(), ...[...this.lives.values()].flat()])
      life.close();
  }

  private lookAt(path: FilePath): LiveFile | undefined {
    try {
      const stats = statSync(path.bytes, { bigint: true });
      const identity = identityOf(stats);
      if (!stats.isFile() || this.followed.get(identity)?.isCurrent) return undefined;
      if (this.copies.has(fileIdOf(stats))) return undefined;
      const file = RegularFile.open(path, this.descriptors);
      this.unreadable.delete(path.name);
      // A file that was truncated holds a new log, whatever that starts with.
      const isReborn = this.followed.get(identity)?.place.file === file.id;
      if (isReborn || this.isNewLog(file)) return this.follow(file);
      file.release();
    } catch (error) {
      if (systemCode(error) !== 'ENOENT' && !this.unreadable.has(path.name)) {
        this.unreadable.add(path.name);
        const reason = `${describeError(error)}; still trying`;
        this.observer.onNotice?.({ kind: 'skipped', name: path.name, reason });
      }
    }
    return undefined;
  }

  /** False for a copy of what has been read, and for now if that cannot be told yet. */
  private isNewLog(file: RegularFile): boolean {
    const seen = sightingOf(file);
    if (seen.beginning.key === undefined) return file.size > HEADERS;
    const alike = [...this.lives.values()]
      .flat()
      .filter((life) => life.beginning.key === seen.beginning.key);
    const isCopyOf = (life: LiveFile) => {
      const reason = reasonToEquate(seen, life, () => !life.isCurrent);
      return reason === 'content' || (reason === 'heir' && file.has(life.file.mark));
    };
    if (alike.some(isCopyOf)) {
      this.copies.add(file.id);
      return false;
    }
    // It may be the copy of a file that is about to be truncated, or just get the same probes.
    const since = this.doubtfulSince.get(file.id) ?? performance.now();
    const mayBeCopy = alike.some((life) => life.isCurrent) && !this.isStopped;
    if (mayBeCopy && performance.now() < since + COPY_MS) {
      this.doubtfulSince.set(file.id, since);
      return false;
    }
    this.doubtfulSince.delete(file.id);
    return true;
  }

  private findCopy(life: LiveFile): RegularFile | undefined {
    const { mark, path } = life.file;
    for (const [candidate, stats] of likelyCopiesOf(path)) {
      const identity = identityOf(stats);
      const isInUse =
        identity === this.outputIdentity ||
        this.followed.get(identity)?.place.file === fileIdOf(stats) ||
        this.taken.has(fileIdOf(stats));
      if (isInUse || stats.size < mark.at + mark.bytes.length) continue;
      const copy = this.openIfPossible(candidate);
      const isSame = (file: RegularFile) =>
        !codecOf(file.head) && file.has(mark) && reasonToEquate(sightingOf(file), life, () => true);
      if (copy && isSame(copy)) {
        this.copies.add(copy.id);
        this.taken.add(copy.id);
        return copy;
      }
      copy?.release();
    }
    this.observer.onNotice?.({ kind: 'truncated', name: life.name });
    return undefined;
  }

  private findReplacement(life: LiveFile): RegularFile | undefined {
    const { path, mark, size, identity } = life.file;
    const stats = life.beginning.key ? statsOf(path) : undefined;
    if (!stats?.isFile() || stats.size < size || this.followed.get(identityOf(stats))?.isCurrent)
      return undefined;
    const file = this.openIfPossible(path);
    if (file?.has(mark) && reasonToEquate(sightingOf(file), life, () => true)) {
      this.copies.delete(file.id);
      this.followed.delete(identity);
      this.followed.set(file.identity, life);
      return file;
    }
    file?.release();
    return undefined;
  }

  private openIfPossible(path: FilePath): RegularFile | undefined {
    try {
      return RegularFile.open(path, this.descriptors);
    } catch {
      return undefined;
    }
  }
}

function sightingOf(file: RegularFile): Sighting {
  const read = (into: Buffer, position: number) => file.read(into, 0, into.length, position);
  return { beginning: readBeginning(read, 'proof'), place: file.place };
}
