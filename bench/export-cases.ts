import type { Case, Contender, Peer } from './case.js';
import { PLAIN } from './merge-cases.js';

export const CLFEXPORT = 'node $ROOT/bin/clfexport.js';
export const LINES = '$(cat *.log | wc -l)';

const clfexport = (args: string): Contender => ({
  name: `clfexport ${args}`,
  command: `${CLFEXPORT} ${args} *.log > $OUT`,
});

function duckdb(name: string, options: string, speedup?: number, sizeRatio?: number): Peer {
  return {
    name: `DuckDB, ${name}`,
    command: `node $ROOT/bench/duckdb.js '${options}' $OUT`,
    speedup,
    sizeRatio,
  };
}

const hasLines = (extra: number) => `[ $(wc -l < $OUT) = $((${LINES} + ${extra})) ]`;
const hasOrcRows = `! command -v orc-scan || orc-scan $OUT | grep -x "Rows: ${LINES}"`;

function exportCase(name: string, args: string, check: string, ...peers: Peer[]): Case {
  return {
    name: `export, ${name}`,
    shape: PLAIN,
    ours: clfexport(args),
    peers,
    check,
    maxMegabytes: 300,
  };
}

export const EXPORT_CASES: Case[] = [
  exportCase('NDJSON', '--format ndjson', hasLines(0), duckdb('JSON', 'FORMAT json', 2)),
  exportCase('CSV', '--format csv', hasLines(1), duckdb('CSV', 'FORMAT csv', 2)),
  exportCase(
    'Snappy ORC',
    '--format orc --compression snappy',
    hasOrcRows,
    duckdb('Snappy Parquet', 'FORMAT parquet, COMPRESSION snappy', 2, 1.2),
  ),
  exportCase(
    'Zstandard ORC',
    '--format orc',
    hasOrcRows,
    duckdb('Zstandard Parquet', 'FORMAT parquet, COMPRESSION zstd', 1.5, 1.2),
  ),
  exportCase('NDJSON with parameters', '--params', hasLines(0)),
  exportCase('ORC with parameters', '--format orc --params', hasOrcRows),
  {
    ...exportCase('ORC by the hour', '', '[ $(find $OUT -name "*.orc" | wc -l) -ge 23 ]'),
    ours: {
      name: 'clfexport --partition',
      command: `${CLFEXPORT} -o $OUT --partition %F/%H *.log`,
    },
  },
  {
    ...exportCase('library stream', '', hasLines(0), { ...clfexport(''), name: 'our command' }),
    ours: {
      name: 'exportStream()',
      command: 'node $ROOT/bench/through-library.js exportStream $OUT *.log',
    },
  },
  {
    ...exportCase(
      '4,000 lines',
      '--format orc',
      hasOrcRows,
      duckdb('Zstandard Parquet', 'FORMAT parquet, COMPRESSION zstd'),
    ),
    shape: { lines: 4000, files: 4 },
  },
  {
    ...exportCase('ORC, ten times the input', '--format orc', hasOrcRows),
    shape: { ...PLAIN, lines: 40e6 },
  },
];
