import { type Block, CR, LF, NUL } from '../bytes/block.js';
import { hashBytes } from '../bytes/compare.js';
import { Lines } from '../bytes/lines.js';
import { EXCERPT_LENGTH, FLAWS, MAX_LINE_LENGTH, TOO_LONG } from '../input/line-buffer.js';
import { isBlank, mayBePadding, skipPadding } from '../input/padding.js';
import { chain, type LineEditor, roomForEdits } from '../log-format/line-editor.js';
import { StampRestater } from '../log-format/restate.js';
import { VirtualHostMover } from '../log-format/virtual-host.js';
import { StampReader } from '../time/stamp-reader.js';
import { parseZone, type Zone } from '../time/zone.js';
import { HOUR, KiB } from '../units.js';
import { Piece, type RoundSettings } from './round.js';

/** The fields of a row of `Scanner.runs`. `line` and `offset` count within the piece. */
export enum Run {
  start,
  end,
  lines,
  piece,
  line,
  offset,
  zone,
  hash,
  FIELDS,
}

/** Runs are not split between pages, so longer ones would leave large gaps in them. */
const LONG_RUN = 8 * KiB;

const lines = new Lines();

/** Finds the lines and the stamps of a round, edits the records, and lists them as runs. */
export class Scanner {
  count = 0;
  runs = new Int32Array(0);
  times = new Float64Array(0);
  /** What the runs are sorted by. */
  keys = this.times;
  lowestKey = Infinity;
  highestKey = -Infinity;
  /** Rows of `Rejected`. */
  rejections: number[] = [];
  causes: string[] = [];
  offsets: number[] = [];
  /** Where the edited lines end, which follow the raw ones. */
  editedEnd = 0;

  private readonly stamp: StampReader;
  private readonly editor: LineEditor | undefined;

  constructor(readonly settings: RoundSettings) {
    const { assumedZone, restatedZone, domains } = settings;
    this.stamp = new StampReader(parseZone(assumedZone) as Zone);
    this.editor = chain(
      restatedZone ? new StampRestater(parseZone(restatedZone) as Zone) : undefined,
      domains ? new VirtualHostMover() : undefined,
    );
  }

  /** The most that so many bytes of lines can become. */
  roomFor(size: number): number {
    return this.editor ? roomForEdits(this.editor, size) : size;
  }

  /** Copies the pieces, of `size` bytes in all, to the start of `block`, scans them, and fills in their rows. */
  scan(raw: readonly Uint8Array[], size: number, block: Block, pieces: Float64Array): void {
    this.count = 0;
    this.lowestKey = Infinity;
    this.highestKey = -Infinity;
    this.rejections = [];
    this.causes = [];
    this.offsets = [];
    this.editedEnd = size;
    for (let piece = 0, start = 0; piece < pieces.length; piece += Piece.FIELDS) {
      const end = start + (pieces[piece + Piece.length] | 0);
      const flaw = pieces[piece + Piece.flaw];
      const firstRun = this.count;
      // One at a time, so that it is still in the cache when it is scanned.
      block.bytes.set(raw[piece / Piece.FIELDS], start);
      if (flaw < 0) this.scanPiece(block, start, end, pieces, piece);
      else this.reject(piece, 0, FLAWS[flaw], start, end);
      pieces[piece + Piece.lines] = flaw < 0 ? lines.count : 1;
      this.sumUp(firstRun, pieces, piece);
      start = end;
    }
  }

  private scanPiece(block: Block, start: number, end: number, pieces: Float64Array, piece: number) {
    const { stamp, editor } = this;
    const { hashSeed } = this.settings;
    lines.find(block, start, end);
    const isTidy = tidy(block.bytes, pieces, piece);
    // A run must be as it was read, for the offsets of its lines.
    const runSize = isTidy && hashSeed === undefined ? LONG_RUN : 0;
    const mayBeTooLong = end - start > MAX_LINE_LENGTH;
    this.reserveRuns(lines.count);
    // The hint that settles a stamp without a zone in the hour that repeats.
    stamp.time = pieces[piece + Piece.floor];

    for (let line = 0; line < lines.count; ) {
      const from = lines.starts[line];
      const to = lines.ends[line] - 1;
      if (to - from > MAX_LINE_LENGTH) {
        this.reject(piece, line++, FLAWS[TOO_LONG], from, from + EXCERPT_LENGTH);
        continue;
      }
      stamp.readAlike(block, lines, line, mayBeTooLong ? line + 1 : lines.count, runSize);
      if (lines.groups === 0) {
        if (!isBlank(block.bytes, from, to)) this.reject(piece, line, stamp.cause, from, to);
        line++;
        continue;
      }
      const firstRun = this.count;
      this.addRuns(piece, start);
      if (hashSeed !== undefined) this.hashRuns(block, firstRun, hashSeed);
      if (editor) this.editRuns(block, firstRun, editor);
      line = lines.firsts[lines.groups];
    }
  }

  private addRuns(piece: number, pieceStart: number): void {
    const { starts, ends, firsts, groups } = lines;
    const { runs, times, count } = this;
    const zone = this.stamp.offset;
    if (!this.offsets.includes(zone)) this.offsets.push(zone);
    for (let group = 0; group < groups; group++) {
      const row = (count + group) * Run.FIELDS;
      const first = firsts[group];
      const next = firsts[group + 1];
      times[count + group] = lines.times[group];
      runs[row + Run.start] = starts[first];
      runs[row + Run.end] = ends[next - 1];
      runs[row + Run.lines] = next - first;
      runs[row + Run.piece] = piece;
      runs[row + Run.line] = first + 1;
      runs[row + Run.offset] = starts[first] - pieceStart;
      runs[row + Run.zone] = zone;
    }
    this.count += groups;
  }

  private hashRuns(block: Block, first: number, seed: number): void {
    const { runs, count } = this;
    for (let row = first * Run.FIELDS; row < count * Run.FIELDS; row += Run.FIELDS)
      runs[row + Run.hash] = hashBytes(block, runs[row + Run.start], runs[row + Run.end], seed);
  }

  private editRuns(block: Block, first: number, editor: LineEditor): void {
    const { starts, ends, stamps } = lines;
    const { runs, times, count, stamp } = this;
    let at = this.editedEnd;
    for (let row = first * Run.FIELDS; row < count * Run.FIELDS; row += Run.FIELDS) {
      const from = runs[row + Run.line] - 1;
      runs[row + Run.start] = at;
      stamp.time = times[row / Run.FIELDS];
      for (let line = from; line < from + runs[row + Run.lines]; line++) {
        stamp.at = stamps[line];
        at = editor.edit(block, starts[line], ends[line], stamp, block, at);
      }
      runs[row + Run.end] = at;
    }
    this.editedEnd = at;
  }

  /** Notes the span of a piece's runs, which start with `first`, and gives them their keys. */
  private sumUp(first: number, pieces: Float64Array, piece: number): void {
    const { runs, times, keys, count } = this;
    if (first === count) return;
    const floor = pieces[piece + Piece.floor];
    let earliest = times[first];
    let latest = earliest;
    let latestRun = first;
    let leap = first;
    let records = 0;
    for (let run = first; run < count; run++) {
      const time = times[run];
      if (time > latest + HOUR) leap = run;
      if (time > latest) {
        latest = time;
        latestRun = run;
      }
      if (time < earliest) earliest = time;
      if (keys !== times) keys[run] = Math.max(latest, floor);
      records += runs[run * Run.FIELDS + Run.lines];
    }
    this.lowestKey = Math.min(this.lowestKey, earliest);
    this.highestKey = Math.max(this.highestKey, latest, keys[count - 1]);
    pieces[piece + Piece.records] = records;
    pieces[piece + Piece.earliest] = earliest;
    pieces[piece + Piece.latest] = latest;
    pieces[piece + Piece.latestLine] = runs[latestRun * Run.FIELDS + Run.line];
    // Of two runs, since the very last may be late.
    pieces[piece + Piece.last] = Math.max(times[count - 1], times[Math.max(first, count - 2)]);
    pieces[piece + Piece.leapLine] = runs[leap * Run.FIELDS + Run.line];
    pieces[piece + Piece.leapTime] = times[leap];
  }

  private reject(piece: number, line: number, cause: string, start: number, end: number): void {
    if (!this.causes.includes(cause)) this.causes.push(cause);
    this.rejections.push(piece, line + 1, this.causes.indexOf(cause), start, end);
  }

  private reserveRuns(more: number): void {
    const { runs, times, keys } = this;
    if (this.count + more <= times.length) return;
    const capacity = 16 * (this.count + more);
    this.runs = new Int32Array(capacity * Run.FIELDS);
    this.times = new Float64Array(capacity);
    this.keys = this.settings.keepsOrder ? new Float64Array(capacity) : this.times;
    this.runs.set(runs);
    this.keys.set(keys);
    this.times.set(times);
  }
}

/** Takes a CR off the end of each line and padding off its start. True if there was none. */
function tidy(bytes: Buffer, pieces: Float64Array, piece: number): boolean {
  const { starts, ends, count } = lines;
  let isTidy = true;
  for (let line = 0; line < count; line++) {
    const start = starts[line];
    if (ends[line] - 2 >= start && bytes[ends[line] - 2] === CR) {
      bytes[--ends[line] - 1] = LF;
      isTidy = false;
    }
    if (!mayBePadding(bytes[start])) continue;
    if (bytes[start] === NUL) pieces[piece + Piece.paddedLine] ||= line + 1;
    starts[line] = skipPadding(bytes, start, ends[line] - 1);
    isTidy = false;
  }
  return isTidy;
}
