import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLFEXPORT, clfexport, hasShared, SHARED, start } from './support/commands.js';
import { combined } from './support/export.js';
import { loadingInto, testExactlyOnce } from './support/loading.js';
import { times } from './support/logs.js';
import { YdbStandIn } from './support/ydb.js';

const ydb = new YdbStandIn();
let tables = 0;

beforeAll(() => ydb.start());
afterAll(() => ydb.server.forceShutdown());

function freshTable(table = `logs/t${++tables}`) {
  const rows = () => [...(ydb.tables.get(table)?.rows.values() ?? [])];
  return {
    args: ['--to', `grpc://127.0.0.1:${ydb.port}/local`, '--table', table],
    rows,
    count: () => rows().length,
  };
}

testExactlyOnce(freshTable, { lines: 10_000 });

test.skipIf(!hasShared)('the table is that of the reference', () => {
  const page = readFileSync(join(SHARED, 'reference/ydb-nginx-table.txt'), 'utf8');
  const ours = clfexport([
    ...freshTable('transfer_recipe/access_log').args,
    '--layout',
    'nginx',
    '--ddl',
  ]).stdout;
  const [created, wanted] = [ours, page].map((text) =>
    /CREATE TABLE.*?;/s.exec(text)[0].replaceAll('`', ''),
  );
  expect(created).toBe(wanted);
});

test('the nginx layout with a TTL gets typed rows', async () => {
  const target = freshTable();
  await loadingInto(target, { a: `\n${combined(0, '/é')}`.replace('é', '\xc3\xa9') }).load(
    '--layout',
    'nginx',
    '--ttl',
    'PT24H',
    'a',
  );
  expect(ydb.definitions.at(-1)).toMatch(
    /KEY \(`partition`, `offset`, `line`\)\n\) WITH \(TTL = Interval\("PT24H"\) ON `time_local`\)$/,
  );
  expect(target.rows().map(Object.values)).toEqual([
    [
      0,
      1,
      2,
      '192.0.2.1',
      '-',
      new Date('2024-03-10T10:00Z'),
      'GET',
      '/é',
      'HTTP/1.1',
      200,
      5,
      '-',
      'A',
    ],
  ]);
});

test('a batch is sent at 8 MB', async () => {
  const line = combined(0, '/'.padEnd(1001 - combined(0, '/').length, 'x'));
  ydb.upserts = [];
  await loadingInto(freshTable(), { a: times(20_000, () => line) }).load('a');
  expect(ydb.upserts.map((rows) => Math.floor(rows / 1000))).toEqual([8, 8, 3]);
});

test('a failed upsert is retried if that may help, and is otherwise an error', async () => {
  const target = freshTable();
  const { load, expectToHold } = loadingInto(target, { a: combined(0, '/') });
  ydb.failures = ['OVERLOADED', 'BAD_REQUEST'];
  expect(await load('a')).toEqual({
    status: 3,
    stderr: expect.stringContaining('BAD_REQUEST: as the test asked'),
  });
  ydb.failures = ['UNAVAILABLE'];
  expect(await load('a')).toEqual({ status: 0, stderr: '' });
  await expectToHold('a');
});

test('a time that Timestamp cannot hold is null, with a notice', async () => {
  const target = freshTable();
  const { stderr } = await loadingInto(target, { a: combined(-2e9, '/') }).load('a');
  expect([stderr, target.rows()[0].timestamp]).toEqual([
    expect.stringMatching(/a:1: timestamp is out of/),
    null,
  ]);
});

test('a token comes from the environment', async () => {
  await start(CLFEXPORT, freshTable().args, { env: { YDB_ACCESS_TOKEN_CREDENTIALS: 'ticket' } })
    .exited;
  expect(ydb.tokens).toContain('ticket');
});
