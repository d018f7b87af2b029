import { expect } from 'vitest';
import { blockOf } from '../../src/bytes/block.js';
import { monthOf } from '../../src/time/months.js';
import { StampReader } from '../../src/time/stamp-reader.js';
import { fixedZone, UTC } from '../../src/time/zone.js';
import { runEngine } from '../support/engine.js';
import { expectNone, exportChecked, fuzz, isNotBlank, mutated } from '../support/fuzz.js';
import { inShape, linesOf, SHAPES, stamp, times } from '../support/logs.js';

const STAMPS = [
  stamp(0),
  stamp(9, '-0730'),
  '[9/september/2024 23:59:59.123456]',
  '[2024-02-29T10:00:00,5+01:00]',
  '[31-Dec-1999:00:00:60 GMT]',
];
const MONTH_NAMES = times(12, (i) =>
  new Date(2000, i).toLocaleString('en', { month: 'long' }).toLowerCase(),
);
const anyShape = (pick) => inShape(pick(SHAPES), pick(STAMPS));

/** Checks 1,500 mutated lines a round. */
function fuzzLines(name, base, check) {
  fuzz(name, 6, (dice) => check(times(1500, () => mutated(base(dice.pick), dice))));
}

/** Other languages' names come from `Intl`, and have tests of their own. */
function plainMonth(name) {
  const english = MONTH_NAMES.findIndex((full) =>
    [full, full.slice(0, 3)].includes(name.toLowerCase()),
  );
  return english >= 0 ? english : monthOf(name) - 1;
}

/** The rules for timestamps, written plainly. */
function plainInstant(line) {
  const unquoted = line.replace(/(?<![^\0- ])"(?:[^"\\]|\\.?)*"?/gs, ' ');
  const date = String.raw`(?:(\d\d?)[/-]([^-/\d\]]+)[/-](\d{4})[: ]|(\d{4})-(\d\d)-(\d\d)[T \t])`;
  const clock = String.raw`([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:[.,](\d{1,9}))?`;
  const zone = String.raw`(?: ?(?:Z|UTC|GMT|([+-])(\d\d)(?::?([0-5]\d))?))?`;
  for (const match of unquoted.matchAll(new RegExp(String.raw`\[${date}${clock}${zone}\]`, 'gi'))) {
    const [
      text,
      d1,
      name,
      y1,
      y2,
      m2,
      d2,
      hour,
      minute,
      second,
      fraction = '',
      sign,
      zoneHours = 0,
      zoneMinutes = 0,
    ] = match;
    const month = m2 ? m2 - 1 : plainMonth(name);
    const day = new Date(new Date(0).setUTCFullYear(y1 ?? y2, month, d1 ?? d2));
    const offset = zoneHours * 60 + Number(zoneMinutes);
    const exists =
      day.getUTCMonth() === month && day.getUTCDate() === Number(d1 ?? d2) && (y1 ?? y2) > 0;
    if (!exists || offset > 840 || (m2 && text[11] === 't')) continue;
    const milliseconds =
      second === '60' ? 59_999 : second * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
    return (
      day.getTime() +
      (hour * 60 + Number(minute) + (sign === '-' ? offset : -offset)) * 60_000 +
      milliseconds
    );
  }
  return undefined;
}

fuzzLines(
  'timestamps agree with a plain reading, also after restating',
  anyShape,
  async (lines) => {
    const reader = new StampReader(UTC);
    const ours = (line) =>
      reader.read(blockOf(line), 0, line.length - 1) ? reader.time : undefined;
    expectNone(lines, (line) => ours(line) !== plainInstant(line));
    // Behind grep's prefix a quote opens a field, and within syslog's it opens none.
    const records = lines.filter(
      (line) => Math.abs(ours(line)) < 6e13 && !/[:|]"|".*: /.test(line),
    );
    const { output, rejected } = await runEngine([records], {
      bufferSize: 0,
      assumeZone: UTC,
      zone: fixedZone(-570),
    });
    expect(rejected).toEqual([]);
    expectNone(linesOf(output), (line, i) => plainInstant(line) !== ours(records[i]));
  },
);

const hosted = (pick) =>
  pick(['WWW.a.Com ', 'a.com:443 ', '[2001:DB8::1]:80 ', '::1 ', '- ', '']) + anyShape(pick);

/** What grep, syslog or `docker logs -t` may have put before the server's own line. */
const PREFIX =
  /^(?:\S+:|\d...-.....T[^ ]* (?:(?:[^ ]* )?[^ ]*: +)?|[A-Za-z.\x80-\xff]{3,} +\d+ [\d:.]+ (?:[^ ]* )?[^ ]*: +)+$/;

/** Whether `after` is `before` without its first field, or with that in its request. */
function isMoved(before, after) {
  const [host, rest = ''] = before.split(/ (.*)/s);
  if (after === rest) return true;
  const lower = host.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const origin = /^[^[]*:.*:/.test(lower) ? `http://[${lower}]` : `http://${lower}`;
  const at = after.indexOf(origin);
  return (
    host !== '' &&
    /\] [ \\]*"[-\w]+ $/.test(rest.slice(0, at)) &&
    after === rest.slice(0, at) + origin + rest.slice(at).replace(/^\/?/, '/')
  );
}

fuzzLines('-d only ever moves the first field of the server’s line', hosted, async (lines) => {
  const settings = { bufferSize: 0, zone: 'keep' };
  const before = linesOf((await runEngine([lines], settings)).output);
  const after = linesOf((await runEngine([lines], { ...settings, domains: true })).output);
  expect(after.length).toBe(before.length);
  expectNone(before, (line, i) => {
    if (after[i] === line) return false;
    for (let at = 0; at === 0 || line[at - 1] === after[i][at - 1]; at++) {
      const isStart = at === 0 || PREFIX.test(line.slice(0, at));
      if (isStart && isMoved(line.slice(at), after[i].slice(at))) return false;
    }
    return true;
  });
});

async function exportAll(lines, options) {
  const { rows, rejected } = await exportChecked(lines, { layout: 'nginx', ...options });
  expect(rows.length + rejected.length).toBe(lines.filter(isNotBlank).length);
  return rows;
}

const squeezed = (text) => text.replace(/ +/g, ' ');
const isPlain = (line) => /^[ -[\]-~]*\n$/.test(line);

fuzzLines('fields put together give the line again', anyShape, async (lines) => {
  expectNone(await exportAll(lines), (row) => {
    const line = lines[row.line - 1];
    const request = [row.request_method, row.request_path, row.request_protocol]
      .filter((part) => part !== null)
      .join(' ');
    const headers =
      row.http_referer === null ? '' : ` "${row.http_referer}" "${row.http_user_agent}"`;
    const [, status, size, rest] =
      /^ *(\S+) *(\S*)(.*)/.exec(line.split(` "${request}" `).at(-1)) ?? [];
    const isSame = (text, number) =>
      number === null ? !/^\d{1,18}$/.test(text) : Number(text) === number;
    const isRight =
      line.includes(`${row.remote_addr} `) &&
      isSame(status, row.status) &&
      isSame(size, row.body_bytes_sent) &&
      squeezed(rest).startsWith(squeezed(headers));
    return (
      isPlain(line) &&
      !line.includes('REST') &&
      row.remote_user !== null &&
      /\] "/.test(line) &&
      !isRight &&
      line.split(` "${request}" `).length < 3
    );
  });
});

const queried = () =>
  `::1 - - ${stamp(0)} "GET /p?a=1&b=x+y%20z&a=2&c&%64=%C3%A9&e=%3D%26 HTTP/1.1" 200 5\n`;

fuzzLines('parameters agree with URLSearchParams', queried, async (lines) => {
  expectNone(await exportAll(lines, { params: true, maxParams: 0 }), (row) => {
    const query = row.request_method === null ? '' : row.request_path.replace(/^[^?]*\??/s, '');
    const pairs = [...new URLSearchParams(`?${query}`)].filter(([name]) => name !== '');
    const line = lines[row.line - 1];
    if (
      !isPlain(line) ||
      !line.endsWith(' 5\n') ||
      line.split('"').length > 3 ||
      pairs.join().includes('\ufffd')
    )
      return false;
    const ours = JSON.parse(row.other_params ?? '{}');
    const firsts = new Map(pairs.toReversed());
    return (
      Object.keys(ours).length !== firsts.size ||
      [...firsts].some(([name, value]) => ours[name] !== value)
    );
  });
});
