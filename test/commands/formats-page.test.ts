import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { FORMAT_NAMES } from '../../src/log-format/formats.js';
import { folderWith, has, ok, ROOT, shell } from '../support/commands.js';
import { stamp, times } from '../support/logs.js';

const page = readFileSync(join(ROOT, 'docs/formats.md'), 'utf8');

test('the table of docs/formats.md has every name', () => {
  const table = /^\| Logs \|.*?\n\n/ms.exec(page)[0];
  const names = table
    .split('\n')
    .flatMap((row) => row.split(' | ')[1]?.match(/(?<=`)[a-z][-\w]*/g) ?? []);
  expect(names.toSorted()).toEqual(FORMAT_NAMES.toSorted());
});

test.skipIf(!has('bash'))('its command and its query give the latency by site', async () => {
  const [, command, query] = /percentile.*?```sh\n(.*?)```\s*```sql\n(.*?)```/s.exec(page);
  const linesOf = (host, unit) =>
    times(101, (i) => `${host} ::1 ${stamp(i)} "GET / HTTP/1.1" 200 ${(i * unit).toFixed(3)}\n`);
  const cwd = folderWith({
    'access.log': [...linesOf('a.example', 0.001), ...linesOf('B.example', 0.01)],
  });
  expect(shell(command, cwd)).toEqual(ok(''));
  const connection = await (
    await DuckDBInstance.create(':memory:', { file_search_path: cwd })
  ).connect();
  expect((await connection.runAndReadAll(query)).getRows()).toEqual([
    ['b.example', 0.95],
    ['a.example', 0.095],
  ]);
});
