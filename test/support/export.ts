import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { exportStream } from '../../src/export.js';
import { execute } from './commands.js';
import { linesOf, stamp } from './logs.js';

export function combined(second, target, agent = 'A') {
  return `192.0.2.1 - - ${stamp(second)} "GET ${target} HTTP/1.1" 200 5 "-" "${agent}"\n`;
}

export function exported(lines, options = {}) {
  return text(
    exportStream([Readable.from([Buffer.from([lines].flat().join(''), 'latin1')])], options),
  );
}

export const parseNdjson = (output) => linesOf(output).map((line) => JSON.parse(line));

export async function rowsOf(lines, options = {}) {
  return parseNdjson(await exported(lines, options));
}

/** Rows of cells. An empty cell without quotes is null. */
export function parseCsv(csv) {
  const rows = [[]];
  for (const [, quoted, bare, end] of csv.matchAll(
    /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))([,\n])/gy,
  )) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? (bare || null));
    if (end === '\n') rows.push([]);
  }
  return rows.slice(0, -1);
}

/** Runs one of Apache's ORC tools, which must succeed. */
export function orcTool(name, ...args) {
  const { status, stdout, stderr } = execute(`orc-${name}`, args, { encoding: 'utf8' });
  expect([status, stderr]).toEqual([0, '']);
  return stdout;
}

/** The files that Spark would see. It stays out of the ledger's folder, whose locks come and go. */
export function dataFiles(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('_'))
    .flatMap((entry) =>
      entry.isDirectory()
        ? dataFiles(join(folder, entry.name)).map((path) => join(entry.name, path))
        : entry.name,
    )
    .sort();
}

export const HOSTILE = [
  '"',
  "'; DROP TABLE t; --",
  'a,b',
  'line\nbreak\r',
  '\\.',
  '=1+1',
  '@x',
  '../../etc',
  '__proto__',
  'constructor',
  'select',
  'xmin',
  'offset',
  'Case',
  'case',
  'CASE',
  'other_params',
  '__ydb_x',
  '1st',
  'é😀\u2028',
  'n'.repeat(300),
  `${'n'.repeat(300)}2`,
  '`',
  '$1',
  '\0',
];

/** A line for each hostile text, as both a parameter's name and its value. */
export const hostileLines = HOSTILE.map((word, i) =>
  combined(i, `/?${encodeURIComponent(word)}=${encodeURIComponent(word)}`),
);
