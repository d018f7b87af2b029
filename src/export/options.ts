import type { Compression } from '../formats/orc/compression.js';
import type { InputOptions } from '../options.js';
import type { Layout } from '../table/columns.js';

/** Which columns the rows have. */
export interface RowOptions extends InputOptions {
  /** `apache` by default. */
  layout?: Layout;
  /** Adds a column for each query parameter, and for each pair in a trailing `"k=v&k=v"`. */
  params?: boolean;
  /** Columns for queries, and as many for logged pairs; the rest go into `other_params`. 100 by default. */
  maxParams?: number;
  /** Just these columns, each as `NAME` or `NAME:TYPE`. */
  columns?: readonly string[];
  /** The value of the column `__topic__`. */
  topic?: string;
  /** Times are the logged clock digits without their offset, instead of UTC. */
  wallClock?: boolean;
}

export const FORMATS = ['ndjson', 'csv', 'orc'] as const;
export type Format = (typeof FORMATS)[number];

/** How rows become bytes. */
export interface FormatOptions extends RowOptions {
  format?: Format;
  /** For ORC. */
  compression?: Compression;
  /** For CSV: leaves text that a spreadsheet would run as a formula as it is. */
  verbatim?: boolean;
}

/** Where rows go: a file, a folder of partitions, or a table. */
export interface ExportOptions extends FormatOptions {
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
  /** Where the logs come from. By default the host's name and each log's path. */
  source?: string;
  /** Bytes of log in one transaction. */
  batchSize?: number;
  /** Seconds after which waiting rows are stored. 60 by default. */
  batchInterval?: number;
}
