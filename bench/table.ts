import type { Case, Peer } from './case.js';
import type { Measurement } from './measure.js';

export interface Result extends Measurement {
  readonly outputBytes: number;
}

export interface Outcome {
  readonly benchmark: Case;
  readonly ours: Result;
  /** In the order of the case's peers. Undefined for one that is not installed. */
  readonly peers: readonly (Result | undefined)[];
}

export const TABLE_HEAD = [
  '| Case | Command | Wall s | CPU s | Peak MB | Its time ÷ ours | Target |',
  '|---|---|--:|--:|--:|--:|---|',
];

export function rowsOf({ benchmark, ours, peers }: Outcome): string[] {
  const { name, maxMegabytes } = benchmark;
  const memory = maxMegabytes
    ? verdict(`≤ ${maxMegabytes} MB`, ours.peakMegabytes <= maxMegabytes)
    : '';
  const peerRows = benchmark.peers.map((peer, index) => {
    const result = peers[index];
    if (!result) return ['', peer.name, 'absent', '', '', '', ''];
    const ratio = (result.seconds / ours.seconds).toFixed(2);
    return ['', peer.name, ...figures(result), ratio, targetsOf(peer, result, ours, peers[0])];
  });
  const ourRow = [name, `**${benchmark.ours.name}**`, ...figures(ours), '', memory];
  return [ourRow, ...peerRows].map((cells) => `| ${cells.join(' | ')} |`);
}

function figures({ seconds, cpuSeconds, peakMegabytes }: Measurement): string[] {
  return [seconds.toFixed(seconds < 1 ? 3 : 2), cpuSeconds.toFixed(2), peakMegabytes.toFixed(0)];
}

function targetsOf(
  { speedup, orNearFloor, margin, sizeRatio }: Peer,
  theirs: Result,
  ours: Result,
  floor?: Result,
): string {
  const isNearFloor = ours.seconds <= (orNearFloor ?? 0) * (floor?.seconds ?? 0);
  const size = ours.outputBytes / theirs.outputBytes;
  return [
    speedup &&
      verdict(`≥ ${+speedup.toFixed(2)}`, theirs.seconds / ours.seconds >= speedup || isNearFloor),
    margin && verdict(`within ${margin} s`, ours.seconds - theirs.seconds <= margin),
    sizeRatio && verdict(`size ${size.toFixed(2)} ≤ ${sizeRatio}`, size <= sizeRatio),
  ]
    .filter(Boolean)
    .join('; ');
}

function verdict(target: string, isMet: boolean): string {
  return `${target} ${isMet ? 'met' : '**missed**'}`;
}
