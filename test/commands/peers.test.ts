import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { generateLogs } from '../../bench/generate.js';
import {
  clfmerge,
  execute,
  folderWith,
  has,
  hasShared,
  mergeFiles,
  SHARED,
  shell,
} from '../support/commands.js';
import { linesOf, record, stamp, times } from '../support/logs.js';

const DEBIAN_CLFMERGE = '/usr/bin/clfmerge';
const DATE_KEYS = ['-s', '-t', ' ', '-k4.9,4.12n', '-k4.5,4.7M', '-k4.2,4.3n', '-k4.14,4.21'];

describe.skipIf(!has('clfdomainsplit'))('Debian’s logtools', () => {
  test.each([[[]], [['-d']], [['-b', '2000', '-d']], [['-b', '0']]])(
    'clfmerge %j agrees',
    (args) => {
      const prefix = (i) => (args.includes('-d') ? `www.site${i % 7}.example ` : '');
      const lines = times(30_000, (i) => prefix(i) + record((i % 11 ? i : i - 40.5) * 200));
      const files = Object.fromEntries(
        times(3, (file) => [`f${file}`, lines.filter((_, i) => (i * i + (i >> 3)) % 3 === file)]),
      );
      const options = { cwd: folderWith(files) };
      const ours = clfmerge([...args, ...Object.keys(files)], options).stdout;
      expect(linesOf(ours)).toHaveLength(lines.length);
      expect(
        ours === execute(DEBIAN_CLFMERGE, [...args, ...Object.keys(files)], options).stdout,
      ).toBe(true);
    },
  );

  test('clfdomainsplit splits our -d output', () => {
    const hosts = ['WWW.A.com', 'b.org', '[2001:db8::1]:443', '2001:db8::2', '-', ''];
    const lines = times(60, (i) => `${hosts[i % 6]} ${record(i)}`);
    lines.push(`a.com ::1 - - ${stamp(99)} "OPTIONS * HTTP/1.0" 200 -\n`);
    const cwd = folderWith({ a: lines });
    expect(
      shell('mkdir out; clfmerge -d a > m && clfdomainsplit -i m -o out -d rest', cwd).status,
    ).toBe(0);
    const split = readdirSync(join(cwd, 'out')).map((name) =>
      readFileSync(join(cwd, 'out', name), 'latin1'),
    );
    // It passes over the lines that name no host.
    expect(linesOf(split.join(''))).toHaveLength(40);
    expect(linesOf(split.find((text) => text.includes('b.org')))).toHaveLength(10);
  });
});

test.skipIf(!has('sort'))('with ties, the output is that of sort -s', () => {
  const files = generateLogs(folderWith(), { lines: 60_000, files: 5 });
  const sorted = execute('sort', [...DATE_KEYS, ...files], {
    env: { ...process.env, LC_ALL: 'C' },
  });
  expect(clfmerge(files).stdout === sorted.stdout).toBe(true);
});

test.skipIf(!has('webalizer'))('Webalizer counts every record of a mixed-zone merge', () => {
  const day = (zone) => times(1440, (minute) => record(minute * 60, '/', zone));
  const cwd = folderWith({ a: day('+0000'), b: day('-0500'), conf: '' });
  const count = (args) =>
    shell(`clfmerge ${args} a b > m; webalizer -c conf -i -o . m`, cwd).stdout;
  expect(count('')).toMatch(/^2880 records in/m);
  expect(count('--zone keep')).toMatch(/^2880 records \(\d+ ignored\)/m);
});

describe.skipIf(!hasShared)('public logs', () => {
  test.each([
    ['apachelogs-vhost-combined.log', 1],
    ['elastic-apache-combined.log', 0],
    ['filebeat/apache-test.log', 0],
    ['filebeat/haproxy-httplog.log', 0],
    ['filebeat/nginx-test-xff.log', 0],
    ['jc/common-log-format.log', 2],
  ])('%s has every line accounted for', (name, junk) => {
    const text = readFileSync(join(SHARED, 'logs', name), 'latin1');
    const lines = linesOf(`${text}\n`).filter((line) => line.trim());
    for (const ways of [1, 3, 7]) {
      const files = Object.fromEntries(
        times(ways, (file) => [`f${file}`, lines.filter((_, i) => i % ways === file)]),
      );
      const { status, stdout, stderr } = mergeFiles(files, '--zone', 'keep', '-v');
      const rejected = stderr.match(/(?<=: no timestamp: ).*\n/g) ?? [];
      expect([status, rejected.length]).toEqual([0, junk]);
      expect([...linesOf(stdout), ...rejected].sort()).toEqual(lines.toSorted());
      expect(linesOf(mergeFiles(files).stdout)).toHaveLength(lines.length - junk);
    }
  });
});
