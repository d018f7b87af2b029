import { DAY, HOUR, MINUTE, SECOND } from '../units.js';
import { blockOf } from './bytes.js';
import { StampReader } from './stamp-reader.js';
import { UTC, type Zone } from './zone.js';

/** An instant that a user named. Without a zone of its own, it is read in the one given. */
export type Moment = (assumedZone: Zone) => number;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const DATE = String.raw`\d{4}-\d\d-\d\d|\d\d?[/-][a-z]+[/-]\d{4}`;
const CLOCK = String.raw`(\d\d)(?::?(\d\d)(?::?(\d\d(?:[.,]\d+)?))?)?`;
const MOMENT = new RegExp(String.raw`^\[?(${DATE})(?:[T: ]${CLOCK})? ?([-+a-z][^\]]*)?\]?$`, 'i');

/** Reads `500ms`, `2h`, `7d` and the like as milliseconds. */
export function parseDuration(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)(ms|[smhdw])$/.exec(text);
  return match ? Number(match[1]) * UNITS[match[2]] : undefined;
}

/** Reads an age, or a timestamp whose clock may be cut short or left out. */
export function parseMoment(text: string, now: number): Moment | undefined {
  const age = parseDuration(text);
  if (age !== undefined) return () => now - age;

  const match = MOMENT.exec(text.replace(/^(\d{4})(\d\d)(\d\d)(?=T|$)/, '$1-$2-$3'));
  if (!match) return undefined;
  const [, date, hour = '00', minute = '00', second = '00', zone = ''] = match;
  const stamp = blockOf(`[${date} ${hour}:${minute}:${second}${zone}]`);
  const instantIn = (assumedZone: Zone) => {
    const reader = new StampReader(assumedZone);
    return reader.read(stamp, 0, stamp.bytes.length) ? reader.time : Number.NaN;
  };
  return Number.isNaN(instantIn(UTC)) ? undefined : instantIn;
}
