import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { execute, folderWith, ok, ROOT } from '../support/commands.js';
import { combined } from '../support/export.js';

/** Packs a copy without scripts, since `prepare` would rebuild `dist` under the other tests. */
function installPacked(cwd) {
  const copy = folderWith();
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  cpSync(join(ROOT, 'dist'), join(copy, 'dist'), { recursive: true });
  const archive = execute('npm', ['pack', '--silent'], { cwd: copy }).stdout.trim();
  const installed = join(cwd, 'node_modules/clfmerge');
  mkdirSync(installed, { recursive: true });
  expect(execute('tar', ['xf', join(copy, archive), '--strip=1', '-C', installed])).toEqual(ok(''));
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));
}

test('a strict program sees rows typed by their layout and columns', () => {
  const cwd = folderWith({
    'a.log': ['503', '-'].map((status) => combined(0, '/').replace('200', status)),
  });
  installPacked(cwd);
  cpSync(join(ROOT, 'test/fixtures/typed-rows.mts'), join(cwd, 'main.mts'));
  const compiler = [
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    ...'--strict --module nodenext --target es2023 --types node --typeRoots'.split(' '),
    join(ROOT, 'node_modules/@types'),
  ];
  expect(execute(process.execPath, [...compiler, 'main.mts'], { cwd })).toEqual(ok(''));
  // A missing status is on neither side of a comparison.
  expect(execute(process.execPath, ['main.mjs'], { cwd })).toEqual(
    ok('true false 2024-03-10T10:00:00.000Z 9\nfalse false 2024-03-10T10:00:00.000Z 9\n'),
  );
});

test('a program passes what it plainly means', () => {
  const program = `
    import { mergeLines } from 'clfmerge';
    import { exportRows } from 'clfmerge/export';
    console.log((await mergeLines('a.log', { until: Date.now() }).toArray()).length);
    const lines = mergeLines([new URL('a.log', import.meta.url)]);
    for await (const row of exportRows([lines])) console.log(row.resource);
    await exportRows('junk').next().catch((error) => console.log(error.code));`;
  const log = [combined(0, '/x'), combined(1, '/y')];
  const cwd = folderWith({ 'a.log': log, junk: 'a\nb\nc\n', 'main.mjs': program });
  installPacked(cwd);
  expect(execute(process.execPath, ['main.mjs'], { cwd })).toEqual(ok('2\n/x\n/y\ninput\n'));
});
