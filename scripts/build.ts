import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Metafile } from 'esbuild';

rmSync('dist', { recursive: true, force: true });

const common = {
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // Inlines constants, which a bundle otherwise turns into variables that V8 must load and check.
  minifySyntax: true,
} as const;

await build({
  ...common,
  entryPoints: [
    'src/index.ts',
    'src/export.ts',
    'src/cli/clfexport.ts',
    'src/formats/orc/orc-thread.ts',
  ],
  format: 'esm',
  splitting: true,
  packages: 'external',
});

// clfmerge is one CommonJS file with its dependencies: Node starts that faster than a tree of modules.
const { metafile } = await build({
  ...common,
  entryPoints: ['src/cli/clfmerge.ts'],
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  // A lazy import becomes a lazy require, which does not have to start the ES module loader.
  supported: { 'dynamic-import': false },
  metafile: true,
  alias: { 'string-width': './scripts/ascii-width.ts' },
  banner: {
    js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;`,
  },
  define: {
    'import.meta.url': 'bundleUrl',
    // yargs reads this as it loads, and touching process.stdout makes a pipe non-blocking.
    'process.stdout.columns': 'undefined',
  },
});
writeFileSync('dist/BUNDLED-LICENSES.txt', licensesOf(metafile));

function licensesOf({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  const notices = [...new Set(folders)].map((folder) => {
    const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
  });
  return notices.join('\n\n');
}
