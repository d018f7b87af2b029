import { StampRestater } from '../clf/restate.js';
import { StampReader } from '../clf/stamp-reader.js';
import { VirtualHostMover } from '../clf/virtual-host.js';
import type { Zone } from '../clf/zone.js';
import { KiB, MiB } from '../units.js';
import { editLines } from './edit.js';
import type { Input } from './input.js';
import { Lateness } from './lateness.js';
import type { Batch } from './page.js';
import { PagePool } from './page-pool.js';
import { type Survey, survey } from './probe.js';
import type { ReadContext } from './reader.js';
import { Readers } from './readers.js';
import type { InputStatistics, Observer } from './report.js';
import { MAX_STRAY_BYTES } from './strays.js';
import { NO_RESERVE, type Reserve, Window } from './window.js';
import { ZoneHistory } from './zone-history.js';
import { ZoneKeeper } from './zone-keeper.js';

const DEFAULT_BLOCK = 128 * KiB;
const BLOCKS_PER_ROUND = 12;

export interface EngineSettings extends Observer {
  /** Lines in the window; 0 for none. By default it follows the number of inputs. */
  readonly bufferSize?: number;
  readonly domains?: boolean;
  /** By default stamps are restated only if the inputs mix zones. */
  readonly zone?: Zone | 'keep';
  readonly assumeZone?: Zone;
  /** Bytes read at a time. Every buffer scales with it; the result does not depend on it. */
  readonly blockSize?: number;
}

type Stage = (batch: Batch) => Batch;

/** Merges inputs in rounds: read about a megabyte, sort it into the window, release as much. */
export class Engine {
  readonly statistics: InputStatistics[] = [];
  /** One line for each input that could not be read to its end. Complete after the last batch. */
  failures: readonly string[] = [];

  private readonly blockSize: number;
  private readonly pool: PagePool;

  constructor(
    private readonly inputs: readonly Input[],
    private readonly settings: EngineSettings,
  ) {
    this.blockSize = settings.blockSize ?? DEFAULT_BLOCK;
    this.pool = new PagePool(this.blockSize);
  }

  /**
   * The merged log, in batches that may be empty. Memory is reused: be done with each batch
   * before asking for the second one after it.
   */
  async *batches(): AsyncGenerator<Batch> {
    const { settings } = this;
    const starts = await survey(this.inputs, settings.assumeZone);
    const context: ReadContext = {
      assumedZone: starts.assumedZone,
      zones: new ZoneHistory(),
      observer: settings,
      editor: settings.domains ? new VirtualHostMover() : undefined,
      strayBudget: settings.bufferSize === 0 ? undefined : { bytes: MAX_STRAY_BYTES },
    };
    const readers = new Readers(this.statistics, context, this.pool, this.blockSize);
    this.failures = readers.failures;
    for (const [id, input] of this.inputs.entries()) readers.add(input, starts.dueTimes[id]);

    const stages = this.stages(starts, context);
    try {
      const ordered = settings.bufferSize === 0 ? this.interleave(readers) : this.slide(readers);
      for await (const batch of ordered) {
        yield stages.reduce((result, stage) => stage(result), batch);
        this.pool.turn();
      }
    } finally {
      readers.close();
    }
  }

  private get roundSize(): number {
    return BLOCKS_PER_ROUND * this.blockSize;
  }

  private async *interleave(readers: Readers): AsyncGenerator<Batch> {
    while (!readers.isExhausted) {
      await readers.read(this.roundSize);
      yield this.pool.lend(readers.take(true));
    }
  }

  private async *slide(readers: Readers): AsyncGenerator<Batch> {
    const window = new Window(this.pool);
    const lateness = new Lateness(this.statistics);
    while (!readers.isExhausted) {
      await readers.read(this.roundSize);
      const pages = readers.take(false);
      lateness.noteAdmitted(pages, window.lines);
      for (const page of pages) window.add(page);
      window.repackIfSparse();

      const reserve = readers.isExhausted ? NO_RESERVE : this.reserve(readers.openCount);
      const batchSize = 2 * this.roundSize;
      for (let isFull = true; isFull; ) {
        const held = window.bytes;
        const batch = window.release(reserve, batchSize);
        isFull = held - window.bytes >= batchSize;
        lateness.noteWritten(batch);
        yield batch;
      }
    }
    const notice = lateness.notice();
    if (notice) this.settings.onNotice?.(notice);
  }

  private reserve(openInputs: number): Reserve {
    const { bufferSize } = this.settings;
    // One more, since the line that makes another late is not counted in its lateness.
    if (bufferSize !== undefined) return { lines: bufferSize + 1, bytes: 0 };
    return { lines: Math.max(1000, 100 * openInputs) + 1, bytes: 32 * MiB };
  }

  private stages({ firstStamps }: Survey, context: ReadContext): Stage[] {
    const { settings, pool } = this;
    const stages: Stage[] = [];
    if (settings.zone === undefined) {
      const keeper = new ZoneKeeper(firstStamps, context, pool);
      stages.push((batch) => keeper.process(batch));
    } else if (settings.zone !== 'keep') {
      const restater = new StampRestater(settings.zone);
      const stamp = new StampReader(context.assumedZone);
      stages.push((batch) => editLines(batch, restater, stamp, pool));
    }
    return stages;
  }
}
