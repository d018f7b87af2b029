import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, systemCode } from '../errors.js';
import type { Descriptors } from './descriptors.js';
import { type FilePath, fromLatin1 } from './file-path.js';
import type { Feed, Input } from './input.js';
import { LiveFile } from './live-file.js';
import { identityOf, RegularFile } from './regular-file.js';
import type { Observer } from './report.js';
import { unrotated } from './rotation.js';

/** Polling works on every file system, which change notification does not. */
const POLL_MS = 50;

/** Watches the paths of live logs for the new files that rotation puts there. */
export class Follower implements Feed {
  isStopped = false;
  private lives: LiveFile[] = [];
  private readonly paths = new Set<string>();
  private readonly unreadable = new Set<string>();
  private nextLook = 0;

  constructor(
    readonly delay: number,
    private readonly descriptors: Descriptors,
    private readonly observer: Observer,
    private readonly outputIdentity: string | undefined,
  ) {}

  get isWatching(): boolean {
    return this.paths.size > 0;
  }

  follow(file: RegularFile): LiveFile {
    const isInUse = (identity: string) =>
      identity === this.outputIdentity ||
      this.lives.some((other) => other.isCurrent && other.file.identity === identity);
    const life = new LiveFile(file, this.descriptors, this.observer, isInUse);
    this.lives.push(life);
    this.paths.add(file.path.latin1);
    return life;
  }

  pause(): Promise<void> {
    return sleep(POLL_MS);
  }

  discover(): Input[] {
    if (performance.now() < this.nextLook && !this.isStopped) return [];
    this.nextLook = performance.now() + POLL_MS / 2;
    this.lives = this.lives.filter((life) => life.isCurrent);
    const followed = new Set(this.lives.map((life) => life.file.identity));
    // What turns up as access.log.1 has been read already, as access.log.
    const isRotatedName = (path: string) =>
      unrotated(path) !== path && this.paths.has(unrotated(path));
    return [...this.paths].flatMap((path) =>
      isRotatedName(path) ? [] : this.lookAt(fromLatin1(path), followed),
    );
  }

  close(): void {
    for (const life of this.lives) life.close();
  }

  private lookAt(path: FilePath, followed: Set<string>): LiveFile[] {
    try {
      const stats = statSync(path.bytes, { bigint: true });
      if (!stats.isFile() || followed.has(identityOf(stats))) return [];
      const life = this.follow(RegularFile.open(path, this.descriptors));
      followed.add(life.file.identity);
      this.unreadable.delete(path.name);
      return [life];
    } catch (error) {
      if (systemCode(error) !== 'ENOENT' && !this.unreadable.has(path.name)) {
        this.unreadable.add(path.name);
        const reason = `${describeError(error)}; still trying`;
        this.observer.onNotice?.({ kind: 'skipped', name: path.name, reason });
      }
      return [];
    }
  }
}
