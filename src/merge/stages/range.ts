import { refuseIf } from '../../errors.js';
import type { Moment } from '../../time/moment.js';
import { fixedZone, type Zone } from '../../time/zone.js';
import type { Batch, Page, Slice } from '../page.js';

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
  private readonly instants: [number, number];

  /** A bound without a zone is read in `zone`, or by the clock of each run, given `offsetOf`. */
  constructor(
    private readonly bounds: Bounds,
    private readonly zone: Zone,
    private readonly offsetOf?: (page: Page, run: number) => number,
  ) {
    refuseIfBackwards(bounds, [zone]);
    this.instants = instantsOf(bounds, zone);
  }

  select(batch: Batch): Batch {
    const selected: Slice[] = [];
    for (const { page, from, to } of batch) {
      for (let run = from; run < to; run++) {
        const first = run;
        while (run < to && this.includes(page, run)) run++;
        if (run > first) selected.push({ page, from: first, to: run });
      }
    }
    return selected;
  }

  private includes(page: Page, run: number): boolean {
    const instants = this.offsetOf ? this.instantsAt(this.offsetOf(page, run)) : this.instants;
    return page.times[run] >= instants[0] && page.times[run] < instants[1];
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
