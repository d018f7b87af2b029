import { StampRestater } from '../../log-format/restate.js';
import { StampReader } from '../../time/stamp-reader.js';
import { fixedZone, UTC, type Zone } from '../../time/zone.js';
import { editLines } from '../edit.js';
import type { Batch } from '../page.js';
import type { PagePool } from '../page-pool.js';
import type { FirstStamp } from '../probe.js';
import type { ScanContext } from '../scanner.js';

/** Offsets further apart than this, in minutes, are not one zone's summer and winter. */
const DAYLIGHT_SAVING = 60;

/**
 * Keeps the output's clock digits in one zone, since Webalizer and AWStats read nothing else.
 * Lines pass untouched until the inputs prove to mix zones.
 */
export class ZoneKeeper {
  private restater: StampRestater | undefined;
  /** The offset of the last line written, and the range of all so far. */
  private written: { offset: number; lowest: number; highest: number } | undefined;
  private readonly stamp: StampReader;

  constructor(
    private readonly firstStamps: readonly FirstStamp[],
    private readonly context: ScanContext,
    private readonly pool: PagePool,
  ) {
    this.stamp = new StampReader(context.assumedZone);
  }

  process(batch: Batch): Batch {
    if (batch.length === 0) return batch;
    if (!this.restater && !this.written && this.startsMixed()) this.restateIn(UTC);
    if (this.restater) return editLines(batch, this.restater, this.stamp, this.pool);

    for (const [index, { page, from, to }] of batch.entries()) {
      for (let run = from; run < to; run++) {
        if (this.written && this.context.zones.offsets.size === 1) return batch;
        this.stamp.read(page.block, page.starts[run], page.ends[run]);
        if (this.admitOffset(page.inputs[run], page.times[run], this.stamp.offset)) continue;
        const before = run > from ? [{ page, from, to: run }] : [];
        const rest = [{ page, from: run, to }, ...batch.slice(index + 1)];
        return [...batch.slice(0, index), ...before, ...this.process(rest)];
      }
    }
    return batch;
  }

  startsMixed(): boolean {
    const { zones } = this.context;
    const offsets = [...new Set(this.firstStamps.map(({ offset }) => offset))];
    if (offsets.length < 2) return false;
    if (Math.max(...offsets) - Math.min(...offsets) > DAYLIGHT_SAVING) return true;
    return this.firstStamps.some(({ input, time, offset }) => {
      const span = zones.spanAt(input, time, offset);
      const startsWithin = (other: FirstStamp) =>
        other.offset !== offset && other.time >= time && other.time <= (span?.last ?? time);
      return span !== undefined && this.firstStamps.some(startsWithin);
    });
  }

  /** Whether the next line may keep its offset. If not, restating starts with it. */
  private admitOffset(input: number, time: number, offset: number): boolean {
    const { written } = this;
    if (written?.offset === offset) return true;
    const lowest = Math.min(offset, written?.lowest ?? offset);
    const highest = Math.max(offset, written?.highest ?? offset);
    const isFarApart = highest - lowest > DAYLIGHT_SAVING;
    if (written && (isFarApart || this.context.zones.conflicts(input, time, offset))) {
      this.restateIn(fixedZone(written.offset));
      return false;
    }
    this.written = { offset, lowest, highest };
    return true;
  }

  private restateIn(zone: Zone): void {
    this.restater = new StampRestater(zone);
    this.context.observer.onNotice?.({ kind: 'restated', zone: zone.name });
  }
}
