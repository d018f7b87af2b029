import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLFEXPORT, start, until } from '../../support/commands.js';
import { freshFolder } from '../../support/folder-target.js';
import { history, onHost, visits } from '../../support/histories.js';
import { testExactlyOnce } from '../../support/loading.js';

testExactlyOnce(() => freshFolder('%F/%H/%M'));

test('a line that another version has rejected is tried again', async () => {
  const target = freshFolder();
  const text = visits(0, 1000);
  const { load, write, holds } = history(target, {
    a: text.replace('Mar/2024:10:08:21', 'Mxr/2024:10:08:21'),
  });
  expect(load('a').stderr).toMatch(/a:502: /);
  // As if this version could read what the other could not.
  write('a', text);
  const ledger = join(target.folder, '_clfexport/ledger.json');
  writeFileSync(ledger, readFileSync(ledger, 'utf8').replace(/(reader\\":\\")/, '$1other '));
  expect(load('-v a').stderr).toMatch(/1 row added, 999 there already/);
  await holds(text);
});

describe('the lock', () => {
  /** Stops a loader while it writes rows. */
  async function stopInCommit(target, cwd) {
    const running = start(CLFEXPORT, [...target.args, 'a'], { cwd, env: onHost('container') });
    const staging = join(target.folder, '_clfexport');
    mkdirSync(staging);
    await until(() => readdirSync(staging).some((name) => name.endsWith('.tmp')));
    running.child.kill('SIGSTOP');
    expect(existsSync(join(staging, 'lock'))).toBe(true);
    return running;
  }

  test('of a loader on another host expires, and one that has lost it commits nothing', async () => {
    const text = visits(0, 80_000);
    const [killed, stalled] = await Promise.all(
      ['SIGKILL', 'SIGCONT'].map(async (signal) => {
        const target = freshFolder('%F/%H');
        const { cwd, holds } = history(target, { a: text });
        const first = await stopInCommit(target, cwd);
        if (signal === 'SIGKILL') first.child.kill(signal);
        expect((await start(CLFEXPORT, [...target.args, 'a'], { cwd }).exited)[0]).toBe(0);
        first.child.kill(signal);
        const [status] = await first.exited;
        await holds(text);
        return status;
      }),
    );
    expect([killed, stalled]).toEqual([null, 0]);
  });
});
