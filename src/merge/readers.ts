import { Heap } from 'heap-js';
import type { Input } from '../input/input.js';
import { emptyStatistics, type InputStatistics } from '../input/report.js';
import { KiB, MiB } from '../units.js';
import type { Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { type ReadContext, Reader } from './reader.js';
import { RunSorter } from './run-sorter.js';

/** Shared out among the open readers, within these bounds for each. */
const BLOCK_BUDGET = 4 * MiB;
const MIN_BLOCK = 16 * KiB;

/** An input whose time has not come. It holds no buffer. */
interface Resting {
  readonly id: number;
  readonly frontier: number;
  readonly input: Input;
}

/** The k-way merge: always reads from the input that is furthest behind. */
export class Readers {
  private readonly heap = new Heap<Reader | Resting>(
    (a, b) => a.frontier - b.frontier || a.id - b.id,
  );
  /** Readers that have been started and still have something to give. */
  private open: Reader[] = [];
  /** Live readers that have nothing for now. They hold nobody up. */
  private idle: Reader[] = [];
  private readonly maxBlock: number;
  private readonly sorter: RunSorter;

  constructor(
    readonly statistics: InputStatistics[],
    private readonly context: ReadContext,
    pool: PagePool,
  ) {
    this.maxBlock = pool.pageSize;
    this.sorter = new RunSorter(pool);
  }

  get openCount(): number {
    return this.open.length;
  }

  get isCaughtUp(): boolean {
    return this.heap.isEmpty();
  }

  get isExhausted(): boolean {
    return this.heap.isEmpty() && this.open.length === 0;
  }

  add(input: Input, dueTime: number): void {
    const id = this.statistics.push(emptyStatistics(input.name)) - 1;
    this.heap.push({ id, frontier: dueTime, input });
  }

  /** Reads about `size` bytes; more if so many inputs are open that visiting each would show. */
  async read(size: number): Promise<void> {
    const { heap, maxBlock } = this;
    let unread = size * Math.max(1, this.open.length / 1024);
    for (let next = heap.peek(); next && unread > 0; next = heap.peek()) {
      const reader = next instanceof Reader ? next : this.start(next);
      const share = Math.max(MIN_BLOCK, Math.floor(BLOCK_BUDGET / this.open.length));
      unread -= await reader.advance(Math.min(maxBlock, share));
      if (reader.state === 'reading') heap.replace(reader);
      else heap.pop();
      if (reader.state === 'idle') this.idle.push(reader);
    }
  }

  wakeIdle(): void {
    for (const reader of this.idle.splice(0)) this.heap.push(reader);
  }

  /** Reads no further, so that all that has been read can be taken. */
  stop(): void {
    this.heap.clear();
    this.idle = [];
    for (const reader of this.open) reader.stop();
  }

  /**
   * Takes the lines that a plain line-by-line merge would have passed by now, and sorts them,
   * unless each input is to `keepOrder`.
   */
  take(keepOrder: boolean): Page[] {
    const { frontier, id } = this.heap.peek() ?? { frontier: Infinity, id: 0 };
    this.open.sort((a, b) => a.id - b.id);
    for (const reader of this.open) {
      // Inputs after the one furthest behind must let it finish its millisecond.
      reader.giveThrough(reader.id <= id ? frontier : frontier - 1, this.sorter, keepOrder);
    }
    this.open = this.open.filter((reader) => !reader.isExhausted);
    return this.sorter.drain();
  }

  close(): void {
    for (const reader of this.open) reader.close();
  }

  private start({ id, frontier, input }: Resting): Reader {
    const bytes = input.open();
    const source = this.context.tap?.(input, id, bytes) ?? bytes;
    const reader = new Reader(id, frontier, source, this.statistics[id], this.context);
    this.open.push(reader);
    return reader;
  }
}
