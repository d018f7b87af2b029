import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { exportTo } from '../../../src/export.js';
import { CLFEXPORT, clfexport, folderWith, has, start, until } from '../../support/commands.js';
import { combined, dataFiles, parseCsv } from '../../support/export.js';
import { freshFolder } from '../../support/folder-target.js';
import { history, onHost, visits } from '../../support/histories.js';
import { testExactlyOnce } from '../../support/loading.js';
import { times } from '../../support/logs.js';

testExactlyOnce(() => freshFolder('%F/%H/%M'));

test.skipIf(!has('bash'))('a line that another version has rejected is tried again', async () => {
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

test('a later run keeps the columns of earlier parameters in its files', () => {
  const cwd = folderWith({ a: combined(0, '/?x=1'), b: combined(1, '/'), c: combined(2, '/?y=2') });
  for (const name of 'abc')
    clfexport(['-o', 'd', '--partition', '%S', '--format', 'csv', '--params', name], { cwd });
  const tables = dataFiles(join(cwd, 'd')).map((name) =>
    parseCsv(readFileSync(join(cwd, 'd', name), 'utf8')).map((cells) => cells.slice(11).join()),
  );
  expect(tables).toEqual([
    ['x', '1'],
    ['x', ''],
    ['x,y', ',2'],
  ]);
});

describe('the lock', () => {
  const STOP_AT_SECOND_FILE = `import fs from 'fs/promises';
    const { open } = fs;
    let files = 0;
    fs.open = async (path, ...rest) => {
      const handle = await open(path, ...rest);
      if (/_clfexport.[^/]*$/.test(path) && ++files === 2) process.kill(process.pid, 'SIGSTOP');
      return handle;
    }`;

  /** Gives a loader that has stopped while it writes rows. */
  async function stoppedInCommit({ args, folder }, cwd) {
    const env = onHost('container', STOP_AT_SECOND_FILE);
    const running = start(CLFEXPORT, [...args, '-v', '--params', 'a', 'b'], { cwd, env });
    const staging = join(folder, '_clfexport');
    mkdirSync(staging, { recursive: true });
    await until(() => readdirSync(staging).filter((name) => name.endsWith('.tmp')).length === 2);
    expect(existsSync(join(staging, 'lock'))).toBe(true);
    return running;
  }

  test('of a loader on another host expires, and one that has lost it tries again', async () => {
    const [a, b] = [visits(0, 4000, '?a='), visits(0, 4000, '?b=')];
    const torn = `${visits(0, 1).slice(0, 46)}\n`;
    const [killed, stalled] = await Promise.all(
      ['SIGKILL', 'SIGCONT'].map(async (signal) => {
        const target = freshFolder('%F/%H');
        const { cwd, holds } = history(target, { a, b: b + torn });
        const first = await stoppedInCommit(target, cwd);
        if (signal === 'SIGKILL') first.child.kill(signal);
        const second = start(CLFEXPORT, [...target.args, '--params', 'a'], { cwd });
        expect((await second.exited)[0]).toBe(0);
        await holds(a);
        first.child.kill(signal);
        const [status] = await first.exited;
        await holds(a, signal === 'SIGKILL' ? '' : b);
        return { status, stderr: first.stderr };
      }),
    );
    expect([killed.status, stalled.status]).toEqual([null, 0]);
    expect(stalled.stderr).toMatch(/4000 rows added, 4000 there already, 1 line rejected\n$/);
  });
});

test.skipIf(!has('zstd', 'xz', 'bzip2')).each(['gzip', 'zstd', 'xz', 'bzip2 -1'])(
  'an archive that %s has not finished gives the lines that it has',
  async (program) => {
    const text = visits(0, 9000);
    const target = freshFolder();
    const { run, load, holds } = history(target, { text });
    run(`${program} < text > whole; head -c $(($(wc -c < whole) * 9 / 10)) whole > a`);
    expect(load('a').status).toBe(2);
    const count = (await target.rows()).length;
    expect(count).toBeGreaterThan(1000);
    await holds(visits(0, count));
    expect(run('cp whole a; load a').status).toBe(0);
    await holds(text);
  },
);

test('a parameter does not get the name of a key of the partitions, which would hide it', () => {
  const cwd = folderWith({ a: combined(0, '/?dt=x&status=y') });
  const args = ['-o', 'd', '--partition', 'dt=%F/status=%H', '--params'];
  for (const format of ['ndjson', 'csv']) {
    rmSync(join(cwd, 'd'), { recursive: true, force: true });
    clfexport([...args, '--format', format, 'a'], { cwd });
    const text = readFileSync(join(cwd, 'd', dataFiles(join(cwd, 'd'))[0]), 'utf8');
    const names = format === 'csv' ? parseCsv(text)[0] : Object.keys(JSON.parse(text));
    expect([names[7], ...names.slice(11)]).toEqual(['status', 'dt_0', 'status_0']);
  }
});

test('batches end at the same lines, however the log comes in', async () => {
  const text = times(9000, (i) => combined(i >> 2, `/${i}`)).join('');
  const [whole, inPieces] = await Promise.all(
    [text.length, 70_001].map(async (size) => {
      const output = join(folderWith(), 'd');
      const pieces = times(Math.ceil(text.length / size), (i) => text.substr(i * size, size));
      const options = { output, partition: '%F', format: 'csv', batchSize: 100_000, source: 's' };
      await exportTo([Readable.from(pieces)], options);
      return dataFiles(output);
    }),
  );
  expect(whole).toHaveLength(Math.round(text.length / 100_000));
  expect(inPieces).toEqual(whole);
});

test('under --wall-clock, a batch ends with a day of that clock', () => {
  const log = times(300, (i) => combined(600 * i, `/${i}`).replace('+0000', '+0900')).join('');
  const cwd = folderWith({ log });
  const args = ['-o', 'd', '--partition', '%F', '--wall-clock', '--batch-size', '30k', 'log'];
  clfexport(args, { cwd });
  expect(dataFiles(join(cwd, 'd')).map((name) => name.slice(8, 10))).toEqual(['10', '11', '12']);
});
