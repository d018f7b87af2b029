import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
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
import { instantOf, linesOf, record, START, sortedByTime, stamp, times } from '../support/logs.js';

describe('finding files', () => {
  const tree = { 'logs/a 1': record(0), 'logs/old/b': record(1), 'logs/c\nd': record(2) };
  const all = times(3, record).join('');

  test('--files-from, with CRLF and blank lines, beside operands', () => {
    const cwd = folderWith({ ...tree, list: 'logs/old/b\r\n\r\nlogs/a 1' });
    expect(clfmerge(['--files-from', 'list', 'logs/c\nd'], { cwd })).toEqual(ok(all));
  });

  test.skipIf(!has('bash', 'find'))('--files-from - with -0', () => {
    const cwd = folderWith(tree);
    expect(shell('find logs -type f -print0 | clfmerge -0 --files-from -', cwd)).toEqual(ok(all));
    expect(shell('find logs -type f -print0 | clfmerge --files-from -', cwd).stderr).toMatch(
      'pass -0',
    );
  });

  test('an empty list is no error, and a missing one is', () => {
    expect(clfmerge(['--files-from', '-'], { input: '' })).toEqual(ok(''));
    expect(clfmerge(['--files-from', 'nowhere']).status).toBe(2);
  });

  describe.skipIf(process.platform !== 'linux' || !has('bash', 'find'))(
    'a name that is not UTF-8',
    () => {
      function folder() {
        const cwd = folderWith({ 'logs/a': record(0) });
        for (const [second, name] of [
          [1, 'caf\xe8'],
          [2, 'caf\xe9'],
        ])
          writeFileSync(Buffer.from(`${cwd}/logs/${name}`, 'latin1'), record(second));
        return cwd;
      }

      test.each([
        'clfmerge -r logs',
        'clfmerge logs/*',
        'find logs -type f | clfmerge --files-from -',
        'find logs -type f -print0 | clfmerge -0 --files-from -',
      ])('is read by %s', (script) => expect(shell(script, folder())).toEqual(ok(all)));

      test('is refused for the output, rather than changed', () => {
        expect(shell(String.raw`clfmerge -o $'caf\xe9' logs/a`, folder()).status).toBe(1);
      });
    },
  );

  test('-r reads each file once, through links and loops', () => {
    const cwd = folderWith({ ...tree, 'logs/.clfmerge-left.tmp': record(0) });
    symlinkSync('..', join(cwd, 'logs/old/up'));
    symlinkSync('old/b', join(cwd, 'logs/link'));
    expect(clfmerge(['-r', 'logs', 'logs/old'], { cwd })).toEqual(ok(all));
  });
});

describe('--since and --until', () => {
  const hours = times(48, (hour) => record(hour * 3600, '/', '+0200'));

  test.each([
    ['2024-03-10T13:00:00Z', 3],
    ['2024-03-10T13:00:00.001Z', 4],
    ['20240310T130000Z', 3],
    ['2024-03-10 13:00-01:00', 4],
    ['2024-03-10T13:00', 1],
    ['2024-03-11', 12],
    [`@${START + 7200}`, 2],
    ['11/Mar/2024', 12],
    ['10/Mar/2024:13:00:00 +0000', 3],
    ['[10/Mar/2024:13:00:00 +0000]', 3],
  ])('%s', (time, index) => {
    expect(mergeFiles({ hours }, '--since', time)).toEqual(ok(hours.slice(index).join('')));
    expect(mergeFiles({ hours }, '--until', time)).toEqual(ok(hours.slice(0, index).join('')));
  });

  test('an age counts back from now', () => {
    const ago = (seconds) => record(Math.floor(Date.now() / 1000) - START - seconds);
    const lines = [ago(8 * 86_400), ago(3 * 3600), ago(60)];
    expect(mergeFiles({ lines }, '--since', '7d', '--until', '2h')).toEqual(ok(lines[1]));
  });

  test('now, today, yesterday and a bare clock', () => {
    // A zone in which it is about noon, so that the day cannot change under the test.
    const now = Math.floor(Date.now() / 1000);
    const hoursEast = 12 - Math.floor((now % 86_400) / 3600);
    const zone = `${hoursEast < 0 ? '-' : '+'}${String(Math.abs(hoursEast)).padStart(2, '0')}00`;
    const lines = [-40, -24, -3, -1, 2].map((hour) => record(now - START + hour * 3600, '/', zone));
    const select = (...args) => mergeFiles({ lines }, ...args).stdout;
    expect(select('--since', 'yesterday', '--until', 'today')).toBe(lines[1]);
    expect(select('--since', 'today', '--until', '10:30')).toBe(lines[2]);
    expect(select('--since', '1h30m', '--until', 'now')).toBe(lines[3]);
  });

  describe('a time without a zone is read on the clock of the output', () => {
    const log = (zone) => times(180, (minute) => record(minute * 60, `/${zone}`, zone));
    const range = ['--since', '2024-03-10 11:03', '--until', '2024-03-10 11:04'];
    const clocksOf = ({ stdout }) => stdout.match(/(?<=2024:)\d+:\d+/g);
    const [berlin, utc] = [log('+0100'), log('+0000')];

    test.each([[{ berlin, utc }], [{ utc, berlin }]])('in either order of the files', (files) => {
      expect(clocksOf(mergeFiles(files, ...range))).toEqual(['11:03', '11:03']);
      expect(clocksOf(mergeFiles(files, ...range, '--zone', '-0100'))).toEqual(['11:03', '11:03']);
    });

    test('after a change to summer time', () => {
      const lines = [record(-9e5, '/', '+0000'), ...berlin];
      expect(clocksOf(mergeFiles({ lines }, ...range))).toEqual(['11:03']);
    });

    test('unless --assume-zone says otherwise', () => {
      expect(clocksOf(mergeFiles({ berlin }, ...range, '--assume-zone', 'UTC'))).toEqual(['12:03']);
    });
  });

  test.each([
    ['1h', '2h'],
    ['2024-03-11', '2024-03-10'],
    ['2024-03-10T13:00', '2024-03-10T10:30Z'],
  ])('--since %s is later than --until %s', (since, until) => {
    expect(mergeFiles({ hours }, '--since', since, '--until', until)).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('later than --until'),
    });
  });

  test.each(['tomorrow', '25:00', '1h30', '2024-02-30', '10/03/2024', '5'])(
    '%s is refused',
    (time) => {
      expect(mergeFiles({ hours }, '--since', time).status).toBe(1);
    },
  );

  test('the result is the full merge filtered, even with lines later than the window', () => {
    const a = times(80_000, (i) => record((i * 7919) % 80_000));
    const isWanted = (line) => instantOf(line) >= Date.parse('2024-03-11T00:00Z');
    const full = linesOf(mergeFiles({ a }, '-b5').stdout);
    expect(
      mergeFiles({ a }, '-b5', '--since', '2024-03-11').stdout === full.filter(isWanted).join(''),
    ).toBe(true);
  });
});

describe('--exact', () => {
  const shuffled = times(30_000, (i) => record((i * 7919) % 10_000, `/${i}`.padEnd(4000, 'x')));
  const text = shuffled.join('');

  test('sorts a shuffled pipe that does not fit in memory, and leaves no file', () => {
    const TMPDIR = folderWith();
    const { stdout, stderr } = clfmerge(['--exact', '-'], { input: text, env: { TMPDIR } });
    expect([stdout === sortedByTime(shuffled).join(''), stderr, readdirSync(TMPDIR)]).toEqual([
      true,
      '',
      [],
    ]);
  });

  test('leaves no file after a kill', async () => {
    const TMPDIR = folderWith();
    const { child, exited } = start(CLFMERGE, ['--exact', '-'], { env: { TMPDIR } });
    await new Promise((written) => child.stdin.write(text, written));
    child.kill('SIGKILL');
    await exited;
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test('names a TMPDIR that it cannot use, if it needs one', () => {
    const env = { TMPDIR: '/no/such/folder' };
    expect(clfmerge(['--exact', '-'], { input: record(1) + record(0), env })).toEqual(
      ok(record(0) + record(1)),
    );
    const { status, stderr } = clfmerge(['--exact', 'a'], { cwd: folderWith({ a: text }), env });
    expect([status, stderr]).toEqual([3, expect.stringContaining('/no/such/folder')]);
  });
});

describe('--dedupe', () => {
  const [x, y, z] = [record(0, '/x'), record(0, '/y'), record(1)];

  test('keeps a line as often as the input that has it most often', () => {
    expect(mergeFiles({ a: [x, x, y], b: [y, x, x, x, z], c: [z] }, '--dedupe')).toEqual(
      ok(x + x + y + x + z),
    );
  });

  test('is not the default', () => {
    expect(mergeFiles({ a: x, b: x })).toEqual(ok(x + x));
  });

  test('compares lines as they were logged, before -d', () => {
    const probe = `::1 - - ${stamp(0)} "OPTIONS * HTTP/1.0" 200 -\n`;
    const files = { a: `a.com ${probe}`, b: `b.com ${probe}`, copy: `a.com ${probe}` };
    expect(mergeFiles(files, '--dedupe', '-d')).toEqual(ok(probe + probe));
  });
});
