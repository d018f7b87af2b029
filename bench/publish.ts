import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { chartOf } from './chart.js';
import { type Outcome, rowsOf, TABLE_HEAD } from './table.js';

const PAGE = 'docs/benchmark.md';
const HEADING = '## Figures\n';

/** Replaces the figures at the end of the benchmark's page, and the README's chart. */
export function publish(outcomes: readonly Outcome[]): void {
  const [method] = readFileSync(PAGE, 'utf8').split(HEADING);
  const memory = Math.round(totalmem() / 2 ** 30);
  const machine = `One run on ${cpus().length} cores (${cpus()[0].model}), ${memory} GiB, Node ${process.versions.node}.`;
  const table = [...TABLE_HEAD, ...outcomes.flatMap(rowsOf)].join('\n');
  writeFileSync(PAGE, `${method}${HEADING}\n${machine}\n\n${table}\n`);
  writeFileSync('docs/benchmark.svg', chartOf(outcomes[0], 'Merging 4 million lines from 8 files'));
}
