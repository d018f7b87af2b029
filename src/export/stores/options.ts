import type { FormatOptions } from '../encoders/options.js';
import type { LoadOptions } from '../ledger/options.js';

/** Where rows go: a file, a folder of partitions, or a table. */
export interface ExportOptions extends FormatOptions, LoadOptions {
  output?: string;
  /** Names the files in the folder `output` by their rows' time, as in `%Y/%m/%d/%H`. */
  partition?: string;
  /** The ending of partition files. */
  suffix?: string;
  /** A `postgres://`, `redshift://`, `grpc://` or `grpcs://` URL. */
  to?: string;
  table?: string;
  /** For YDB: how long rows live, as in `PT24H`. */
  ttl?: string;
}
