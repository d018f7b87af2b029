import { refuseIf } from '../../errors.js';
import type { Moment } from '../../time/moment.js';
import { fixedZone, type Zone } from '../../time/zone.js';
import type { RunTest } from '../page.js';
import type { Verdict } from './zone-keeper.js';

export interface Bounds {
  readonly since?: Moment;
  readonly until?: Moment;
}

/** The instants of the bounds, if their clocks are read in `zone`. */
function instantsOf({ since, until }: Bounds, zone: Zone, zoneNow = zone): [number, number] {
  return [since?.(zone, zoneNow) ?? -Infinity, until?.(zone, zoneNow) ?? Infinity];
}

/** Refuses bounds that are the wrong way round in each of the zones. */
export function refuseIfBackwards(bounds: Bounds, zones: readonly Zone[]): void {
  refuseIf(
    zones.map((zone) => instantsOf(bounds, zone)).every(([since, until]) => since > until),
    '--since is later than --until, so no line can match',
  );
}

/** Keeps the runs dated from `since` up to, but not including, `until`. */
export class Range {
  private readonly instantsByOffset = new Map<number, [number, number]>();
  private readonly instants: [number, number];

  /** A bound without a zone is read in `zone`, or else on the clock that each run is written with. */
  constructor(
    private readonly bounds: Bounds,
    private readonly zone: Zone,
    private readonly followsOutput: boolean,
  ) {
    refuseIfBackwards(bounds, [zone]);
    this.instants = instantsOf(bounds, zone);
  }

  test(verdict: Verdict | undefined): RunTest {
    return ({ times, zones }, run) => {
      const offset = verdict && times[run] >= verdict.time ? verdict.offset : zones[run];
      const instants = this.followsOutput ? this.instantsAt(offset) : this.instants;
      return times[run] >= instants[0] && times[run] < instants[1];
    };
  }

  private instantsAt(offset: number): [number, number] {
    let instants = this.instantsByOffset.get(offset);
    if (!instants) {
      instants = instantsOf(this.bounds, fixedZone(offset), this.zone);
      this.instantsByOffset.set(offset, instants);
    }
    return instants;
  }
}
