import type { Case, Contender } from './case.js';
import { CLFEXPORT, LINES } from './export-cases.js';
import { PLAIN } from './merge-cases.js';
import { PG_CTL, Postgres } from './postgres.js';

const PORT = 54_329;
const LOAD = `${CLFEXPORT} --to $DATABASE --table log *.log`;
const psql = (command: string) => `psql -qAt $DATABASE -c "${command}"`;
const firstLoad: Contender = {
  name: 'clfexport --to',
  command: LOAD,
  needs: PG_CTL,
  reset: `${psql('DROP TABLE IF EXISTS log, log_ledger')} -c CHECKPOINT`,
};
const loading = {
  shape: PLAIN,
  check: `[ $(${psql('SELECT count(*) FROM log')}) = ${LINES} ]`,
  maxMegabytes: 300,
  serve() {
    const server = new Postgres(PORT);
    return { variables: { DATABASE: server.url }, stop: () => server.remove() };
  },
};
const KEYED_CSV = `--layout nginx --format csv --verbatim`;

const intoFolder = (folder: string, files: string) =>
  `${CLFEXPORT} -q -o ${folder} --partition %F --format ndjson ${files}`;
const folderHas = (folder: string, lines: string) =>
  `[ $(cat ${folder}/*.ndjson | wc -l) = ${lines} ]`;

/** Ten times the logs may take ten times as long. They all begin with the same header. */
function manyLogs(name: string, folderFor: (logs: string) => string): Case {
  const load = (logs: string) => intoFolder(folderFor(logs), `-r ${logs}`);
  const contender = (name: string, logs: string) => ({
    name,
    command: load(logs),
    reset: folderFor(logs) === '$OUT' ? undefined : load(logs),
  });
  return {
    name,
    shape: { lines: 2e6, files: 10_000, rotated: 100 },
    prepare: `mkdir many few && cp *.log many && sed -i '1i #Version: 1.0' many/* && cp many/00* few`,
    ours: contender('10,000 logs', 'many'),
    peers: [{ ...contender('1,000 logs', 'few'), speedup: 0.1 }],
    check: folderHas(folderFor('many'), LINES),
  };
}

export const LOAD_CASES: Case[] = [
  {
    ...loading,
    name: 'load PostgreSQL',
    prepare: `${CLFEXPORT} ${KEYED_CSV} *.log > rows.csv`,
    ours: { ...firstLoad, command: `${LOAD} --layout nginx` },
    peers: [
      {
        name: String.raw`psql \copy of a ready CSV`,
        command: psql(String.raw`\copy log FROM rows.csv CSV HEADER`),
        reset: `${psql('TRUNCATE log')} -c CHECKPOINT`,
        speedup: 1 / 1.5,
      },
    ],
  },
  {
    ...loading,
    name: 'load PostgreSQL again',
    ours: { name: 'second run', command: LOAD, needs: PG_CTL },
    peers: [{ ...firstLoad, name: 'first run', speedup: 5 }],
  },
  {
    name: 'load 365 daily gzip files again',
    shape: { ...PLAIN, files: 365, rotated: 365, rate: PLAIN.lines / (365 * 86_400) },
    prepare: 'gzip -k *.log',
    ours: {
      name: 'second run',
      command: intoFolder('lake', '*.gz'),
      reset: intoFolder('lake', '*.gz'),
    },
    peers: [{ name: 'first run', command: intoFolder('$OUT', '*.gz'), speedup: 15 }],
    check: folderHas('lake', LINES),
    maxMegabytes: 300,
  },
  {
    name: 'load 1,000 new lines',
    shape: { lines: 5e6, files: 1 },
    prepare: 'cp 00000.log large',
    ours: {
      name: 'at the end of 1 GB',
      command: intoFolder('lake', 'large'),
      reset: `${intoFolder('lake', 'large')} && tail -n 1000 00000.log >> large`,
    },
    peers: [
      {
        name: 'in a new log',
        command: intoFolder('$OUT', 'small'),
        reset: 'tail -n 1000 00000.log > small',
        speedup: 0.5,
      },
    ],
    check: folderHas('lake', '$(wc -l < large)'),
  },
  manyLogs('load many logs', () => '$OUT'),
  manyLogs('load many logs again', (logs) => `lake-${logs}`),
];
