import { describe, expect, test } from 'vitest';
import { parseZone } from '../../src/time/zone.js';
import { clfmerge, folderWith, mergeFiles } from '../support/commands.js';
import { runEngine } from '../support/engine.js';
import { inShape, linesOf, record, SHAPES, stamp, stamped, times } from '../support/logs.js';

async function instantRead(line, settings = {}) {
  const { statistics, output } = await runEngine([line], settings);
  expect(output).toBe(line);
  return new Date(statistics[0].earliest).toISOString();
}

describe('timestamps', () => {
  test.each([
    ['10/Mar/2024:10:00:00 -0700', '2024-03-10T17:00:00.000Z'],
    ['10/Mar/2024:10:00:00 +0330', '2024-03-10T06:30:00.000Z'],
    ...['-0000', '+00:00', 'UTC', 'GMT'].map((zone) => [
      `10/Mar/2024:10:00:00 ${zone}`,
      '2024-03-10T10:00:00.000Z',
    ]),
    ['9/Mar/2024:10:00:00 +0000', '2024-03-09T10:00:00.000Z'],
    ...['mar', 'MAR', 'March'].map((month) => [
      `10/${month}/2024:10:00:00 +0000`,
      '2024-03-10T10:00:00.000Z',
    ]),
    ['10/September/2024:10:00:00 +0000', '2024-09-10T10:00:00.000Z'],
    ['10-Mar-2024:10:00:00 +0000', '2024-03-10T10:00:00.000Z'],
    ['10/Mar/2024 10:00:00', '2024-03-10T10:00:00.000Z'],
    ['31/Dec/2016:23:59:60 +0000', '2016-12-31T23:59:59.999Z'],
    ['10/Mar/2024:10:00:00.584', '2024-03-10T10:00:00.584Z'],
    ['10/Mar/2024:10:00:00.5 +0000', '2024-03-10T10:00:00.500Z'],
    ['10/Mar/2024:10:00:00.584999 +0000', '2024-03-10T10:00:00.584Z'],
    ['2024-03-10T10:00:00Z', '2024-03-10T10:00:00.000Z'],
    ['2024-03-10 10:00:00 +0100', '2024-03-10T09:00:00.000Z'],
    ['29/Feb/2400:00:00:00 +0000', '2400-02-29T00:00:00.000Z'],
    ['01/Jan/1969:00:00:00 +0000', '1969-01-01T00:00:00.000Z'],
  ])('[%s] is %s', async (text, instant) => {
    expect(await instantRead(stamped(`[${text}]`))).toBe(instant);
  });

  test.each(SHAPES)('is found in %s', async (shape) => {
    expect(await instantRead(inShape(shape, stamp(7)))).toBe('2024-03-10T10:00:07.000Z');
  });

  test.each([
    [stamped('[30/Feb/2024:10:00:00 +0000]'), 'impossible date'],
    [stamped('[10/Mar/2024:24:00:00 +0000]'), 'impossible time of day'],
    [stamped('[10/Mar/2024:10:0::00 +0000]'), 'malformed timestamp'],
    [stamped('[10/Mar/2024:10:00:00 +2500]'), 'impossible zone offset'],
    [stamped('[10/Mar/2024:10:00:00 +0060]'), 'impossible zone offset'],
    [stamped('[10/Mar/2024:10:00:00 CST]'), 'unknown zone'],
    [stamped('[10/Foo/2024:10:00:00 +0000]'), 'unknown month'],
    [stamped('[10/03/2024:10:00:00 +0000]'), 'ambiguous date (day or month first?)'],
    ['192.0.2.1 - - [10/Mar/2024:10:00:00 +00\n', 'unclosed timestamp'],
    ['hello\n', 'no timestamp'],
    [stamped('-', `/${stamp(0)}`), 'no timestamp'],
    [`192.0.2.1 - - - "GET /\\"" 200 5 "${stamp(0)}" "a ${stamp(0)}"\n`, 'no timestamp'],
    [stamped('[31/Apr/2024:10:00:00 +0000]', `/${stamp(0)}`), 'impossible date'],
    [`[Sun Mar 10 10:00:00.123456 2024] [core:error] no /${stamp(0)}\n`, 'error log line'],
    [`2024/03/10 10:00:00 [error] 7#7: no /${stamp(0)}\n`, 'error log line'],
  ])('%j is rejected: %s', async (line, cause) => {
    const { output, rejected } = await runEngine([[record(0), line]]);
    expect(output).toBe(record(0));
    expect(rejected).toEqual([{ name: '0', line: 2, cause, text: line.trimEnd() }]);
  });

  test('no result depends on TZ or LANG', () => {
    const cwd = folderWith({ a: [record(5), stamped('[10/Mar/2024:10:00:01]')] });
    const env = { ...process.env, TZ: 'America/Denver', LANG: 'tr_TR.UTF-8', LC_ALL: 'de_DE' };
    expect(clfmerge(['a'], { cwd, env })).toEqual(clfmerge(['a'], { cwd }));
    expect(clfmerge(['-h'], { env })).toEqual(clfmerge(['-h']));
  });

  test('a file with no record gets one notice', () => {
    const errors = times(500, (i) => `2024/03/10 10:00:00 [error] ${i}\n`);
    expect(mergeFiles({ 'error.log': errors, a: record(0) })).toEqual({
      status: 0,
      stdout: record(0),
      stderr: `clfmerge: error.log:1: no records, 500 lines rejected; the first: error log line: ${errors[0]}`,
    });
  });
});

describe('a stamp without a zone', () => {
  const bare = stamped('[10/Mar/2024:12:00:01]');
  const zoned = [record(0, '/', '+0200'), record(2, '/', '+0200')];

  test('is in the zone of the first input that starts with one', () => {
    expect(mergeFiles({ bare, zoned }).stdout).toBe(zoned[0] + bare + zoned[1]);
  });

  test('gets a notice if the inputs offer several', () => {
    expect(mergeFiles({ bare, zoned }).stderr).toBe('');
    expect(mergeFiles({ bare, zoned, utc: record(0) }).stderr).toMatch(/bare: .*no zone.*\+0200/);
  });

  test('or in that of --assume-zone', () => {
    const { stdout } = mergeFiles({ bare, zoned }, '--assume-zone', '+0300', '--zone', 'keep');
    expect(stdout).toBe(bare + zoned.join(''));
  });

  test('follows its neighbours through the hour that repeats', async () => {
    const clocks = ['01:59', '02:20', '02:59', '02:01', '02:40', '03:00'];
    const lines = clocks.map((clock) => stamped(`[27/Oct/2024:${clock}:00]`));
    const { output } = await runEngine([lines], { assumeZone: parseZone('Europe/Berlin') });
    expect(output).toBe(lines.join(''));
    const args = [
      '--assume-zone',
      'Europe/Berlin',
      '--zone',
      'UTC',
      '--since',
      '2024-10-27T01:00Z',
    ];
    expect(mergeFiles({ lines }, ...args).stdout.match(/(?<=2024:)\d+:\d+/g)).toEqual([
      '01:01',
      '01:40',
      '02:00',
    ]);
  });
});

describe('zones', () => {
  const log = (from, to, zone) => times(to - from, (i) => record((from + i) * 60, '/', zone));
  const zonesIn = (text) => [...new Set(text.match(/[+-]\d{4}(?=\])/g))];

  test.each([
    ['in one file', { a: [...log(0, 9, '+0100'), ...log(9, 20, '+0200')] }],
    ['between rotated files', { a: log(9, 20, '+0100'), b: log(0, 9, '+0200') }],
    [
      'on several servers',
      {
        a: [...log(0, 9, '-0400'), ...log(9, 20, '-0500')],
        b: [...log(2, 9, '-0400'), ...log(9, 25, '-0500')],
        c: log(12, 20, '-0500'),
      },
    ],
    [
      'beside a log that is silent all summer',
      { a: [...log(0, 1, '+0100'), ...log(4e5, 4e5 + 1, '+0100')], b: log(2e5, 2e5 + 5, '+0200') },
    ],
  ])('a daylight-saving change %s is kept', (_, files) => {
    const { stdout, stderr } = mergeFiles(files);
    expect(linesOf(stdout).sort()).toEqual(Object.values(files).flat().sort());
    expect(stderr).toBe('');
  });

  test.each([
    ['far apart', { a: log(0, 5, '+0200'), b: log(50, 55, '-0500') }],
    ['an hour apart over the same time', { a: log(0, 9, '+0200'), b: log(3, 12, '+0100') }],
  ])('first stamps %s are restated in UTC', (_, files) => {
    const { stdout, stderr } = mergeFiles(files);
    expect(zonesIn(stdout)).toEqual(['+0000']);
    expect(stderr).toMatch(/^clfmerge: .*mix time zones.* UTC.*\n$/);
  });

  test.each(['-0500', '+0100'])('a later change to %s is restated in the zone written', (zone) => {
    const files = { a: log(0, 20, '+0200'), b: [...log(0, 9, '+0200'), ...log(9, 15, zone)] };
    const { stdout, stderr } = mergeFiles(files);
    expect(linesOf(stdout).sort()).toEqual([...files.a, ...log(0, 15, '+0200')].sort());
    expect(stderr).toMatch(/^clfmerge: .*restated in \+0200.*\n$/);
  });

  test.each([[[]], [['-b', '2000']], [['-b', '0']], [['--exact']]])(
    'a mix that shows later keeps the zone written, with %j',
    (args) => {
      const a = times(40_000, (i) => record(i, '/', '+0100'));
      const b = times(20_000, (i) => record(30_000 + i, '/', '+0200'));
      expect(zonesIn(mergeFiles({ a, b }, ...args).stdout)).toEqual(['+0100']);
    },
  );

  test('--zone keep never restates', () => {
    const files = { a: log(0, 1, '+0200'), b: log(1, 2, '-0500') };
    const result = mergeFiles(files, '--zone', 'keep');
    expect(result).toEqual({ status: 0, stdout: files.a[0] + files.b[0], stderr: '' });
  });

  test.each([
    ['UTC', '10/Mar/2024:23:30:00 -0700', '11/Mar/2024:06:30:00 +0000'],
    ['+0200', '9/march/2024:10:00:00.25', '09/Mar/2024:12:00:00.25 +0200'],
    ['-0330', '2024-01-01T00:00:00Z', '2023-12-31T20:30:00-03:30'],
    ['+0100', '31/Dec/2016:23:59:60 +0000', '01/Jan/2017:00:59:60 +0100'],
    ['Europe/Berlin', '31/Mar/2024:00:59:59 +0000', '31/Mar/2024:01:59:59 +0100'],
    ['Europe/Berlin', '31/Mar/2024:01:00:00 +0000', '31/Mar/2024:03:00:00 +0200'],
  ])('--zone %s restates [%s]', (zone, before, after) => {
    expect(mergeFiles({ a: stamped(`[${before}]`) }, '--zone', zone).stdout).toBe(
      stamped(`[${after}]`),
    );
  });
});
