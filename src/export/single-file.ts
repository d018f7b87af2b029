import { setImmediate as nextTurn } from 'node:timers/promises';
import { refuseIf } from '../errors.js';
import type { Observer } from '../input/report.js';
import type { MergeJob } from '../merge/job.js';
import type { Batch } from '../merge/page.js';
import type { Encoder } from './encoders/encoder.js';
import { Encoding } from './encoders/encoding.js';
import type { FormatOptions } from './encoders/options.js';
import { RowBuilder } from './table/row-builder.js';
import { rowSettingsFor, schemaFrom } from './table/rows-from.js';
import type { Schema } from './table/schema.js';
import { Spool } from './table/spool.js';

/** All rows as the bytes of one file. */
export class SingleFile {
  readonly encoding: Encoding;
  private readonly schema: Schema;
  private readonly needsFirstPass: boolean;

  constructor(
    private readonly options: FormatOptions,
    fileName?: string,
  ) {
    this.encoding = new Encoding(options, fileName);
    this.schema = schemaFrom(options, this.encoding.naming);
    this.needsFirstPass = this.schema.maxParams !== undefined && !this.encoding.canGrow;
    refuseIf(
      options.follow && (this.needsFirstPass || this.encoding.name === 'orc'),
      'one ORC file, or CSV with --params, needs the input to end; with --follow, use --partition',
    );
  }

  async *pieces(
    merged: AsyncIterable<Batch>,
    job: MergeJob,
    observer: Observer,
  ): AsyncGenerator<Uint8Array[]> {
    let encoder: Encoder | undefined;
    const spool = new Spool();
    try {
      if (this.needsFirstPass) yield* this.discoverColumns(merged, job, spool);
      encoder = await this.encoding.startOnly(this.schema.columns);
      let builder: RowBuilder | undefined;
      for await (const batch of this.needsFirstPass ? spool.batches() : merged) {
        builder ??= new RowBuilder(this.schema, rowSettingsFor(job, this.options, observer));
        for (const rows of builder.rowsOf(batch)) encoder.add(rows, 0, rows.count);
        // Spooled lines come without a turn of the event loop.
        if (this.needsFirstPass) await nextTurn();
        this.options.signal?.throwIfAborted();
        yield await encoder.take();
      }
      encoder.finish();
      yield await encoder.take();
      this.schema.unfilled.report(observer);
    } finally {
      encoder?.close?.();
      spool.clear();
    }
  }

  private async *discoverColumns(
    merged: AsyncIterable<Batch>,
    job: MergeJob,
    spool: Spool,
  ): AsyncGenerator<[]> {
    let builder: RowBuilder | undefined;
    for await (const batch of merged) {
      builder ??= new RowBuilder(this.schema, {
        ...rowSettingsFor(job, this.options, {}),
        onReject() {},
      });
      builder.discover(batch);
      spool.add(batch);
      yield [];
    }
  }
}
