import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Case, type Contender, clfmerge, type Peer } from './case.js';
import { CLFEXPORT } from './export-cases.js';
import { FAMILIES } from './families.js';

const COMBINED =
  '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"';
const JSON_FAMILIES = ['nginx', 'caddy'];
const MIXED = ['caddy', 'nginx', 'iis', 'cloudfront', 'alb'];

/** Part of `prepare`, so that logs kept from an earlier run are not used after their writer changed. */
const writerHash = createHash('sha1')
  .update(readFileSync('bench/families.ts'))
  .update(readFileSync('bench/write-families.ts'))
  .digest('hex');

/** All cases share one folder: 400 MB of Combined, and as many bytes of each family below it. */
const shared = {
  shape: { lines: 1.97e6, files: 8 },
  prepare: [
    `: ${writerHash}`,
    '$ROOT/node_modules/.bin/tsx $ROOT/bench/write-families.ts . $(cat *.log | wc -c)',
    'mkdir -p mixed',
    // As many lines of each, so that all five cover the same time.
    `for log in {${MIXED}}/*.log; do head -n 20000 $log > mixed/\${log/\\//-}; done`,
  ].join(' && '),
  maxRuns: 3,
};

const logsOf = (family: string) => `${family}/*.log`;
const hasRecordsOf = (files: string) => `[ $(wc -l < $OUT) = $(cat ${files} | grep -vc '^#') ]`;

const clfexport = (name: string, args: string, files = '*.log'): Contender => ({
  name,
  command: `${CLFEXPORT} --format ndjson ${args} ${files} > $OUT`,
});

const duckdb = (name: string, job: string, family: string, speedup?: number): Peer => ({
  name: `DuckDB, ${name}`,
  command: `node $ROOT/bench/duckdb-json.js ${job} ${family} '${logsOf(family)}' $OUT`,
  speedup,
});

/** lnav writes JSON lines unchanged only if they are marked. A new home keeps it from restoring state. */
const lnav = (family: string): Peer => ({
  name: 'lnav -n',
  command: `env -u XDG_CONFIG_HOME HOME=$PWD/home TMPDIR=$PWD/home lnav -n -I $ROOT/bench/lnav -c ':mark-expr 1' -c ':write-raw-to -' ${logsOf(family)} > $OUT`,
  needs: 'lnav',
  reset: 'rm -rf home && mkdir home',
  speedup: 3,
  headline: family === 'caddy' ? "Merge 400 MB of Caddy's JSON" : undefined,
});

function mergeCase(family: string): Case {
  const isStated = family === 'timed';
  const args = isStated ? `--log-format '${COMBINED} $request_time'` : '';
  return {
    ...shared,
    name: `format: ${FAMILIES[family].title}`,
    ours: {
      ...clfmerge(args, logsOf(family)),
      name: isStated ? 'clfmerge --log-format' : 'clfmerge',
    },
    peers: [
      { ...clfmerge(), name: 'as many bytes of Combined', speedup: 1 / 2 },
      ...(JSON_FAMILIES.includes(family)
        ? [lnav(family), duckdb('ordered lines', 'lines', family, 2)]
        : []),
    ],
    check: `awk '!/^#/ { print length($0) }' $OUT | cmp - ${family}/lengths`,
  };
}

function statedExportCase(layout: string, speedup?: number): Case {
  return {
    ...shared,
    name: `format: export, stated, ${layout} layout`,
    ours: clfexport(
      `clfexport --log-format --layout ${layout}`,
      `--log-format '${COMBINED}' --layout ${layout}`,
    ),
    peers: [{ ...clfexport('the built-in reading, apache layout', ''), speedup }],
    check: hasRecordsOf('*.log'),
  };
}

function jsonExportCase(family: string): Case {
  return {
    ...shared,
    name: `format: export, ${FAMILIES[family].title}`,
    ours: clfexport('clfexport', '--layout apache', logsOf(family)),
    peers: [
      duckdb('ordered rows', 'rows', family, 1),
      duckdb('rows in any order', 'unordered', family),
    ],
    check: hasRecordsOf(logsOf(family)),
  };
}

export const FORMAT_CASES: Case[] = [
  ...Object.keys(FAMILIES).map(mergeCase),
  {
    ...shared,
    name: 'format: five families together',
    ours: clfmerge('--combined -d', logsOf('mixed')),
    peers: [],
    // The lines are all of one day, so their stamps sort as text.
    check: `${hasRecordsOf(logsOf('mixed'))} && sort -c -s -t' ' -k4,4 $OUT`,
  },
  statedExportCase('apache', 1 / 1.3),
  statedExportCase('full'),
  ...JSON_FAMILIES.map(jsonExportCase),
];
