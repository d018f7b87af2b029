import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLFMERGE, clfmerge, folderWith, has, mergeFiles, ok, shell } from '../support/commands.js';
import { runEngine } from '../support/engine.js';
import { linesOf, record, times } from '../support/logs.js';

const MiB = 2 ** 20;
const clean = times(3, record).join('');

test('odd bytes inside a line are kept', () => {
  const text = record(0, '/\xff\xfe\x80') + record(1, '/a\0b') + record(2, '/a\rb');
  expect(mergeFiles({ a: text })).toEqual(ok(text));
});

test.each([
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['no final newline', clean.trimEnd()],
  ['a byte-order mark', `\xef\xbb\xbf${clean}`],
  ['byte-order marks of joined files', clean.replace(/^1/gm, '\xef\xbb\xbf1')],
  ['blank lines', `\n \t\n${clean}\r\n\n`],
])('%s: the clean file’s result', async (_, text) => {
  expect(mergeFiles({ a: text })).toEqual(ok(clean));
  expect((await runEngine([text], { sizes: { round: 1 } })).output).toBe(clean);
});

test('more lines in one read than are usual', () => {
  const text = record(0, '/a') + '\n'.repeat(200_000) + record(1, '/b');
  expect(mergeFiles({ a: text })).toEqual(ok(record(0, '/a') + record(1, '/b')));
});

test('a process id before the stamp of only some lines', () => {
  const prefixes = ['', '', 'Mar 10 10:00:05 web1 httpd[42]: ', 'Mar 10 10:00:05 web1 httpd[42]: '];
  const lines = Array.from({ length: 12 }, (_, i) => prefixes[i % 4] + record(i, `/${i}`));
  expect(mergeFiles({ a: lines.toReversed().join('') })).toEqual(ok(lines.join('')));
});

test('a torn start that looks like a prefix does not hide the stamp', () => {
  const torn = record(1).replace(/^[^[]*/, '2024-03-10T10:00:0');
  expect(mergeFiles({ a: record(2) + torn + record(0) })).toEqual(ok(record(0) + torn + record(2)));
});

const PADDED = 'clfmerge: a:1: NUL bytes before the line were dropped\n';

test('NULs before lines and at the end are dropped, with one notice', async () => {
  const text = `${clean.replace(/^1/gm, `${'\0'.repeat(5000)}1`)}\0\0`;
  expect(mergeFiles({ a: text })).toEqual({ ...ok(clean), stderr: PADDED });
  expect((await runEngine([text], { sizes: { round: 1 } })).output).toBe(clean);
});

test('gigabytes of NULs before a line are dropped', () => {
  const cwd = folderWith({ a: '' });
  truncateSync(join(cwd, 'a'), 2 ** 31 + 5);
  appendFileSync(join(cwd, 'a'), clean);
  expect(clfmerge(['a'], { cwd })).toEqual({ ...ok(clean), stderr: PADDED });
});

test.each([
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
  ['UTF-16', Buffer.from(clean, 'utf16le')],
  ['UTF-16', Buffer.from(clean, 'utf16le').swap16()],
  ['CR only', clean.replaceAll('\n', '\r')],
  ['CR only', '1710064800 /in-a-stated-format\r'.repeat(2)],
  ['CR only', clean.replaceAll('\n', '\r').repeat(100_000)],
])('%s is named as the cause', (cause, content) => {
  const { status, stdout, stderr } = mergeFiles({ odd: content, b: record(9) });
  expect([status, stdout]).toEqual([2, record(9)]);
  expect(stderr).toMatch(new RegExp(`^clfmerge: odd: .*${cause}.*\n$`));
});

describe('a long line', () => {
  const ofLength = (length) => record(1, '/'.repeat(length + 1 - record(1, '').length));

  test('is whole up to 16 MiB', () => {
    const text = record(0) + ofLength(16 * MiB) + record(2);
    expect(mergeFiles({ a: text }).stdout === text).toBe(true);
  });

  test.each([16 * MiB + 1, 40 * MiB])('of %i bytes is rejected', (length) => {
    const { status, stdout, stderr } = mergeFiles({
      a: [record(0), ofLength(length), 'x\n', record(2)],
    });
    expect([status, stdout]).toEqual([0, record(0) + record(2)]);
    expect(stderr).toMatch(/^clfmerge: a:2: longer than 16 MiB: 192.{197}\nclfmerge: a:3: .*x\n$/);
  });
});

describe('a rejected line', () => {
  const good = times(150, record);
  const junk = { a: ['first\n', ...good, ...times(149, (i) => `junk ${i}\n`)] };

  test('goes to stderr as it is', () => {
    expect(mergeFiles({ a: ['\x1b[2J\xff\n', record(0)] })).toEqual({
      ...ok(record(0)),
      stderr: 'clfmerge: a:1: no timestamp: \x1b[2J\xff\n',
    });
  });

  test.skipIf(!has('script'))('has its control bytes escaped on a terminal', () => {
    const cwd = folderWith({ a: [record(0), '\x1b[2J\x07\xc2\x9b\n'] });
    const { stdout } = shell(
      `script -qec '"${process.execPath}" "${CLFMERGE}" a >out' /dev/null`,
      cwd,
    );
    expect(stdout).toBe('clfmerge: a:2: no timestamp: \\x1b[2J\\x07\\xc2\\x9b\r\n');
  });

  test('past 100 is only counted', () => {
    const messages = linesOf(mergeFiles(junk).stderr);
    expect(messages).toHaveLength(101);
    expect(messages[100]).toMatch(/a: 50 more lines rejected, 150 in all/);
  });

  test('is always shown under -v, before a summary', () => {
    const { stderr } = mergeFiles(junk, '-v');
    expect(stderr.match(/no timestamp/g)).toHaveLength(150);
    expect(stderr).toMatch(/150 lines merged.* 150 rejected/);
  });

  test('is never shown under -q', () => {
    expect(mergeFiles(junk, '-q')).toEqual(ok(good.join('')));
  });
});
