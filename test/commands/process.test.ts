import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  CLFEXPORT,
  CLFMERGE,
  execute,
  folderWith,
  has,
  ok,
  shell,
  start,
  until,
} from '../support/commands.js';
import { linesOf, record, times } from '../support/logs.js';

describe.each([CLFMERGE, CLFEXPORT])('under --follow, %s', (command) => {
  test.each(['SIGUSR1', 'SIGHUP'])('goes on in silence after %s', async (signal) => {
    const cwd = folderWith({ a: record(0) });
    const live = start(command, ['-f', '--delay', '0.1', 'a'], { cwd });
    for (let lines = 1; lines <= 3; lines++) {
      await until(() => linesOf(live.stdout).length === lines || live.child.exitCode !== null);
      live.child.kill(signal);
      appendFileSync(join(cwd, 'a'), record(lines));
    }
    expect([live.child.exitCode, live.stderr]).toEqual([null, '']);
  });
});

test.skipIf(!has('script', 'bash'))('on a terminal, SIGHUP ends a live merge in good order', () => {
  const cwd = folderWith({ a: `${record(0)}junk\n` });
  const live = `"${process.execPath}" "${CLFMERGE}" -f --delay 99 a >out`;
  // Anchored, since the screen starts with a copy of this command.
  const hangUp =
    'until grep -q "^clfmerge.*junk" screen; do sleep 0.05; done; kill -HUP $!; wait $!';
  expect(shell(`script -qfec '${live} & ${hangUp}' screen`, cwd).status).toBe(0);
  expect(readFileSync(join(cwd, 'out'), 'latin1')).toBe(record(0));
});

describe.skipIf(!has('bash'))('with few descriptors', () => {
  const logs = (count) =>
    folderWith(Object.fromEntries(times(count, (i) => [`logs/${i}`, record(i)])));

  test.each([
    [1024, 1100],
    [1024, 995],
    [32, 40],
  ])('ulimit -n %i is enough for %i files', (limit, count) => {
    const cwd = logs(count);
    for (const command of [
      'clfmerge -o out.gz',
      'clfexport -o out.orc',
      'clfexport --params -o out.snappy.orc',
      'clfexport -o lake/ --partition %F',
    ]) {
      expect([command, shell(`ulimit -n ${limit}; ${command} -r logs`, cwd)]).toEqual([
        command,
        ok(''),
      ]);
    }
  });

  test.each(['clfmerge', 'clfexport'])('%s --version needs no more than 32', (command) => {
    expect(shell(`ulimit -n 32; ${command} --version`)).toEqual(ok(expect.stringMatching(command)));
  });
});

test.each([
  [0, 'a'],
  [1, '--no-such-option'],
  [2, 'missing'],
])('exit status %i comes without process.exit, which can hang', (status, argument) => {
  const cwd = folderWith({
    a: record(0),
    'spy.cjs': 'process.exit = () => process.kill(process.pid, 9);',
  });
  for (const command of [CLFMERGE, CLFEXPORT])
    expect(execute(process.execPath, ['-r', './spy.cjs', command, argument], { cwd }).status).toBe(
      status,
    );
});

test('something that stays open does not keep a finished command alive', () => {
  const cwd = folderWith({ 'busy.cjs': 'setInterval(() => {}, 1000);' });
  expect(execute(process.execPath, ['-r', './busy.cjs', CLFMERGE, 'missing'], { cwd }).status).toBe(
    2,
  );
});
