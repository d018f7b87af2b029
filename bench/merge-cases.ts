import { type Case, CLFMERGE, clfmerge, peer } from './case.js';

const DATE_KEYS = "-s -t' ' -k4.9,4.12n -k4.5,4.7M -k4.2,4.3n -k4.14,4.21";

const cat = (speedup?: number) => peer('cat', 'cat', speedup);
const debian = (args: string, speedup?: number) =>
  peer(`Debian clfmerge ${args}`.trim(), `/usr/bin/clfmerge ${args}`, speedup);
const sortByText = (speedup?: number) =>
  peer('sort -m, date as text', "sort -m -s -t' ' -k4,4", speedup);
const sortByKeys = (speedup?: number) =>
  peer('sort -m, date keys', `sort -m ${DATE_KEYS}`, speedup);

export const PLAIN = { lines: 4e6, files: 8 };

/** Memory must not follow the input's size, the reader's speed or stray lines. */
function memoryCases(args: string, maxMegabytes: number): Case[] {
  const suffix = args && `, ${args}`;
  const ours = clfmerge(args);
  const slowly = { ...ours, command: `${CLFMERGE} ${args} *.log | (sleep 1; dd bs=4k) > $OUT` };
  return [
    {
      name: `ten times the input${suffix}`,
      shape: { ...PLAIN, lines: 40e6 },
      ours,
      check: SAME_SIZE,
    },
    { name: `slow reader${suffix}`, shape: PLAIN, ours: slowly },
    { name: `stray lines${suffix}`, shape: { ...PLAIN, strayEvery: 10_000 }, ours },
  ].map((partial) => ({ ...partial, peers: [], maxMegabytes }));
}

const SAME_SIZE = '[ $(wc -c < $OUT) = $(cat *.log | wc -c) ]';

export const MERGE_CASES: Case[] = [
  {
    name: '8 files',
    shape: PLAIN,
    ours: clfmerge(),
    peers: [
      cat(),
      sortByText(),
      debian('-b 0', 2),
      sortByKeys(2),
      peer('mergelog', 'mergelog'),
      debian('', 7),
    ],
    maxMegabytes: 115,
  },
  {
    name: '8 files, -b 2000 -d',
    shape: { ...PLAIN, format: 'vhost' },
    ours: clfmerge('-b 2000 -d'),
    peers: [cat(), debian('-b 2000 -d', 5)],
    check: { domains: true },
    maxMegabytes: 75,
  },
  {
    name: '200 files',
    shape: { ...PLAIN, files: 200 },
    ours: clfmerge(),
    peers: [cat(), sortByText(2), peer('mergelog', 'mergelog'), debian('', 25)],
  },
  {
    name: '4 files of 1,000 lines',
    shape: { lines: 4000, files: 4 },
    ours: clfmerge(),
    peers: [{ name: 'bare node', command: 'node /dev/null > $OUT', margin: 0.07 }, debian('')],
  },
  ...memoryCases('', 115),
  ...memoryCases('-b 2000', 75),
];
