import { expect, test, vi } from 'vitest';
import { patienceUntil } from '../../../src/export/ledger/retry.js';

// Through the command, outlasting the ordinary retries would take a quarter of a minute.
const pauses = vi.hoisted(() => []);
vi.mock('node:timers/promises', () => ({ setTimeout: async (ms) => pauses.push(ms) }));

test('a busy server is waited for over an hour, in short pauses, with one notice', async () => {
  const tell = vi.fn();
  const attempt = async () => (pauses.length < 1000 ? Promise.reject('busy') : 'done');
  expect(await patienceUntil(undefined, tell)(attempt, (error) => error === 'busy')).toBe('done');
  expect(tell).toHaveBeenCalledOnce();
  expect(pauses.reduce((sum, ms) => sum + ms)).toBeGreaterThan(3_600_000);
  expect(Math.max(...pauses)).toBeLessThanOrEqual(10_000);
});
