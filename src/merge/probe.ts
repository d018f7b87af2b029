import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Input } from '../input/input.js';
import { emptyStatistics, type Observer } from '../input/report.js';
import { fixedZone, offsetOfClock, UTC, type Zone } from '../time/zone.js';
import { KiB, MINUTE, MiB } from '../units.js';
import { Reader } from './reader.js';
import { MAX_STRAY_BYTES } from './strays.js';
import { ZoneHistory } from './zone-history.js';

const PROBE_BLOCK = 32 * KiB;
/** An error log is not read to its end twice. */
const MAX_REJECTED = 1000;

export interface FirstStamp {
  readonly input: number;
  readonly time: number;
  readonly offset: number;
}

/** What the first lines of the inputs tell. */
export interface Survey {
  /** By input: a time before which it has nothing but late lines. It can rest until then. */
  readonly dueTimes: readonly number[];
  readonly firstStamps: readonly FirstStamp[];
  /** The zone of stamps that have none. */
  readonly assumedZone: Zone;
}

export async function survey(
  inputs: readonly Input[],
  chosenZone: Zone | undefined,
  observer: Observer,
): Promise<Survey> {
  const probes: Probe[] = [];
  for (const input of inputs) probes.push(await probe(input));

  const firstOffset = probes.find(({ first }) => first?.offset !== undefined)?.first?.offset;
  const assumedZone = chosenZone ?? fixedZone(firstOffset ?? 0);
  const offered = new Set(probes.flatMap(({ first }) => first?.offset ?? []));
  const zoneless = probes.findIndex(({ first }) => first && first.offset === undefined);
  if (!chosenZone && offered.size > 1 && zoneless >= 0)
    observer.onNotice?.({ kind: 'assumed', name: inputs[zoneless].name, zone: assumedZone.name });
  const dueTimes: number[] = [];
  const firstStamps: FirstStamp[] = [];
  for (const [input, { first, earliest }] of probes.entries()) {
    // Probes read stamps without a zone as UTC.
    const offset = first?.offset ?? (first ? offsetOfClock(assumedZone, first.time) : 0);
    const correction = first?.offset === undefined ? offset * MINUTE : 0;
    dueTimes.push(earliest - correction);
    if (first) firstStamps.push({ input, time: first.time - correction, offset });
  }
  return { dueTimes, firstStamps, assumedZone };
}

interface Probe {
  readonly first: Reader['scanner']['first'];
  readonly earliest: number;
}

/** Reads in silence as far as the first record that is not a stray. */
async function probe(input: Input): Promise<Probe> {
  const statistics = emptyStatistics(input.name);
  const reader = new Reader(0, -Infinity, input.peek(), statistics, {
    assumedZone: UTC,
    zones: new ZoneHistory(),
    observer: {},
    strayBudget: { bytes: MAX_STRAY_BYTES },
  });
  try {
    const isOpenQuestion = () =>
      reader.state === 'reading' &&
      reader.frontier === -Infinity &&
      statistics.rejected < MAX_REJECTED;
    for (let read = 0; isOpenQuestion(); ) {
      const isLongWayIn = read > MiB;
      read += await reader.advance(isLongWayIn ? MiB : PROBE_BLOCK);
      // Gigabytes of NULs must not keep signals and timers waiting.
      if (isLongWayIn) await nextTurn();
    }
  } finally {
    reader.close();
  }
  const isKnown = reader.frontier > -Infinity && reader.state !== 'idle';
  return { first: reader.scanner.first, earliest: isKnown ? statistics.earliest : -Infinity };
}
