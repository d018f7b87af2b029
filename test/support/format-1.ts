import { rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CLFEXPORT, has, ROOT, start } from './commands.js';
import { history, onHost, probes, SILENT, visits } from './histories.js';

export const FIXTURES = join(ROOT, 'test/fixtures/format-1');

/**
 * Version 0.1.0 loaded the first three of these on the host web1, from a folder that is gone, and only from 10:00:10
 * on, and the last one with `--source edge`.
 */
const LOADED = {
  'access.log': visits(0, 40),
  'a.log': probes(10, 13),
  'b.log': probes(10, 13) + visits(13, 19, 'b'),
  'edge.log': visits(50, 52),
};

export function testFormat1(formerTarget) {
  const all = Object.values(LOADED);
  const env = onHost('web1');

  describe.skipIf(!has('bash'))('what version 0.1.0 has loaded', () => {
    test('goes on, however the logs have been renamed, and though runs are killed', async () => {
      const target = await formerTarget();
      const { run, load, append, compress, holds, cwd } = history(target, LOADED);
      append('access.log', visits(40, 45));
      append('a.log', probes(13, 14));
      compress('access.log');
      run('mv a.log a-old');
      const files = ['access.log.gz', 'a-old', 'b.log'];
      for (let wait = 60; wait < 200; wait += 20) {
        const { child, exited } = start(CLFEXPORT, [...target.args, ...files], { cwd, env });
        await sleep(wait);
        child.kill('SIGKILL');
        await exited;
      }
      expect(load(`-q ${files.join(' ')}`, { env })).toEqual(SILENT);
      expect(load('--source edge edge.log')).toEqual(SILENT);
      expect(load('*')).toEqual(SILENT);
      await holds(...all, visits(40, 45), probes(13, 14));
    });

    test('is not loaded again from an older copy, or after the loss of its tail', async () => {
      const { load, path, append, holds } = history(await formerTarget(), LOADED);
      rmSync(path('edge.log'));
      truncateSync(path('access.log'), visits(0, 38).length);
      expect(load('access.log', { env }).stderr).toMatch(
        /access.log:37: taken for an earlier copy/,
      );
      truncateSync(path('access.log'), visits(0, 36).length);
      append('access.log', visits(40, 49));
      expect(load('access.log', { env }).stderr).toMatch(/access.log:37: from about here on/);
      await holds(...all, visits(40, 49));
    });
  });
}
