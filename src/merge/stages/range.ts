import { refuseIf } from '../../errors.js';
import type { Moment } from '../../time/moment.js';
import { fixedZone, type Zone } from '../../time/zone.js';
import type { Batch, Page, Slice } from '../page.js';
import type { Verdict } from './zone-keeper.js';

export interface Bounds {
  readonly since?: Moment;
  readonly until?: Moment;
}

/** The instants of the bounds, if their clocks are read in `zone`. */
export function instantsOf({ since, until }: Bounds, zone: Zone, zoneNow = zone): [number, number] {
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
  /** As of the last run: the bounds, and the offset of the output's clock. */
  private instants: [number, number];
  private offset: number;

  /**
   * A bound without a zone is read in `zone`. Given `setsClock`, which tells the formats whose stamps
   * count, it is read with the offset that the output shows at each run instead.
   */
  constructor(
    private readonly bounds: Bounds,
    private readonly zone: Zone,
    private readonly setsClock?: (format: number) => boolean,
  ) {
    refuseIfBackwards(bounds, [zone]);
    this.offset = zone.offsetAt(0);
    this.instants = setsClock ? this.instantsAt(this.offset) : instantsOf(bounds, zone);
  }

  /** Whether a bound is read on the clock of the output, and has no zone of its own. */
  get goesByClock(): boolean {
    return (
      this.setsClock !== undefined && String(this.instantsAt(0)) !== String(this.instantsAt(1))
    );
  }

  /** The same runs, with those outside the range marked as left out. */
  mark(batch: Batch, verdict: Verdict | undefined): Batch {
    const marked: Slice[] = [];
    for (const { page, from, to } of batch) {
      let first = from;
      let isLeftOut = !this.holds(page, from, verdict);
      for (let run = from + 1; run < to; run++) {
        if (this.holds(page, run, verdict) !== isLeftOut) continue;
        marked.push({ page, from: first, to: run, isLeftOut });
        [first, isLeftOut] = [run, !isLeftOut];
      }
      marked.push({ page, from: first, to, isLeftOut });
    }
    return marked;
  }

  private holds(
    { times, zones, formats }: Page,
    run: number,
    verdict: Verdict | undefined,
  ): boolean {
    const isRestated = verdict !== undefined && times[run] >= verdict.time;
    const offset = isRestated ? verdict.offset : zones[run];
    if (offset !== this.offset && this.setsClock && (isRestated || this.setsClock(formats[run]))) {
      this.offset = offset;
      this.instants = this.instantsAt(offset);
    }
    return times[run] >= this.instants[0] && times[run] < this.instants[1];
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
