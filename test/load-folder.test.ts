import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './support/commands.js';
import { dataFiles, parseNdjson } from './support/export.js';
import { testExactlyOnce } from './support/loading.js';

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
