import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../units.js';
import type { Store } from './store.js';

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
      // The jitter keeps two loaders that have collided from colliding again.
      await sleep(PAUSES[tries] * SECOND * (0.75 + Math.random() / 2), undefined, { signal });
    }
  }
}
