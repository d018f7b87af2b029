import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../units.js';
import type { Patience, Store } from './store.js';

/** Long enough together for a server to restart. */
const PAUSES = [0.1, 0.4, 1, 2, 4, 8];

/** Runs an attempt until it succeeds, fails for good, or has been tried seven times. */
export async function withRetries<T>(
  store: Store,
  attempt: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      store.close();
      signal?.throwIfAborted();
      if (tries === PAUSES.length || !store.isTransient(error)) throw error;
      await pause(tries, signal);
    }
  }
}

/** Waits until the signal at most, and tells of its first wait only. */
export function patienceUntil(signal: AbortSignal | undefined, tell: () => void): Patience {
  let hasTold = false;
  return async (attempt, isBusy) => {
    for (let tries = 0; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (!isBusy(error)) throw error;
        if (!hasTold) tell();
        hasTold = true;
        await pause(Math.min(tries, PAUSES.length - 1), signal);
      }
    }
  };
}

/** The jitter keeps two loaders that have collided from colliding again. */
function pause(tries: number, signal?: AbortSignal): Promise<void> {
  return sleep(PAUSES[tries] * SECOND * (0.75 + Math.random() / 2), undefined, { signal });
}
