import { refuseIf } from '../../errors.js';
import type { Observer } from '../../input/report.js';
import type { MergeJob } from '../../merge/job.js';
import { type Column, chooseColumns } from './columns.js';
import type { RowOptions } from './options.js';
import type { RowSettings } from './row-builder.js';
import { type Naming, Schema } from './schema.js';
import { UnfilledColumns } from './unfilled.js';

const DEFAULT_MAX_PARAMS = 100;

/** The columns that the options ask for, after any `keys` that they leave out. */
export function schemaFrom(
  options: RowOptions,
  naming: Naming,
  keys: readonly Column[] = [],
  targetParams?: number,
): Schema {
  const { layout = 'apache', columns = [], params, maxParams = DEFAULT_MAX_PARAMS } = options;
  refuseIf(
    layout !== 'apache' && layout !== 'nginx',
    `'${layout}' is not a layout: apache or nginx`,
  );
  refuseIf(
    !(Number.isInteger(maxParams) && maxParams >= 0 && maxParams <= 1000),
    '--max-params must be from 0 to 1000',
  );
  const chosen = chooseColumns(layout, columns);
  const missingKeys = keys.filter((key) => !chosen.includes(key));
  const watched = columns.map(
    (_, index) => [missingKeys.length + index, chosen[index].name] as const,
  );
  return new Schema([...missingKeys, ...chosen], {
    naming,
    maxParams: params && columns.length === 0 ? maxParams : undefined,
    targetParams,
    unfilled: new UnfilledColumns(new Map(watched)),
  });
}

/** Settings for rows from a job that has started. Lines that give no row count as rejected. */
export function rowSettingsFor(
  job: MergeJob,
  { wallClock, topic }: RowOptions,
  observer: Observer,
): RowSettings {
  return {
    wallClock,
    topic,
    assumedZone: job.assumedZone,
    nameOf: (id) => job.statistics[id].name,
    logNameOf: (id) => job.statistics[id].name,
    logNumberOf: (id) => id,
    onReject(id, line, cause, text) {
      const input = job.statistics[id];
      input.records--;
      input.rejected++;
      observer.onReject?.({ input, line, cause, text });
    },
  };
}
