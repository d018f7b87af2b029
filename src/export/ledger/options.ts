import type { RowOptions } from '../table/options.js';

/** How rows get into a folder or a table. */
export interface LoadOptions extends RowOptions {
  /** Where the logs come from. Logs of different sources are never taken for the same. */
  source?: string;
  /** Bytes of log in one transaction. */
  batchSize?: number;
  /** Seconds after which waiting rows are stored. 60 by default. */
  batchInterval?: number;
}
