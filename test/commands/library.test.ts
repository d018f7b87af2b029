import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MergeError, merge, mergeLines, mergeToFile } from '../../src/index.js';
import { execute, folderWith, ROOT, until } from '../support/commands.js';
import { record, START, times } from '../support/logs.js';

const big = times(200_000, record).join('');
const pathOf = (content) => join(folderWith({ a: content }), 'a');

test('paths, Node streams, web streams and generators merge together', async () => {
  async function* generated() {
    yield record(3);
  }
  const web = new Blob([record(2)]).stream();
  const merged = merge([generated(), web, Readable.from([gzipSync(record(1))]), pathOf(record(0))]);
  expect(await text(merged)).toBe(times(4, record).join(''));
});

describe('a source may be', () => {
  const lines = times(3, record);
  const all = lines.join('');
  const bare = lines.map((line) => line.trimEnd());

  test.each([
    ['one path', () => pathOf(all)],
    ['a set of paths', () => new Set([pathOf(all)])],
    ['a file: URL', () => pathToFileURL(pathOf(all))],
    ['a file: URL as text', () => [pathToFileURL(pathOf(all)).href]],
    ['bytes', () => Buffer.from(all)],
    ['one stream', () => Readable.from([all])],
    ['text in pieces', () => [Readable.from(all.match(/.{1,50}/gs))]],
    ['lines', () => [Readable.from(bare)]],
    ['one line', () => [Readable.from(bare.slice(0, 1)), Readable.from(bare.slice(1))]],
    ['lines of readline', () => [createInterface(Readable.from([all]))[Symbol.asyncIterator]()]],
    ['the lines of another merge', () => [mergeLines(pathOf(all))]],
  ])('%s', async (_, sources) => expect(await text(merge(sources()))).toBe(all));
});

test.each([
  () => merge(),
  () => merge([7]),
  () => merge([['a.log']]),
  () => merge([new URL('https://user:secret@example.com/a.log')]),
  () => merge([], null),
  () => merge([], { since: {} }),
  () => merge([], { since: START }),
  () => merge([], { zone: 2 }),
  () => merge([], { onReject: true }),
  () => merge([], { signal: new AbortController() }),
  () => merge([Readable.from([{ status: 200 }])]).toArray(),
  () => mergeToFile([]),
])('%s is a usage error', async (call) => {
  await expect((async () => call())()).rejects.toMatchObject({
    code: 'usage',
    message: expect.not.stringContaining('secret'),
  });
});

test('a time may be epoch milliseconds', async () => {
  const range = { since: (START + 1) * 1000, until: Date.now() };
  expect(await text(merge(pathOf(times(2, record)), range))).toBe(record(1));
});

test('chunks stay as they were given', async () => {
  const chunks = await merge([pathOf(big)], { bufferSize: 5 }).toArray();
  expect(String(Buffer.concat(chunks)) === big).toBe(true);
});

test('lines, options, rejections and statistics', async () => {
  const rejected = [];
  const lines = mergeLines([pathOf(`${record(9, '/a\rb')}junk\n${record(1)}`)], {
    since: new Date((START + 5) * 1000),
    onReject: ({ line, cause, text }) => rejected.push([line, cause, String(text)]),
  });
  expect(await lines.toArray()).toEqual([record(9, '/a\rb').trimEnd()]);
  expect(rejected).toEqual([[2, 'no timestamp', 'junk']]);
  expect(lines.statistics).toMatchObject([{ records: 2, rejected: 1, latest: (START + 9) * 1000 }]);
});

test('an unread stream stops reading', async () => {
  const merged = merge([pathOf(big.repeat(3))], { bufferSize: 0 });
  await until(() => merged.readableLength > 0);
  // Each turn of the event loop would be time enough for a megabyte.
  for (let turn = 0; turn < 2000; turn++) await nextTurn();
  expect(merged.statistics[0].records).toBeLessThan(200_000);
  merged.destroy();
});

test.each([merge, mergeLines])(
  'a broken input fails the stream after all else is read',
  async (open) => {
    const items = [];
    const reading = (async () => {
      for await (const item of open([
        pathOf(gzipSync(big).subarray(0, 15)),
        pathOf(times(99, record)),
      ])) {
        items.push(item);
        await sleep(1);
      }
    })();
    await expect(reading).rejects.toMatchObject({ code: 'input' });
    expect(items.join('').match(/GET/g)).toHaveLength(99);
  },
);

test('bad options and missing files throw at once', () => {
  expect(() => merge([], { bufferSize: -1 })).toThrow(MergeError);
  expect(() => merge([], { since: new Date(Number.NaN) })).toThrow(/is not a time/);
  expect(() => merge(['/no/such/file'])).toThrow(/cannot open/);
});

test('an abort ends a merge that is waiting, and releases its inputs', async () => {
  const quiet = new PassThrough();
  quiet.write(record(0).slice(0, -2));
  const cwd = folderWith();
  const merging = mergeToFile([quiet], join(cwd, 'out'), { signal: AbortSignal.timeout(50) });
  await expect(merging).rejects.toMatchObject({ name: 'TimeoutError' });
  expect([quiet.destroyed, readdirSync(cwd)]).toEqual([true, []]);
});

test('leaving the loop releases the inputs', async () => {
  const endless = new PassThrough();
  endless.write(big);
  for await (const _ of mergeLines([endless], { bufferSize: 0 })) break;
  await until(() => endless.destroyed);
  expect(endless.readableEnded).toBe(false);
});

test('stop() ends a live merge with its lines', async () => {
  const live = mergeLines([pathOf(record(0))], { follow: true, delay: 1000 });
  live.stop();
  expect(await live.toArray()).toHaveLength(1);
});

describe('the examples of docs/library.md', () => {
  const page = readFileSync(join(ROOT, 'docs/library.md'), 'utf8');
  const examples = [...page.matchAll(/^```js\n(.*?)```\n\n```text\n(.*?)```/gms)];

  test('all show their output', () => {
    expect(examples).toHaveLength(page.match(/^```js/gm).length);
  });

  test.each(examples.map((match) => match.slice(1)))('number %#', (code, output) => {
    const cwd = folderWith({ 'example.mjs': code });
    cpSync(join(ROOT, 'samples'), join(cwd, 'samples'), { recursive: true });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules/clfmerge'));
    expect(execute(process.execPath, ['example.mjs'], { cwd })).toEqual({
      status: 0,
      stdout: output,
      stderr: '',
    });
  });
});
