import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { exportTo } from '../../../src/export.js';
import { execute, folderWith } from '../../support/commands.js';
import { rowsOf } from '../../support/export.js';
import { COLUMNS, randomLines } from '../../support/random-table.js';

/** Spark is a gigabyte, so this runs only when SPARK_PYTHON names a Python that has pyspark. */
const python = process.env.SPARK_PYTHON;

const FILTERS = [
  [
    "timestamp >= '2024-03-10 15:33:20'",
    (row) => Date.parse(row.timestamp) >= Date.parse('2024-03-10T15:33:20Z'),
  ],
  ["timestamp = '2024-03-10 13:00:00.25'", (row) => row.timestamp === '2024-03-10T13:00:00.250Z'],
  ["timestamp < '1970-01-01'", (row) => row.timestamp < '1970'],
  ['d BETWEEN 171000 AND 171500', (row) => row.d >= 171_000 && row.d <= 171_500],
  ['d IS NULL', (row) => row.d === null],
  ['d > 280000 AND b', (row) => row.d > 280_000 && row.b],
  ['l > 1000000000000', (row) => row.l > 1e12],
  ['i = 123456 OR i = 287654', (row) => row.i === 123_456 || row.i === 287_654],
  ['wide = 9223372036854775807', (row) => row.wide > 9e18],
  ['f < -98', (row) => row.f !== null && row.f < -98],
  ["few = '😀'", (row) => row.few === '😀'],
  ["long > 'n'", (row) => row.long > 'n'],
  ["long = repeat('z', 1500)", (row) => row.long?.[0] === 'z'],
  ["long = repeat(' ', 1500)", (row) => row.long?.[0] === ' '],
  ['absent IS NOT NULL OR none = 1', () => false],
];

test.skipIf(!python).each(['none', 'snappy', 'zstd'])(
  'Spark gives the same answers with and without filter push-down: %s',
  { timeout: 600_000 },
  async (compression) => {
    const lines = randomLines(290_001);
    const output = join(folderWith(), 'out.orc');
    await exportTo([Readable.from([lines.join('')])], { columns: COLUMNS, compression, output });
    const script = join(import.meta.dirname, '../../support/push-down.py');
    const env = { ...process.env, SPARK_LOCAL_IP: '127.0.0.1', LC_ALL: 'C.UTF-8' };
    const { stdout, stderr } = execute(python, [script, output, ...FILTERS.map(([sql]) => sql)], {
      env,
      timeout: 500_000,
    });
    expect(stdout, stderr).not.toBe('');
    const [plain, ...pushed] = JSON.parse(stdout);
    const rows = await rowsOf(lines, { columns: COLUMNS });
    expect(plain.map(([count]) => count)).toEqual(
      FILTERS.map(([, holds]) => rows.filter(holds).length),
    );
    expect(pushed).toEqual([plain, plain]);
  },
);
