import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { persistently } from '../../src/output/write.js';
import {
  CLFMERGE,
  clfmerge,
  folderWith,
  has,
  mergeFiles,
  ok,
  shell,
  start,
} from '../support/commands.js';
import { record, times } from '../support/logs.js';

const big = times(100_000, record).join('');

describe('getopt forms', () => {
  const files = { a: [`h ${record(2)}`, `h ${record(1)}`] };
  const kept = record(2, 'http://h/2') + record(1, 'http://h/1');

  test.each([
    '-b0 -d a',
    '-db 0 a',
    '-db0 a',
    'a -d -b 0',
    '-b 5 -d -b 0 -- a',
    '--buffer-size=0 --domains a',
  ])('%s', (args) =>
    expect(clfmerge(args.split(' '), { cwd: folderWith(files) })).toEqual(ok(kept)),
  );

  test.each(['007', '1e3', '0x10', 'true', 'false', 'help', '"q"'])('a file named %s', (name) => {
    expect(mergeFiles({ [name]: record(0) }, '-d')).toEqual(ok(record(0)));
  });

  test('a file named like an option, after --', () => {
    expect(mergeFiles({ '-b': record(0) }, '--')).toEqual(ok(record(0)));
  });
});

describe('exit 0', () => {
  test('no files: silent, and stdin is not read', async () => {
    const running = start(CLFMERGE, []);
    running.child.stdin.write(record(0));
    expect([(await running.exited)[0], running.stdout, running.stderr]).toEqual([0, '', '']);
  });

  test
    .skipIf(!has('bash'))
    .each([
      'cat a | clfmerge - b',
      'cat a | clfmerge /dev/stdin b',
      'clfmerge - b < a',
      'clfmerge <(cat a) <(sleep 0.2; cat b) /dev/null',
      'mkfifo p q; (sleep 0.3; cat b > q; cat a > p) & clfmerge p q',
    ])('%s', (script) => {
    const cwd = folderWith({ a: [record(0), record(2)], b: record(1) });
    expect(shell(script, cwd)).toEqual(ok(times(3, record).join('')));
  });

  test('the help is one screen of grouped options', () => {
    const lines = clfmerge(['-h']).stdout.trimEnd().split('\n');
    expect(lines.length).toBeLessThanOrEqual(32);
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
    expect(lines.filter((line) => /^\w.*:$/.test(line))).toHaveLength(4);
  });

  test.each(['-h', '--help'])('%s', (flag) => {
    expect(clfmerge([flag])).toEqual(ok(expect.stringMatching(/^Usage: clfmerge.*--assume-zone/s)));
  });

  test('--version', () => {
    expect(clfmerge(['--version'])).toEqual(ok(`clfmerge ${manifest.version}\n`));
  });

  test('a directory is skipped with a notice', () => {
    const result = clfmerge(['.', 'a'], { cwd: folderWith({ a: record(0) }) });
    expect(result).toEqual({
      ...ok(record(0)),
      stderr: 'clfmerge: .: skipped: it is a directory; -r reads the files in it\n',
    });
  });

  test.skipIf(!has('bash'))('the output among the inputs is skipped with a notice', () => {
    const cwd = folderWith({ 'a.log': big });
    const { status, stderr } = shell('for run in 1 2; do clfmerge *.log > merged.log; done', cwd);
    expect([status, stderr]).toEqual([0, 'clfmerge: merged.log: skipped: it is the output\n']);
    expect(readFileSync(join(cwd, 'merged.log'), 'latin1') === big).toBe(true);
  });
});

test.each([
  '-x',
  '--nope',
  '-b',
  '-b -1',
  '-b 1.5',
  '-b 1e3',
  '-b x -b 1',
  '-b=',
  '--zone Mars/Base',
  '--quiet=1',
])('exit 1: %s', (args) => {
  const stderr = expect.stringMatching(/^clfmerge: .*--help.*\n$/);
  expect(clfmerge(args.split(' '))).toEqual({ status: 1, stdout: '', stderr });
});

describe('exit 2', () => {
  test('every file that cannot be opened is named, before any output', () => {
    expect(clfmerge(['x', 'a', 'a/y'], { cwd: folderWith({ a: record(0) }) })).toEqual({
      status: 2,
      stdout: '',
      stderr:
        'clfmerge: cannot open x: no such file or directory\n' +
        'clfmerge: cannot open a/y: not a directory\n',
    });
  });
});

describe('exit 3', () => {
  test.skipIf(!existsSync('/dev/full') || !has('bash'))('output fails on its only line', () => {
    const { status, stderr } = shell('clfmerge a > /dev/full', folderWith({ a: record(0) }));
    expect([status, stderr]).toEqual([3, expect.stringMatching(/^clfmerge: .*no space left.*\n$/)]);
  });

  test.skipIf(!has('bash'))('the reader closes the pipe: silent', () => {
    const result = shell('set -o pipefail; clfmerge a | head -1', folderWith({ a: big }));
    expect(result).toEqual({ status: 3, stdout: record(0), stderr: '' });
  });

  test('at once, though an input is still open', async () => {
    const { child, exited } = start(CLFMERGE, ['-b0', '-']);
    child.stdout.destroy();
    child.stdin.on('error', () => {}).write(big.slice(0, 1_900_000));
    expect((await exited)[0]).toBe(3);
  });
});

describe('nothing is lost', () => {
  test('to a slow reader of a non-blocking stdout', async () => {
    // Touching process.stdout is what makes Node's pipes non-blocking.
    const script = `process.stdout; process.argv.splice(1, 0, ''); require(${JSON.stringify(CLFMERGE)})`;
    const child = spawn(process.execPath, ['-e', script, 'a'], { cwd: folderWith({ a: big }) });
    const exited = once(child, 'close');
    let output = '';
    for await (const chunk of child.stdout) {
      output += chunk;
      await sleep(2);
    }
    expect([(await exited)[0], output === big]).toEqual([0, true]);
  });

  test('to short writes and EAGAIN', async () => {
    let output = '';
    let calls = 0;
    const write = persistently(async (buffers) => {
      if (++calls % 3 === 0) throw Object.assign(new Error('busy'), { code: 'EAGAIN' });
      const taken = Buffer.concat(buffers).subarray(0, calls % 5);
      output += taken;
      return taken.length;
    });
    await write(['one ', '', 'two ', 'three'].map((text) => Buffer.from(text)));
    expect(output).toBe('one two three');
  });
});
