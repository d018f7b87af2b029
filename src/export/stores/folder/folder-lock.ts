import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../../../errors.js';
import { MINUTE } from '../../../units.js';

/** We cannot tell whether a process on another host is alive. */
const PATIENCE_WITH_OTHER_HOSTS = MINUTE;

/**
 * Waits for a folder's lock, and returns the way to release it. The lock is a directory that holds
 * a file named after its owner. A rename succeeds only onto an empty one, and removing a dead
 * owner's file cannot harm a newer owner, so no two processes ever both win.
 */
export async function lockFolder(folder: string, signal?: AbortSignal): Promise<() => void> {
  const lock = join(folder, 'lock');
  const owner = `${process.pid}-${startOf(process.pid)}-${Math.random().toString(36).slice(2)}@${hostname()}`;
  const bid = join(folder, `bid-${owner}`);
  for (const deadline = Date.now() + PATIENCE_WITH_OTHER_HOSTS; ; ) {
    mkdirSync(bid);
    try {
      writeFileSync(join(bid, owner), '');
      renameSync(bid, lock);
      return () => release(lock, owner);
    } catch (error) {
      rmSync(bid, { recursive: true, force: true });
      if (systemCode(error) !== 'ENOTEMPTY' && systemCode(error) !== 'EEXIST') throw error;
    }
    for (const other of ownersOf(lock)) {
      const isLocal = other.endsWith(`@${hostname()}`);
      if (isLocal && !isAlive(other)) release(lock, other);
      if (!isLocal && Date.now() > deadline)
        throw new Error(`it is locked by ${other}; if that process is gone, remove ${lock}`);
    }
    await sleep(50, undefined, { signal });
  }
}

function release(lock: string, owner: string): void {
  rmSync(join(lock, owner), { force: true });
  try {
    rmdirSync(lock);
  } catch {
    // The next owner has moved in.
  }
}

function ownersOf(lock: string): string[] {
  try {
    return readdirSync(lock);
  } catch {
    return [];
  }
}

function isAlive(owner: string): boolean {
  const [pid, start] = owner.split('-').map(Number);
  try {
    process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
  return startOf(pid) === start;
}

/** Process ids are reused, in containers at once. Linux also tells when each process started. */
function startOf(pid: number): number {
  try {
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'latin1')
      .replace(/.*\) /s, '')
      .split(' ');
    return state === 'Z' ? -1 : Number(fields[18]);
  } catch {
    return 0;
  }
}
