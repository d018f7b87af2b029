import { blockOf } from '../bytes/block.js';
import { DAY, HOUR, MINUTE, SECOND } from '../units.js';
import { StampReader } from './stamp-reader.js';
import { UTC, type Zone } from './zone.js';

/**
 * An instant that a user named. If it has no zone of its own, its clock is read in `zone`.
 * `zoneNow` says which day today is.
 */
export type Moment = (zone: Zone, zoneNow?: Zone) => number;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const AMOUNT = /(\d+(?:\.\d+)?)(ms|[smhdw])/gy;
const DATE = String.raw`\d{4}-\d\d-\d\d|\d\d?[/-][a-z]+[/-]\d{4}|today|yesterday`;
const CLOCK = String.raw`(\d\d)(?::?(\d\d)(?::?(\d\d(?:[.,]\d+)?))?)?`;
const MOMENT = new RegExp(String.raw`^\[?(${DATE})(?:[T: ]${CLOCK})? ?([-+a-z][^\]]*)?\]?$`, 'i');
const DAYS_AGO = ['today', 'yesterday'];

/** Reads `500ms`, `7d`, `1h30m` and the like as milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text === '' || text.replace(AMOUNT, '') !== '') return undefined;
  return [...text.matchAll(AMOUNT)].reduce((sum, [, n, unit]) => sum + Number(n) * UNITS[unit], 0);
}

/** Reads an age, `@` and epoch seconds, or a timestamp whose clock or date may be left out. */
export function parseMoment(text: string, now: number): Moment | undefined {
  const age = text === 'now' ? 0 : parseDuration(text);
  if (age !== undefined) return () => now - age;
  if (/^@\d+(?:\.\d+)?$/.test(text)) return () => Number(text.slice(1)) * SECOND;

  const match = MOMENT.exec(
    text
      .replace(/^(\d{4})(\d\d)(\d\d)(?=T|$)/, '$1-$2-$3')
      .replace(/^\d\d?(?=:)/, (hour) => `today ${hour.padStart(2, '0')}`),
  );
  if (!match) return undefined;
  const [, day, hour = '00', minute = '00', second = '00', ownZone = ''] = match;
  const moment: Moment = (zone, zoneNow = zone) => {
    const stamp = blockOf(`[${dateOf(day, now, zoneNow)} ${hour}:${minute}:${second}${ownZone}]`);
    const reader = new StampReader(zone);
    return reader.read(stamp, 0, stamp.bytes.length) ? reader.time : Number.NaN;
  };
  return Number.isNaN(moment(UTC)) ? undefined : moment;
}

function dateOf(day: string, now: number, zone: Zone): string {
  const daysAgo = DAYS_AGO.indexOf(day.toLowerCase());
  if (daysAgo < 0) return day;
  return new Date(now + zone.offsetAt(now) * MINUTE - daysAgo * DAY).toISOString().slice(0, 10);
}
