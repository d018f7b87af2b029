import { type Block, blockOver, copyBytes, LF } from '../bytes/block.js';

/** Three 64-bit, four 32-bit and two 16-bit columns. */
const BYTES_PER_RUN = 44;

/** No run has more. */
export const MAX_RUN_LINES = 512;

/** A place in the order of the output: by time, then by input, then by line. */
export interface Key {
  readonly time: number;
  readonly input: number;
  readonly line: number;
}

/** The place after all lines of that time. */
export const endOf = (time: number, input = Infinity): Key => ({ time, input, line: Infinity });

/** All that a page consists of, in a form that can move between threads. */
export interface PageMemory {
  readonly lines: ArrayBuffer;
  readonly index: ArrayBuffer;
}

/**
 * Lines, with an index of their runs. A run is neighbouring lines of one input that share a time.
 * It is the unit that the engine sorts, and a row of typed arrays rather than an object.
 */
export class Page {
  /** Whenever no page is alive, as on a worker, V8 may forget their shape and all code compiled for it. */
  static readonly specimen = new Page({ lines: new ArrayBuffer(4), index: new ArrayBuffer(0) });

  /** The first run that has not been passed on. */
  head = 0;

  /** Epoch milliseconds. */
  times!: Float64Array;
  /** Where the run's first line stood in its input: line number from 1, byte offset from 0. */
  lineNumbers!: Float64Array;
  offsets!: Float64Array;
  /** The run's place in `block`. Runs lie back to back, so these are two views of one column. */
  starts!: Int32Array;
  ends!: Int32Array;
  /** The lines in all runs before this one. */
  linesBefore!: Int32Array;
  /** The input's position in the list of inputs. */
  inputs!: Int32Array;
  /** The zone offset that was logged, in minutes. */
  zones!: Int16Array;
  /** The number of the format that its lines are in. */
  formats!: Uint16Array;
  /** Under `--dedupe`, where each run is one line: a hash of it as it was logged. */
  hashes!: Int32Array;

  readonly block: Block;
  /** Loads the page that continues this one's order, where that is kept outside memory. */
  successor: (() => Page) | undefined = undefined;

  constructor(
    { lines, index }: PageMemory,
    public count = 0,
  ) {
    this.block = blockOver(lines);
    this.useIndex(index.byteLength > 0 ? index : new ArrayBuffer(16 * BYTES_PER_RUN));
  }

  get memory(): PageMemory {
    return { lines: this.block.memory as ArrayBuffer, index: this.times.buffer as ArrayBuffer };
  }

  /** Where the last run ends. */
  get used(): number {
    return this.starts[this.count];
  }

  keyOf(run: number): Key {
    return { time: this.times[run], input: this.inputs[run], line: this.lineNumbers[run] };
  }

  linesIn(from: number, to = from + 1): number {
    return this.linesBefore[to] - this.linesBefore[from];
  }

  /** Where the line of `run` that begins at `start` ends. */
  lineEnd(run: number, start: number): number {
    return this.linesIn(run) === 1 ? this.ends[run] : this.block.bytes.indexOf(LF, start) + 1;
  }

  /** The first run from `head` on that sorts after a place, which may be another page's run. */
  firstAfter(time: number, input: number, line: number): number {
    const { times, inputs, lineNumbers } = this;
    let low = this.head;
    let high = this.count;
    // In growing steps until it is passed, since the answer is often near; then by halves.
    for (let step = 1; low < high; step *= 2) {
      const run = low + Math.min(step - 1, (high - low) >> 1);
      if ((times[run] - time || inputs[run] - input || lineNumbers[run] - line) > 0) high = run;
      else low = run + 1;
    }
    return low;
  }

  firstAfterKey({ time, input, line }: Key): number {
    return this.firstAfter(time, input, line);
  }

  /** Adds a run of the bytes from `used` to `end`, and returns it for the caller to fill in. */
  addRun(end: number, lines: number): number {
    const run = this.count;
    if (run === this.ends.length) this.reserveRuns(2 * run);
    this.ends[run] = end;
    this.linesBefore[run + 1] = this.linesBefore[run] + lines;
    return this.count++;
  }

  /** Adds a run like `from`'s, whose bytes the caller puts between `used` and `end`. */
  addRunLike(from: Page, run: number, end: number, lines = from.linesIn(run)): number {
    const added = this.addRun(end, lines);
    this.times[added] = from.times[run];
    this.lineNumbers[added] = from.lineNumbers[run];
    this.offsets[added] = from.offsets[run];
    this.inputs[added] = from.inputs[run];
    this.zones[added] = from.zones[run];
    this.formats[added] = from.formats[run];
    this.hashes[added] = from.hashes[run];
    return added;
  }

  /** Appends, as a run of its own, a copy of line number `line` of a run: `[start, end)` there. */
  addLine(from: Page, run: number, line: number, start: number, end: number): void {
    const copyEnd = copyBytes(from.block, start, end, this.block, this.used);
    const added = this.addRunLike(from, run, copyEnd, 1);
    this.lineNumbers[added] += line;
    this.offsets[added] += start - from.starts[run];
  }

  /** The part of each column that is in use. */
  columns(): (Float64Array | Int32Array | Int16Array | Uint16Array)[] {
    const { times, lineNumbers, offsets, ends, linesBefore, inputs, zones, formats, hashes } = this;
    return [
      times,
      lineNumbers,
      offsets,
      ends,
      linesBefore.subarray(1),
      inputs,
      zones,
      formats,
      hashes,
    ].map((column) => column.subarray(0, this.count));
  }

  reserveRuns(capacity: number): void {
    if (capacity <= this.ends.length) return;
    const old = this.columns();
    this.useIndex(new ArrayBuffer(Math.ceil(1.25 * capacity + 1) * BYTES_PER_RUN));
    for (const [i, column] of this.columns().entries()) column.set(old[i]);
  }

  private useIndex(index: ArrayBuffer): void {
    const rows = index.byteLength / BYTES_PER_RUN;
    this.times = new Float64Array(index, 0, rows);
    this.lineNumbers = new Float64Array(index, 8 * rows, rows);
    this.offsets = new Float64Array(index, 16 * rows, rows);
    this.starts = new Int32Array(index, 24 * rows, rows);
    this.ends = this.starts.subarray(1);
    this.linesBefore = new Int32Array(index, 28 * rows, rows);
    this.inputs = new Int32Array(index, 32 * rows, rows);
    this.zones = new Int16Array(index, 36 * rows, rows);
    this.formats = new Uint16Array(index, 38 * rows, rows);
    this.hashes = new Int32Array(index, 40 * rows, rows);
  }
}

/** The runs `[from, to)` of a page. Never empty. */
export interface Slice {
  readonly page: Page;
  readonly from: number;
  readonly to: number;
  /** Outside the range, but not yet dropped: the journal must know of it. */
  readonly isLeftOut?: boolean;
}

/** A piece of the output, in order. */
export type Batch = readonly Slice[];

export function sizeOf({ page, from, to }: Slice): number {
  return page.starts[to] - page.starts[from];
}

export function bytesOf(slice: Slice): Uint8Array {
  return new Uint8Array(slice.page.block.memory, slice.page.starts[slice.from], sizeOf(slice));
}

export async function* piecesOf(batches: AsyncIterable<Batch>): AsyncGenerator<Uint8Array[]> {
  for await (const batch of batches) yield batch.map(bytesOf);
}

type RunTest = (page: Page, run: number) => boolean;

/** The runs that `isWanted`, which is asked about each run once, in order. */
export function selectRuns(batch: Batch, isWanted: RunTest): Batch {
  const selected: Slice[] = [];
  for (const { page, from, to } of batch) {
    for (let run = from; run < to; run++) {
      const first = run;
      while (run < to && isWanted(page, run)) run++;
      if (run > first) selected.push({ page, from: first, to: run });
    }
  }
  return selected;
}
