import { Field, type Fields } from './fields.js';
import { SYSLOG_PREFIX } from './identity-fields.js';

const quoted = (name: string) => String.raw`"(?<${name}>(?:[^"\\]|\\.)*)"`;
const STAMP = String.raw`\[[^\]]+\]`;

const S3 =
  String.raw`^\S+ \S+ ${STAMP} (?<client>\S+) (?<user>\S+) \S+ [A-Z][A-Z\d_]*\.\S+ \S+ ${quoted('resource')} (?<status>\d{3}|-)` +
  String.raw`(?:$| \S+ (?<size>\d+|-) \S+ \S+ \S+ ${quoted('referrer')} ${quoted('agent')}(?: |$))`;
const HAPROXY =
  String.raw`^(?:${SYSLOG_PREFIX})?(?<client>\S+):\d+ ${STAMP} \S+ \S+ [-+\d/]+ (?:(?<status>\d{3})|-1) \+?(?<size>\d+) ` +
  String.raw`\S+ \S+ \S{4} [+\d/]+ [\d/]+ (?:\{[^}]*\} )*${quoted('resource')}(?: |$)`;

const FORMATS = [S3, HAPROXY].map((source) => new RegExp(source, 'ds'));
const MAX_LENGTH = 65_536;

/** Reads a line of Amazon S3 or HAProxy. The whole request is left in the resource field. */
export function readOtherFormat(
  bytes: Buffer,
  start: number,
  end: number,
  fields: Fields,
): boolean {
  if (end - start > MAX_LENGTH) return false;
  const line = bytes.toString('latin1', start, end);
  for (const format of FORMATS) {
    const groups = format.exec(line)?.indices?.groups;
    if (!groups) continue;
    for (const [name, span] of Object.entries(groups)) {
      if (span) fields.set(Field[name as keyof typeof Field], start + span[0], start + span[1]);
    }
    return true;
  }
  return false;
}
