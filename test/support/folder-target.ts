import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './commands.js';
import { dataFiles, parseNdjson } from './export.js';

/** A folder to load into, as `testExactlyOnce` and `testHistories` want it. */
export function freshFolder(partition = '%F', folder = folderWith()) {
  const rows = () =>
    dataFiles(folder).flatMap((name) => parseNdjson(readFileSync(join(folder, name), 'utf8')));
  return {
    folder,
    args: ['-o', folder, '--partition', partition, '--format', 'ndjson'],
    options: { output: folder, partition, format: 'ndjson' },
    rows,
    count: () => rows().length,
    empty() {
      for (const name of dataFiles(folder)) rmSync(join(folder, name));
    },
  };
}
