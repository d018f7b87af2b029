import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unrotated } from '../../../src/input/rotation.js';
import { folderWith } from '../../support/commands.js';
import { dataFiles, parseNdjson } from '../../support/export.js';
import { testExactlyOnce } from '../../support/loading.js';

testExactlyOnce(() => {
  const folder = folderWith();
  const rows = () =>
    dataFiles(folder).flatMap((name) => parseNdjson(readFileSync(join(folder, name), 'utf8')));
  return {
    args: ['-o', folder, '--partition', '%F/%H/%M', '--format', 'ndjson'],
    rows,
    count: () => rows().length,
  };
});

test.each([
  'access.log.1',
  'access.log.1000.gz',
  'access.log.old',
  'access.1.log',
  'access-2024-03-10.log.zst',
  'access.log-20240310',
  'access.log.2024-03-10_10',
  'access.log-2024031010.backup',
])('%s is a rotation of access.log', (name) => {
  expect(unrotated(name)).toBe('access.log');
});

test.each(['web1.log', 'web-2.log', '10.0.0.1.log'])('%s is a log of its own', (name) => {
  expect(unrotated(name)).toBe(name);
});
