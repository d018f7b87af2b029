import { allocateBlock, type Block, copyBytes, LF } from '../bytes/block.js';

const INITIAL_RUNS = 64;
/** Three 64-bit and four 32-bit columns. */
const BYTES_PER_RUN = 40;

/**
 * Lines, with an index of their runs. A run is neighbouring lines of one input that share a time.
 * It is the unit that the engine sorts, and a row of typed arrays rather than an object.
 */
export class Page {
  count = 0;
  /** The first run that has not been passed on. */
  head = 0;

  /** Epoch milliseconds. */
  times!: Float64Array;
  /** Where the run's first line stood in its input: line number from 1, byte offset from 0. */
  lineNumbers!: Float64Array;
  offsets!: Float64Array;
  /** The run's place in `block`. Every line ends with LF. */
  starts!: Int32Array;
  ends!: Int32Array;
  /** 0 only in a reader's page, for a run that has been moved to its strays. */
  lineCounts!: Int32Array;
  /** The input's position in the list of inputs. */
  inputs!: Int32Array;

  block: Block;
  /** Loads the page that continues this one's order, where that is kept outside memory. */
  successor: (() => Page) | undefined = undefined;

  constructor(size: number) {
    this.block = allocateBlock(size);
    this.reserveRuns(INITIAL_RUNS);
  }

  /** Where the last run ends. */
  get used(): number {
    return this.count === 0 ? 0 : this.ends[this.count - 1];
  }

  /** Adds a run, to be filled in by the caller, and returns its index. */
  addRun(): number {
    if (this.count === this.times.length) this.reserveRuns(Math.ceil(this.count * 1.5));
    return this.count++;
  }

  /** Adds a run like `from`'s, whose bytes the caller puts at `[start, end)`. */
  addRunLike(from: Page, run: number, start: number, end: number): number {
    const added = this.addRun();
    this.times[added] = from.times[run];
    this.lineNumbers[added] = from.lineNumbers[run];
    this.offsets[added] = from.offsets[run];
    this.starts[added] = start;
    this.ends[added] = end;
    this.lineCounts[added] = from.lineCounts[run];
    this.inputs[added] = from.inputs[run];
    return added;
  }

  /** Appends, as a run of its own, a copy of line number `line` of a run: `[start, end)` there. */
  addLine(from: Page, run: number, line: number, start: number, end: number): void {
    const at = this.used;
    const added = this.addRunLike(from, run, at, copyBytes(from.block, start, end, this.block, at));
    this.lineCounts[added] = 1;
    this.lineNumbers[added] += line;
    this.offsets[added] += start - from.starts[run];
  }

  /** Where the line of `run` that begins at `start` ends. */
  lineEnd(run: number, start: number): number {
    return this.lineCounts[run] === 1 ? this.ends[run] : this.block.bytes.indexOf(LF, start) + 1;
  }

  /** Forgets the runs before `head`, and moves the others to the front. */
  dropPassedRuns(): void {
    const { head, count } = this;
    if (head === 0) return;
    const start = head < count ? this.starts[head] : this.used;
    this.block.bytes.copyWithin(0, start, this.used);
    for (const column of this.columns()) column.copyWithin(0, head, count);
    this.count -= head;
    this.head = 0;
    for (let run = 0; run < this.count; run++) {
      this.starts[run] -= start;
      this.ends[run] -= start;
    }
  }

  /** Moves to a block of another size, keeping the first `kept` bytes. */
  resize(size: number, kept: number): void {
    const old = this.block;
    this.block = allocateBlock(size);
    old.bytes.copy(this.block.bytes, 0, 0, kept);
  }

  columns(): (Float64Array | Int32Array)[] {
    const { times, lineNumbers, offsets, starts, ends, lineCounts, inputs } = this;
    return [times, lineNumbers, offsets, starts, ends, lineCounts, inputs];
  }

  reserveRuns(capacity: number): void {
    const old = this.count > 0 ? this.columns() : [];
    const memory = new ArrayBuffer(capacity * BYTES_PER_RUN);
    this.times = new Float64Array(memory, 0, capacity);
    this.lineNumbers = new Float64Array(memory, 8 * capacity, capacity);
    this.offsets = new Float64Array(memory, 16 * capacity, capacity);
    this.starts = new Int32Array(memory, 24 * capacity, capacity);
    this.ends = new Int32Array(memory, 28 * capacity, capacity);
    this.lineCounts = new Int32Array(memory, 32 * capacity, capacity);
    this.inputs = new Int32Array(memory, 36 * capacity, capacity);
    const grown = this.columns();
    for (const [i, column] of old.entries()) grown[i].set(column);
  }
}

/** The order of the output: by time, then by input, then by position in the input. */
export function compareRuns(a: Page, aRun: number, b: Page, bRun: number): number {
  return (
    a.times[aRun] - b.times[bRun] ||
    a.inputs[aRun] - b.inputs[bRun] ||
    a.lineNumbers[aRun] - b.lineNumbers[bRun]
  );
}

/** The runs `[from, to)` of a page, whose bytes lie back to back. Never empty. */
export interface Slice {
  readonly page: Page;
  readonly from: number;
  readonly to: number;
}

/** A piece of the output, in order. */
export type Batch = readonly Slice[];

export function bytesOf({ page, from, to }: Slice): Uint8Array {
  const start = page.starts[from];
  return new Uint8Array(page.block.memory, start, page.ends[to - 1] - start);
}

export async function* piecesOf(batches: AsyncIterable<Batch>): AsyncGenerator<Uint8Array[]> {
  for await (const batch of batches) yield batch.map(bytesOf);
}
