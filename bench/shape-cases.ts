import { type Case, CLFMERGE, clfmerge, type Peer, peer } from './case.js';
import type { Shape } from './generate.js';
import { PLAIN, SAME_SIZE, sketch } from './merge-cases.js';

const SINCE = '2024-03-13T05:00:00Z';

/** The fastest peer on most shapes, though it repairs nothing and is wrong across months. */
const sortByText = (field = 4) =>
  peer('sort -m, date as text', `sort -m -s -t' ' -k${field},${field}`, 2);
const debian = (args = '') =>
  peer(`Debian clfmerge ${args}`.trim(), `/usr/bin/clfmerge ${args}`, 2);
const cat = peer('cat', 'cat');

function shaped(
  name: string,
  shape: Partial<Shape>,
  peers: Peer[] = [sortByText()],
  rest: Partial<Case> = {},
): Case {
  return {
    name: `shape: ${name}`,
    shape: { ...PLAIN, ...shape },
    ours: clfmerge(),
    ...rest,
    peers: (rest.peers ?? [cat, ...peers]).map((other) => ({ ...other, orNearFloor: 1.5 })),
  };
}

const pipeline = (name: string, command: string, speedup?: number): Peer => ({
  name,
  command: `${command} > $OUT`,
  speedup,
});

export const SHAPE_CASES: Case[] = [
  shaped('one file', { files: 1 }, [debian()]),
  shaped('2,000 files', { files: 2000 }),
  shaped('rotated files', { files: 30, rotated: 30 }),
  shaped('short Common lines', { format: 'common' }, [sortByText(), sketch()]),
  shaped('4 kB lines', { format: 'long', lines: 200_000 }),
  shaped('a line every two seconds', { rate: 0.5 }),
  shaped('50,000 lines a second', { rate: 50_000 }),
  shaped('milliseconds', { stamp: 'milliseconds' }),
  shaped('ISO stamps', { stamp: 'iso' }),
  shaped('syslog prefix', { format: 'syslog' }, [sortByText(9)]),
  shaped('CRLF', { crlf: true }),
  shaped('mixed zones', { zones: [0, -300, 60, 330] }, [], { check: { restated: true } }),
  shaped('heavy disorder', { lateShare: 0.5, maxDelay: 600 }, [debian('-b 40000')]),
  shaped('half the lines rejected', { junkShare: 0.5 }, [debian('-b 0')]),
  shaped('-b 0', {}, [sortByText(), debian('-b 0')], { ours: clfmerge('-b 0'), check: SAME_SIZE }),
  shaped('-b 1000000', {}, [debian('-b 1000000')], { ours: clfmerge('-b 1000000') }),
  shaped('--since', {}, [], { ours: clfmerge(`--since ${SINCE}`), check: { since: SINCE } }),
  shaped(
    '--dedupe, each file twice',
    {},
    [pipeline('sort -m, uniq', "sort -m -t' ' -k4,4 *.log *.log | uniq", 2)],
    {
      ours: clfmerge('--dedupe', '*.log *.log'),
    },
  ),
  shaped('zstd', {}, [], {
    prepare: 'zstd -qf *.log',
    ours: { ...clfmerge('', '*.zst'), needs: 'zstd' },
    peers: [
      pipeline('zstdcat', 'zstdcat *.zst'),
      pipeline(
        'sort -m over zstdcat',
        `eval "sort -m -s -t' ' -k4,4 $(printf '<(zstdcat %s) ' *.zst)"`,
        2,
      ),
    ],
  }),
  shaped('pipe in', { files: 1 }, [], {
    ours: pipeline('cat, clfmerge -', `cat *.log | ${CLFMERGE} -`),
    peers: [
      pipeline('cat, cat', 'cat *.log | cat'),
      pipeline('cat, Debian clfmerge', 'cat *.log | /usr/bin/clfmerge /dev/stdin', 2),
    ],
  }),
  shaped('pipe out', {}, [], {
    ours: pipeline('clfmerge, cat', `${CLFMERGE} *.log | cat`),
    peers: [
      pipeline('cat, cat', 'cat *.log | cat'),
      pipeline('sort -m, cat', "sort -m -s -t' ' -k4,4 *.log | cat", 2),
    ],
  }),
];
