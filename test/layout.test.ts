import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/commands.js';

test('each folder imports only those above it in the table of docs/architecture.md', () => {
  const page = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');
  const folders = [...page.matchAll(/^\| `src\/([-\w]+)`/gm)].map((match) => match[1]);
  const rankOf = (path) => folders.indexOf(path.split('/')[0]);
  const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((path) =>
    /\/.*\.ts$/.test(path),
  );
  expect(files.filter((path) => rankOf(path) < 0)).toEqual([]);
  const upwards = files.flatMap((path) =>
    [...readFileSync(join(ROOT, 'src', path), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)]
      .filter(([, target]) => rankOf(join(dirname(path), target)) > rankOf(path))
      .map(([, target]) => `${path} imports ${target}`),
  );
  expect(upwards).toEqual([]);
});
