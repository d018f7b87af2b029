import type { RowOptions } from '../table/options.js';
import type { Compression } from './orc/compression.js';

export const ENCODINGS = ['ndjson', 'csv', 'orc'] as const;
export type EncodingName = (typeof ENCODINGS)[number];

/** How rows become bytes. */
export interface FormatOptions extends RowOptions {
  format?: EncodingName;
  /** For ORC. */
  compression?: Compression;
  /** For CSV: leaves text that a spreadsheet would run as a formula as it is. */
  verbatim?: boolean;
}
