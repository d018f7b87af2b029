import type { Observer } from '../../input/report.js';
import { MAX_RESTATED_GROWTH } from '../../log-format/restate.js';
import { UTC, type Zone } from '../../time/zone.js';
import type { Intake } from '../intake.js';
import { type Batch, selectRuns } from '../page.js';
import type { PagePool } from '../page-pool.js';
import type { Repair } from '../repair.js';
import type { RoundSettings } from '../round.js';
import type { Survey } from '../survey.js';
import { Deduper } from './dedupe.js';
import { FutureWatch } from './future.js';
import { type Bounds, Range } from './range.js';
import { ZoneKeeper } from './zone-keeper.js';

export interface StageSettings extends Bounds, Observer {
  readonly domains?: boolean;
  /** By default stamps are restated only if the inputs mix zones. */
  readonly zone?: Zone | 'keep';
  readonly assumeZone?: Zone;
  readonly dedupe?: boolean;
}

/** The zone that every stamp is, or but for `keep` would be, written in, if that is known from the start. */
function zoneWritten({ zone }: StageSettings, { isMixed }: Survey): Zone | undefined {
  return typeof zone === 'object' ? zone : isMixed ? UTC : undefined;
}

/** What can be done to each line by itself, and so while it is being sorted. */
export function roundSettingsFor(settings: StageSettings, starts: Survey): RoundSettings {
  const { zone, domains, dedupe, onNotice } = settings;
  if (zone === undefined && starts.isMixed) onNotice?.({ kind: 'restated', zone: UTC.name });
  return {
    assumedZone: starts.assumedZone.name,
    restatedZone: zone === 'keep' ? undefined : zoneWritten(settings, starts)?.name,
    domains,
    hashSeed: dedupe ? (Math.random() * 2 ** 32) | 0 : undefined,
  };
}

/** What happens to the lines once they are in order. */
export class Stages {
  private readonly deduper: Deduper | undefined;
  private readonly keeper: ZoneKeeper | undefined;
  private readonly range: Range | undefined;
  private readonly future: FutureWatch;

  constructor(
    private readonly settings: StageSettings,
    private readonly starts: Survey,
    private readonly intake: Intake,
    private readonly pool: PagePool,
    earlier?: Stages,
  ) {
    if (settings.dedupe) this.deduper = new Deduper(settings);
    if (settings.zone === undefined && !starts.isMixed)
      this.keeper = new ZoneKeeper(
        starts.assumedZone,
        intake.offsets,
        pool,
        settings,
        earlier?.keeper?.verdict,
      );
    if (settings.since || settings.until) {
      const zone = settings.assumeZone ?? zoneWritten(settings, starts);
      this.range = new Range(settings, zone ?? starts.latestZone, zone === undefined);
    }
    this.future = earlier?.future ?? new FutureWatch(intake, settings);
  }

  /** The most bytes by which restating can make all lines together grow. */
  get maxGrowth(): number {
    const { statistics, offsets } = this.intake;
    const records = statistics.reduce((sum, input) => sum + input.records, 0);
    return this.keeper && offsets.size > 1 ? MAX_RESTATED_GROWTH * records : 0;
  }

  /** For a second pass over the output. */
  again(): Stages {
    return new Stages(this.settings, this.starts, this.intake, this.pool, this);
  }

  /** Unless it `mayHold` lines back for a later batch, it gives all that it has. */
  process(ordered: Batch, mayHold: boolean, repair?: Repair): Batch {
    let batch = this.deduper?.select(ordered) ?? ordered;
    batch = this.keeper?.process(batch, mayHold) ?? batch;
    // Only now, so that the result is the full merge's in its order and its zone.
    const isInRange = this.range?.test(this.keeper?.verdict);
    repair?.note(batch, isInRange);
    if (isInRange) batch = selectRuns(batch, isInRange);
    this.future.inspect(batch);
    return batch;
  }
}
