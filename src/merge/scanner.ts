import { CR, LF, NUL } from '../bytes/block.js';
import { findNewlines } from '../bytes/search.js';
import { hasCrLineEnds, isBlank, mayBePadding, skipNuls, skipPadding } from '../input/padding.js';
import type { InputStatistics, Observer } from '../input/report.js';
import { HEAD_LENGTH, whyUnreadable } from '../input/unreadable.js';
import type { LineEditor } from '../log-format/line-editor.js';
import { ERROR_LOG_LINE, StampReader } from '../time/stamp-reader.js';
import type { Zone } from '../time/zone.js';
import { KiB, MiB } from '../units.js';
import { Page } from './page.js';
import type { ZoneHistory } from './zone-history.js';

const MAX_LINE_LENGTH = 16 * MiB;
const TOO_LONG = 'longer than 16 MiB';
const EXCERPT_LENGTH = 200;
/** Runs are not split between pages, so longer ones would leave large gaps in them. */
const LONG_RUN = 8 * KiB;
const SHORTEST_RECORD = '[2024-03-10T10:00:00]\n'.length;

export interface ScanContext {
  readonly assumedZone: Zone;
  readonly zones: ZoneHistory;
  readonly observer: Observer;
  /** Rewrites each record as it is scanned, while its bytes and its stamp are at hand. */
  readonly editor?: LineEditor;
}

/** Cuts one input's bytes into lines as they arrive, and indexes its records as runs. */
export class Scanner {
  readonly page = new Page(0);
  /** Where the next bytes go in the page. */
  filled = 0;
  /** The first record's time, and its offset if the stamp has one. */
  first: { time: number; offset: number | undefined } | undefined;

  /** Rejections up to this line are neither counted nor reported. */
  reportedThrough = 0;

  /** Where the unfinished line starts in the page. */
  private scanned = 0;
  /** Added to a position from `scanned` on, this gives its offset in the input. */
  private dropped = 0;
  private lineNumber = 0;
  private isSkippingLine = false;
  private isHeadChecked = false;
  private hasNamedPadding = false;
  private readonly stamp: StampReader;

  constructor(
    private readonly id: number,
    private readonly statistics: InputStatistics,
    private readonly context: ScanContext,
  ) {
    this.stamp = new StampReader(context.assumedZone);
  }

  /** Drops what has been passed on, and makes room for `length` more bytes. */
  makeRoom(length: number): void {
    const { page } = this;
    const size = page.block.bytes.length;
    // Judged once a round, when it is at its fullest.
    const isOversized = (page.head > 0 || page.count === 0) && size > 4 * (this.filled + length);
    page.dropPassedRuns();
    // Edited records are written back over the unscanned bytes, so they need a head start.
    const maxRecords = Math.ceil(length / SHORTEST_RECORD) + 1;
    const scanned = page.used + maxRecords * (this.context.editor?.maxGrowth ?? 0);
    const filled = scanned + this.filled - this.scanned;
    // One byte more, for a last line that lacks its LF.
    const needed = filled + length + 1;
    if (needed > size) page.resize(Math.ceil(needed * 1.5), this.filled);
    if (scanned !== this.scanned) page.block.bytes.copyWithin(scanned, this.scanned, this.filled);
    if (isOversized && needed < size / 2) page.resize(Math.ceil(needed * 1.5), filled);
    this.dropped += this.scanned - scanned;
    this.scanned = scanned;
    this.filled = filled;
  }

  /** Takes note of `length` bytes that were put at `filled`. */
  accept(length: number): void {
    const { bytes } = this.page.block;
    const fresh = bytes.subarray(this.filled, this.filled + length);
    const lastNewline = fresh.lastIndexOf(LF);
    const end = this.filled + length;
    if (!this.isHeadChecked && (lastNewline >= 0 || end - this.scanned >= HEAD_LENGTH)) {
      this.isHeadChecked = true;
      const reason = whyUnreadable(bytes.subarray(this.scanned, end));
      if (reason) this.refuse(reason);
    }
    if (lastNewline >= 0) {
      if (this.isSkippingLine) this.scanned = this.filled + fresh.indexOf(LF) + 1;
      this.isSkippingLine = false;
      this.scanLines(this.filled + lastNewline + 1);
    }
    this.filled += length;
    this.boundUnfinishedLine();
  }

  /** The input has ended: a last line without LF is a line too. */
  finish(): void {
    if (this.scanned === this.filled) return;
    this.refuseCrLineEnds();
    this.page.block.bytes[this.filled] = LF;
    this.accept(1);
  }

  /** The input has ended for now: `200 23` may yet become `200 2326`. */
  postpone(): void {
    if (this.scanned === this.filled) return;
    this.refuseCrLineEnds();
    const { name } = this.statistics;
    this.context.observer.onNotice?.({ kind: 'unfinished', name, line: this.lineNumber + 1 });
  }

  /** The input has broken off: half a line must not pass for a record. */
  abandon(): void {
    if (this.scanned === this.filled) return;
    this.lineNumber++;
    this.reject('cut short', this.scanned, this.filled);
    this.scanned = this.filled;
  }

  /** The hot loop: one pass for each line in `[scanned, limit)`. */
  private scanLines(limit: number): void {
    const { page, stamp, statistics } = this;
    const { block } = page;
    const { bytes } = block;
    const { editor } = this.context;
    let next = this.scanned;
    const newlines = findNewlines(bytes, next, limit);
    let editedEnd = page.used;
    // The run being built: its index, where a line must start to join it, and its zone.
    let run = 0;
    let runNext = -1;
    let runOffset = 0;
    this.scanned = limit;

    for (let line = 0; next < limit; line++) {
      let start = next;
      let newline = newlines[line];
      next = newline + 1;
      this.lineNumber++;
      if (newline > start && bytes[newline - 1] === CR) bytes[--newline] = LF;
      if (bytes[start] === NUL) this.notePadding(this.lineNumber);
      if (mayBePadding(bytes[start])) start = skipPadding(bytes, start, newline);

      if (newline - start > MAX_LINE_LENGTH) {
        this.reject(TOO_LONG, start, start + EXCERPT_LENGTH);
      } else if (!stamp.read(block, start, newline)) {
        this.rejectUnlessBlank(start, newline);
      } else {
        statistics.records++;
        const at = editor ? editedEnd : start;
        const continuesRun =
          start === runNext &&
          page.times[run] === stamp.time &&
          runOffset === stamp.offset &&
          at - page.starts[run] < LONG_RUN;
        if (!continuesRun) {
          run = this.startRun(at, start);
          runOffset = stamp.offset;
        }
        runNext = newline + 1;
        editedEnd = editor ? editor.edit(block, start, runNext, stamp, block, at) : runNext;
        page.ends[run] = editedEnd;
        page.lineCounts[run]++;
      }
    }
  }

  private startRun(at: number, start: number): number {
    const { page, statistics } = this;
    const { time, offset, pattern } = this.stamp;
    const run = page.addRun();
    page.times[run] = time;
    page.lineNumbers[run] = this.lineNumber;
    page.offsets[run] = this.dropped + start;
    page.starts[run] = at;
    page.lineCounts[run] = 0;
    page.inputs[run] = this.id;

    if (time < statistics.earliest) statistics.earliest = time;
    if (time > statistics.latest) statistics.latest = time;
    this.first ??= { time, offset: pattern.offset };
    this.context.zones.note(this.id, time, offset);
    return run;
  }

  /** Keeps gigabytes of NULs, or of one line, from piling up. */
  private boundUnfinishedLine(): void {
    if (!this.isHeadChecked) return;
    if (this.scanned < this.filled && this.page.block.bytes[this.scanned] === NUL)
      this.notePadding(this.lineNumber + 1);
    this.scanned = skipNuls(this.page.block.bytes, this.scanned, this.filled);
    // The margin is for a byte-order mark and a CR, which do not count.
    if (!this.isSkippingLine && this.filled - this.scanned > MAX_LINE_LENGTH + 4) {
      this.refuseCrLineEnds();
      this.lineNumber++;
      this.reject(TOO_LONG, this.scanned, this.scanned + EXCERPT_LENGTH);
      this.isSkippingLine = true;
    }
    if (this.isSkippingLine) this.scanned = this.filled;
  }

  private rejectUnlessBlank(start: number, end: number): void {
    const { bytes } = this.page.block;
    if (isBlank(bytes, start, end)) return;
    this.reject(this.stamp.cause, start, end);
  }

  private reject(cause: string, start: number, end: number): void {
    if (this.lineNumber <= this.reportedThrough) return;
    this.statistics.rejected++;
    if (cause === ERROR_LOG_LINE) this.statistics.errorLines++;
    this.context.observer.onReject?.({
      input: this.statistics,
      line: this.lineNumber,
      cause,
      text: this.page.block.bytes.subarray(start, end),
    });
  }

  private notePadding(line: number): void {
    if (this.hasNamedPadding || line <= this.reportedThrough) return;
    this.hasNamedPadding = true;
    this.context.observer.onNotice?.({ kind: 'padded', name: this.statistics.name, line });
  }

  private refuseCrLineEnds(): void {
    if (this.lineNumber === 0 && hasCrLineEnds(this.page.block, this.scanned, this.filled)) {
      this.refuse(String.raw`its lines end with CR only; convert it with tr '\r' '\n'`);
    }
  }

  private refuse(reason: string): never {
    this.scanned = this.filled;
    throw new UnreadableText(reason);
  }
}

/** An input whose encoding or line ends hide its records. */
export class UnreadableText extends Error {}
