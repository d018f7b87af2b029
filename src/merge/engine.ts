import type { Feed, Input, Tap } from '../input/input.js';
import type { InputStatistics, Observer } from '../input/report.js';
import type { LineEditor } from '../log-format/line-editor.js';
import { StampRestater } from '../log-format/restate.js';
import { VirtualHostMover } from '../log-format/virtual-host.js';
import type { Moment } from '../time/moment.js';
import { StampReader } from '../time/stamp-reader.js';
import { fixedZone, UTC, type Zone } from '../time/zone.js';
import { KiB } from '../units.js';
import { editLines } from './edit.js';
import { Ordering } from './ordering.js';
import type { Batch, Page } from './page.js';
import type { Scratch } from './page-file.js';
import { PagePool } from './page-pool.js';
import { type Survey, survey } from './probe.js';
import type { ReadContext } from './reader.js';
import { Readers } from './readers.js';
import { Deduper } from './stages/dedupe.js';
import { FutureWatch } from './stages/future.js';
import { Range } from './stages/range.js';
import { ZoneKeeper } from './stages/zone-keeper.js';
import { MAX_STRAY_BYTES } from './strays.js';
import { ZoneHistory } from './zone-history.js';

const DEFAULT_BLOCK = 128 * KiB;
const BLOCKS_PER_ROUND = 12;

export interface EngineSettings extends Observer {
  /** Lines in the window; 0 for none. By default it follows the number of inputs. */
  readonly bufferSize?: number;
  readonly domains?: boolean;
  /** By default stamps are restated only if the inputs mix zones. */
  readonly zone?: Zone | 'keep';
  readonly assumeZone?: Zone;
  readonly since?: Moment;
  readonly until?: Moment;
  readonly dedupe?: boolean;
  /** Given storage, the order is exact. */
  readonly scratch?: Scratch;
  /** Given a feed, the inputs are live. */
  readonly feed?: Feed;
  readonly tap?: Tap;
  /** Bytes read at a time. Every buffer scales with it; the result does not depend on it. */
  readonly blockSize?: number;
}

type Stage = (batch: Batch) => Batch;

/** Merges inputs in rounds: read about a megabyte, sort it into the window, release as much. */
export class Engine {
  /** By input, once the merge has started. */
  readonly statistics: InputStatistics[] = [];
  /** The zone of stamps that have none, once the merge has started. */
  assumedZone = UTC;

  private readonly pool: PagePool;

  constructor(
    private readonly inputs: readonly Input[],
    private readonly settings: EngineSettings,
  ) {
    this.pool = new PagePool(settings.blockSize ?? DEFAULT_BLOCK);
  }

  /**
   * The merged log, in batches that may be empty. Memory is reused: be done with each batch
   * before asking for the second one after it.
   */
  async *batches(): AsyncGenerator<Batch> {
    const { settings, pool } = this;
    const starts = await survey(this.inputs, settings.assumeZone, settings);
    this.assumedZone = starts.assumedZone;
    const hasWindow = settings.bufferSize !== 0 && !settings.scratch;
    const context: ReadContext = {
      assumedZone: starts.assumedZone,
      zones: new ZoneHistory(),
      observer: settings,
      tap: settings.tap,
      // Duplicates are judged as they were logged, so then the hosts move afterwards.
      editor: settings.domains && !settings.dedupe ? new VirtualHostMover() : undefined,
      strayBudget: hasWindow ? { bytes: MAX_STRAY_BYTES } : undefined,
    };
    const readers = new Readers(this.statistics, context, pool);
    for (const [id, input] of this.inputs.entries()) readers.add(input, starts.dueTimes[id]);

    const stages = this.stages(starts, context);
    try {
      for await (const batch of this.ordered(readers)) {
        yield stages.reduce((result, stage) => stage(result), batch);
        pool.turn();
      }
    } finally {
      readers.close();
    }
  }

  private ordered(readers: Readers): AsyncGenerator<Batch> {
    const { settings, pool } = this;
    const ordering = new Ordering(readers, pool, BLOCKS_PER_ROUND * pool.pageSize, settings.feed);
    if (settings.scratch) return ordering.sortExactly(settings.scratch);
    if (settings.bufferSize === 0) return ordering.interleave();
    return ordering.slide(settings.bufferSize, settings);
  }

  /** What happens to the lines once they are in order. */
  private stages({ firstStamps, assumedZone }: Survey, context: ReadContext): Stage[] {
    const { settings, pool } = this;
    const stages: Stage[] = [];
    const editing = (editor: LineEditor): Stage => {
      const stamp = new StampReader(assumedZone);
      return (batch) => editLines(batch, editor, stamp, pool);
    };
    if (settings.dedupe) {
      const deduper = new Deduper(pool, settings);
      stages.push((batch) => deduper.process(batch));
    }
    const keeper = new ZoneKeeper(firstStamps, context, pool);
    if (settings.zone === undefined) stages.push((batch) => keeper.process(batch));
    // Only now, so that the result is the full merge's in its order and its zone.
    if (settings.since || settings.until) {
      const stamp = new StampReader(assumedZone);
      const offsetOf = (page: Page, run: number) => {
        stamp.read(page.block, page.starts[run], page.ends[run]);
        return stamp.offset;
      };
      const newest = firstStamps.toSorted((a, b) => a.time - b.time || a.offset - b.offset).at(-1);
      const stated = settings.assumeZone ?? (settings.zone === 'keep' ? undefined : settings.zone);
      let range: Range | undefined;
      stages.push((batch) => {
        if (batch.length === 0) return batch;
        const zone = stated ?? (keeper.startsMixed() ? UTC : undefined);
        range ??= new Range(
          settings,
          zone ?? fixedZone(newest?.offset ?? 0),
          zone ? undefined : offsetOf,
        );
        return range.select(batch);
      });
    }
    const future = new FutureWatch(this.statistics, settings);
    stages.push((batch) => future.inspect(batch));
    if (typeof settings.zone === 'object') stages.push(editing(new StampRestater(settings.zone)));
    if (settings.domains && !context.editor) stages.push(editing(new VirtualHostMover()));
    return stages;
  }
}
