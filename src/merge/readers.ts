import { Heap } from 'heap-js';
import { describeError } from '../errors.js';
import { KiB, MiB } from '../units.js';
import type { Input } from './input.js';
import type { Page } from './page.js';
import type { PagePool } from './page-pool.js';
import { type ReadContext, Reader } from './reader.js';
import { emptyStatistics, type InputStatistics } from './report.js';
import { RunSorter } from './run-sorter.js';

/** Shared out among the open readers, within these bounds for each. */
const BLOCK_BUDGET = 4 * MiB;
const MIN_BLOCK = 8 * KiB;

/** An input whose time has not come. It holds no buffer. */
interface Resting {
  readonly id: number;
  readonly frontier: number;
  readonly input: Input;
}

/** The k-way merge: always reads from the input that is furthest behind. */
export class Readers {
  /** One line for each input that could not be read to its end. */
  readonly failures: string[] = [];
  private readonly heap = new Heap<Reader | Resting>(
    (a, b) => a.frontier - b.frontier || a.id - b.id,
  );
  /** Readers that have been started and still have something to give. */
  private open: Reader[] = [];
  private readonly sorter: RunSorter;

  constructor(
    private readonly statistics: InputStatistics[],
    private readonly context: ReadContext,
    pool: PagePool,
    private readonly maxBlock: number,
  ) {
    this.sorter = new RunSorter(pool);
  }

  get openCount(): number {
    return this.open.length;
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
    let unread = size * Math.max(1, this.open.length / 256);
    for (let next = heap.peek(); next && unread > 0; next = heap.peek()) {
      const reader = next instanceof Reader ? next : this.start(next);
      const share = Math.max(MIN_BLOCK, Math.floor(BLOCK_BUDGET / this.open.length));
      unread -= await reader.advance(Math.min(maxBlock, share));
      if (reader.state === 'reading') {
        heap.replace(reader);
      } else {
        heap.pop();
        const { error, statistics } = reader;
        if (error) this.failures.push(`${statistics.name}: ${describeError(error)}`);
      }
    }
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
    const reader = new Reader(id, frontier, input.open(), this.statistics[id], this.context);
    this.open.push(reader);
    return reader;
  }
}
