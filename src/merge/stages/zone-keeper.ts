import { copyBytes, SPACE } from '../../bytes/block.js';
import type { Observer } from '../../input/report.js';
import { MAX_RESTATED_GROWTH, StampRestater } from '../../log-format/edits/restate.js';
import type { LineReader } from '../../log-format/line-reader.js';
import { DAYLIGHT_SAVING, fixedZone } from '../../time/zone.js';
import { DAY, MiB, SECOND } from '../../units.js';
import { type Batch, type Page, type Slice, sizeOf } from '../page.js';
import type { PagePool } from '../page-pool.js';
import { PageWriter } from '../page-writer.js';

/** A change of offset that stands for so long, in time or in output, is one of daylight saving. */
export const PROBATION = 7 * DAY;
const PROBATION_BYTES = 4 * MiB;
const SHORTEST_STAMP = '[2024-03-10T10:00:00]\n'.length;

/** From which time on stamps are restated, and with what offset. */
export interface Verdict {
  readonly time: number;
  readonly offset: number;
}

/** A change of offset. The lines after it are held until it is clear whether the inputs mix zones. */
interface Change extends Verdict {
  readonly held: PageWriter;
  bytes: number;
  readonly input: number;
  hasOtherInputs: boolean;
}

/**
 * Keeps the output's clock digits in one zone, since Webalizer and AWStats read nothing else. Lines
 * pass untouched until the offset changes by over an hour, or changes back and forth between inputs.
 * It sees only the ordered lines, so its verdict cannot depend on how they were read.
 */
export class ZoneKeeper {
  verdict: Verdict | undefined;
  /** The offset being written, the range of all so far, and the newest time. */
  private offset = Number.NaN;
  private lowest = Infinity;
  private highest = -Infinity;
  private newest = -Infinity;
  private change: Change | undefined;

  constructor(
    private readonly reader: LineReader,
    /** Whether each line starts with a label. */
    private readonly hasLabels: boolean,
    /** All offsets that have been read, which is further than the lines here have come. */
    private readonly offsetsRead: ReadonlySet<number>,
    private readonly pool: PagePool,
    private readonly observer: Observer,
    /** The verdict on lines that have been through here before, which stands. */
    private readonly earlier?: Verdict,
  ) {}

  process(batch: Batch, mayHold: boolean): Batch {
    const passed: Slice[] = [];
    const restated: Slice[] = [];
    for (const { page, from, to } of batch) {
      for (let run = from; run < to; ) {
        const end = this.verdict ? to : this.endOfSameness(page, run, to);
        const slice = { page, from: run, to: end };
        if (end === run) this.judge(page, run, passed, restated);
        else if (this.verdict) restated.push(slice);
        else if (this.change) this.hold(slice, this.change);
        else passed.push(slice);
        run = end;
      }
    }
    if (!mayHold) passed.push(...this.endChange());
    return this.verdict ? passed.concat(this.restate(restated, this.verdict)) : passed;
  }

  /** The first run that calls for a decision. */
  private endOfSameness(page: Page, from: number, to: number): number {
    const { times, zones, formats, starts } = page;
    const { change, offset } = this;
    const deadline = Math.min(
      this.earlier?.time ?? Infinity,
      (change?.time ?? Infinity) + PROBATION,
    );
    const limit = change ? starts[from] + PROBATION_BYTES - change.bytes : Infinity;
    const { size } = this.offsetsRead;
    let run = size === 0 || (size === 1 && this.offsetsRead.has(offset)) ? to : from;
    for (; run < to && times[run] < deadline && starts[run] < limit; run++) {
      if (zones[run] === offset || !this.reader.formats.get(formats[run]).isStamped) continue;
      // Around a change of daylight saving, a line that is written late has the old offset.
      const isLate = times[run] < Math.max(this.newest, run > from ? times[run - 1] : -Infinity);
      if (!isLate || this.isFarApart(zones[run])) break;
    }
    if (run > from) this.newest = Math.max(this.newest, times[run - 1]);
    return run;
  }

  private judge(page: Page, run: number, passed: Slice[], restated: Slice[]): void {
    const { change, earlier } = this;
    const time = page.times[run];
    const offset = page.zones[run];
    const input = page.inputs[run];
    if (change && (time >= change.time + PROBATION || change.bytes >= PROBATION_BYTES)) {
      passed.push(...this.endChange());
      return;
    }
    const isFirst = Number.isNaN(this.offset);
    const isMix =
      (earlier && time >= earlier.time) ||
      this.isFarApart(offset) ||
      (change && (change.hasOtherInputs || input !== change.input));
    if (isMix) {
      this.verdict = change ?? (isFirst && earlier ? earlier : { time, offset: this.offset });
      restated.push(...this.endChange());
      if (this.verdict.offset !== earlier?.offset)
        this.observer.onNotice?.({ kind: 'restated', zone: fixedZone(this.verdict.offset).name });
      return;
    }
    if (!isFirst) {
      const held = new PageWriter(this.pool);
      this.change ??= { time, offset: this.offset, held, bytes: 0, input, hasOtherInputs: false };
    }
    this.offset = offset;
    this.lowest = Math.min(this.lowest, offset);
    this.highest = Math.max(this.highest, offset);
  }

  private isFarApart(offset: number): boolean {
    return Math.max(this.highest, offset) - Math.min(this.lowest, offset) > DAYLIGHT_SAVING;
  }

  private hold(slice: Slice, change: Change): void {
    change.held.copySlice(slice);
    change.bytes += sizeOf(slice);
    const inputs = slice.page.inputs.subarray(slice.from, slice.to);
    change.hasOtherInputs ||= inputs.some((input) => input !== change.input);
  }

  private endChange(): Batch {
    const pages = this.change?.held.pages ?? [];
    this.change = undefined;
    return this.pool.lend(pages);
  }

  private restate(batch: Batch, { offset }: Verdict): Batch {
    const { reader, pool } = this;
    const { stamp } = reader;
    const restater = new StampRestater(fixedZone(offset));
    const writer = new PageWriter(pool);
    for (const { page, from, to } of batch) {
      for (let run = from; run < to; run++) {
        const size = page.ends[run] - page.starts[run];
        const subject = { stamp, format: page.formats[run] };
        const copy = writer.pageWithRoom(
          size + Math.ceil(size / SHORTEST_STAMP) * MAX_RESTATED_GROWTH,
        );
        let at = copy.used;
        for (let start = page.starts[run], end = start; start < page.ends[run]; start = end) {
          end = page.lineEnd(run, start);
          // The hint that settles a stamp without a zone in the hour that repeats.
          stamp.time = page.times[run];
          const record = this.hasLabels ? page.block.bytes.indexOf(SPACE, start) + 1 : start;
          // A later part of a container's line may quote a stamp that is not its own.
          const hasStamp =
            reader.read(page.block, record, end - 1, subject.format) &&
            Math.abs(stamp.time - page.times[run]) < SECOND;
          at = hasStamp
            ? restater.edit(page.block, start, end, subject, copy.block, at)
            : copyBytes(page.block, start, end, copy.block, at);
        }
        copy.addRunLike(page, run, at);
      }
    }
    return pool.lend(writer.pages);
  }
}
