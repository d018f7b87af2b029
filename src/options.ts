import { type Moment, parseMoment } from './clf/moment.js';
import { parseZone, type Zone } from './clf/zone.js';
import { MergeError } from './errors.js';
import type { EngineSettings } from './merge/engine.js';
import type { Observer } from './merge/report.js';

/** How logs are found, read and ordered: what `clfmerge` and `clfexport` have in common. */
export interface InputOptions extends Observer {
  /** Lines in the window that repairs disorder; 0 keeps the order of each input. */
  bufferSize?: number;
  /** Full order whatever the disorder, with a temporary file if needed. */
  exact?: boolean;
  /** Drops the overlap between copies of a log. */
  dedupe?: boolean;
  /** The first instant to keep: a date, a timestamp, or an age such as `2h`. */
  since?: string | Date;
  /** The first instant to leave out. */
  until?: string | Date;
  /** The zone of timestamps that have none: `UTC`, `+0200` or `Europe/Berlin`. */
  assumeZone?: string;
  /** Reads the files in directories. */
  recursive?: boolean;
  /** Goes on as the files grow and rotate. */
  follow?: boolean;
  /** Seconds for which a live line waits for earlier ones. 2 by default. */
  delay?: number;
  /** Ends the work at once, with the signal's reason as the error. */
  signal?: AbortSignal;
}

export interface MergeOptions extends InputOptions {
  /** Moves the virtual host that starts a line into its request. */
  domains?: boolean;
  /** Restates every timestamp in this zone, or with `keep` none. */
  zone?: string;
}

const DEFAULT_DELAY_SECONDS = 2;

/** Checks the options, and reads those that are text. */
export function settingsFrom(options: MergeOptions): EngineSettings & { followDelay?: number } {
  const { bufferSize, zone, follow, delay = DEFAULT_DELAY_SECONDS } = options;
  refuseIf(
    bufferSize !== undefined && !(Number.isInteger(bufferSize) && bufferSize >= 0),
    `the buffer size must be a whole number of lines, not ${bufferSize}`,
  );
  refuseIf(
    !(delay >= 0 && delay < Infinity),
    `the delay must be a number of seconds, not ${delay}`,
  );
  refuseIf(
    follow && options.exact,
    '--exact needs the input to end, so it cannot go with --follow',
  );
  const now = Date.now();
  return {
    bufferSize,
    domains: options.domains,
    dedupe: options.dedupe,
    zone: zone === 'keep' ? zone : zoneFrom(zone),
    assumeZone: zoneFrom(options.assumeZone),
    since: momentFrom(options.since, now),
    until: momentFrom(options.until, now),
    followDelay: follow ? 1000 * delay : undefined,
    onReject: options.onReject,
    onNotice: options.onNotice,
  };
}

export function refuseIf(condition: boolean | undefined, message: string): void {
  if (condition) throw new MergeError('usage', message);
}

function zoneFrom(text: string | undefined): Zone | undefined {
  if (text === undefined) return undefined;
  const zone = parseZone(text);
  refuseIf(!zone, `'${text}' is not a zone such as UTC, +0200 or Europe/Berlin`);
  return zone;
}

function momentFrom(given: string | Date | undefined, now: number): Moment | undefined {
  if (given === undefined) return undefined;
  const moment = parseMoment(given instanceof Date ? String(given.toJSON()) : given, now);
  refuseIf(!moment, `'${given}' is not a time such as 2024-03-10, 2024-03-10T10:00Z or 2h`);
  return moment;
}
