import type { Feed } from '../input/input.js';
import type { Observer } from '../input/report.js';
import { MiB } from '../units.js';
import { Delay } from './delay.js';
import { Lateness } from './lateness.js';
import type { Batch, Page } from './page.js';
import { loadPage, type Scratch, storeBatch } from './page-file.js';
import type { PagePool } from './page-pool.js';
import type { Readers } from './readers.js';
import { NO_RESERVE, type Reserve, Window } from './window.js';

/** An exact merge holds this many rounds in memory: about 64 MiB. */
const ROUNDS_PER_SPILL = 42;

/** The three ways from the readers' rounds to the output. */
export class Ordering {
  constructor(
    private readonly readers: Readers,
    private readonly pool: PagePool,
    private readonly roundSize: number,
    private readonly feed: Feed | undefined,
  ) {}

  /** No window: each input keeps its own order. */
  async *interleave(): AsyncGenerator<Batch> {
    for await (const pages of this.rounds(true)) yield this.pool.lend(pages);
  }

  /** Through a window of `size` lines, or of the default size. */
  async *slide(size: number | undefined, observer: Observer): AsyncGenerator<Batch> {
    const { readers, feed } = this;
    const window = new Window(this.pool);
    const lateness = new Lateness(readers.statistics);
    const delay = feed && new Delay(feed.delay);
    for await (const pages of this.rounds(false)) {
      lateness.noteAdmitted(pages, window.lines);
      delay?.noteArrived(pages);
      for (const page of pages) window.add(page);
      window.repackIfSparse();

      const reserve = reserveFor(size, readers.openCount);
      if (delay && readers.isCaughtUp) reserve.exceptThrough = delay.dueThrough(performance.now());
      for (const batch of window.release(reserve, 2 * this.roundSize)) {
        lateness.noteWritten(batch);
        yield batch;
      }
    }
    yield* window.release(NO_RESERVE, this.roundSize);
    const notice = lateness.notice();
    if (notice) observer.onNotice?.(notice);
  }

  /**
   * In full order: nothing leaves before everything has come in. Each time the window fills, it
   * moves to storage as one sorted stretch; in the end it holds one page of each stretch.
   */
  async *sortExactly(scratch: Scratch): AsyncGenerator<Batch> {
    const { pool, roundSize } = this;
    const window = new Window(pool);
    const bounds = [0];
    for await (const pages of this.rounds(false)) {
      for (const page of pages) window.add(page);
      yield [];
      if (window.bytes <= ROUNDS_PER_SPILL * roundSize) continue;
      for (const batch of window.release(NO_RESERVE, roundSize)) {
        storeBatch(batch, scratch, pool);
        yield [];
      }
      bounds.push(scratch.size);
    }
    for (let i = 1; i < bounds.length; i++)
      window.add(loadPage(scratch, bounds[i - 1], bounds[i], pool));
    yield* window.release(NO_RESERVE, roundSize);
  }

  private async *rounds(keepOrder: boolean): AsyncGenerator<Page[]> {
    const { readers, feed } = this;
    while (!readers.isExhausted || feed?.isWatching) {
      // Asked first, so that what was logged before the stop is still read.
      const isLast = feed?.isStopped;
      await readers.read(this.roundSize);
      if (isLast) readers.stop();
      yield readers.take(keepOrder);
      if (isLast) return;
      if (!feed) continue;
      if (readers.isCaughtUp) await feed.pause();
      readers.wakeIdle();
      for (const input of feed.discover()) readers.add(input, -Infinity);
    }
  }
}

function reserveFor(size: number | undefined, openInputs: number): Reserve {
  const lines = size ?? Math.max(1000, 100 * openInputs);
  // One more, since the line that makes another late is not counted in its lateness.
  return { lines: lines + 1, bytes: size === undefined ? 32 * MiB : 0, exceptThrough: -Infinity };
}
