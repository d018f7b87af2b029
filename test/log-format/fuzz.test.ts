import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { seededRandom } from '../../bench/generate.js';
import { blockOf } from '../../src/bytes/block.js';
import { exportStream } from '../../src/export.js';
import { StampReader } from '../../src/time/stamp-reader.js';
import { fixedZone, UTC } from '../../src/time/zone.js';
import { runEngine } from '../support/engine.js';
import { parseNdjson } from '../support/export.js';
import { inShape, linesOf, SHAPES, stamp, times } from '../support/logs.js';

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const QUICK_ROUNDS = 12;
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
const TOKENS = [
  ...'[]"\\ -:/.,?&=%+0129*Z\0\r\t\xff\x7f',
  '\\"',
  '\\x2',
  '\xc3\xa9',
  '%C3',
  '%00',
  ' - ',
  '://',
  'Feb',
  '] "',
  '" "',
];

function mutatedLines(seed, base) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const pick = (items) => items[below(items.length)];
  return times(1500, () => {
    let line = base(pick).trimEnd();
    for (let edits = below(4); edits > 0; edits--) {
      const at = below(line.length);
      const insertion = pick([
        '',
        pick(TOKENS),
        pick(TOKENS),
        String(below(10)),
        line.substr(below(line.length), below(40)),
      ]);
      line = line.slice(0, at) + insertion + line.slice(at + pick([0, 1, 1, below(12)]));
    }
    // The clean-ups at a line's ends have tests of their own.
    return `${line.replace(/^\0+|\r$/g, 'x')}\n`;
  });
}

const anyShape = (pick) => inShape(pick(SHAPES), pick(STAMPS));

/** A seeded slice, or with FUZZ_SECONDS as many rounds as fit. */
function fuzz(name, base, check) {
  test(name, { timeout: 1000 * (SECONDS + 120) }, async () => {
    const deadline = Date.now() + 1000 * SECONDS;
    for (let seed = 1; seed <= QUICK_ROUNDS || Date.now() < deadline; seed++)
      await check(mutatedLines(seed, base));
  });
}

/** The rules for timestamps, written plainly. */
function plainInstant(line) {
  const unquoted = line.replace(/(?<![^\0- ])"(?:[^"\\]|\\.?)*"?/gs, ' ');
  const date = String.raw`(?:(\d\d?)[/-]([a-z]+)[/-](\d{4})[: ]|(\d{4})-(\d\d)-(\d\d)[T ])`;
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
    const month = m2
      ? m2 - 1
      : MONTH_NAMES.findIndex((full) => [full, full.slice(0, 3)].includes(name.toLowerCase()));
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

function expectNone(items, isWrong) {
  expect(items.filter(isWrong).slice(0, 3)).toEqual([]);
}

fuzz('timestamps agree with a plain reading, also after restating', anyShape, async (lines) => {
  const reader = new StampReader(UTC);
  const ours = (line) => (reader.read(blockOf(line), 0, line.length - 1) ? reader.time : undefined);
  expectNone(lines, (line) => ours(line) !== plainInstant(line));
  const records = lines.filter((line) => Math.abs(ours(line)) < 6e13);
  const { output } = await runEngine([records], {
    bufferSize: 0,
    assumeZone: UTC,
    zone: fixedZone(-570),
  });
  expectNone(linesOf(output), (line, i) => plainInstant(line) !== ours(records[i]));
});

const hosted = (pick) =>
  pick(['WWW.a.Com ', 'a.com:443 ', '[2001:DB8::1]:80 ', '::1 ', '- ', '']) + anyShape(pick);

fuzz('-d only ever moves a line’s first field', hosted, async (lines) => {
  const settings = { bufferSize: 0, zone: 'keep' };
  const before = linesOf((await runEngine([lines], settings)).output);
  const after = linesOf((await runEngine([lines], { ...settings, domains: true })).output);
  expect(after.length).toBe(before.length);
  expectNone(before, (line, i) => {
    const [host, rest] = line.split(/ (.*)/s);
    if (after[i] === line || after[i] === rest) return false;
    const lower = host.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    const origin = /^[^[]*:.*:/.test(lower) ? `http://[${lower}]` : `http://${lower}`;
    const at = after[i].indexOf(origin);
    const isInRequest = /\] "[-\w]+ $/.test(rest.slice(0, at));
    return (
      !host ||
      !isInRequest ||
      after[i] !== rest.slice(0, at) + origin + rest.slice(at).replace(/^\/?/, '/')
    );
  });
});

async function exportAll(lines, options) {
  const rejected = [];
  const input = Readable.from([Buffer.from(lines.join(''), 'latin1')]);
  const onReject = ({ line }) => rejected.push(line);
  const bytes = Buffer.concat(
    await exportStream([input], { layout: 'nginx', onReject, ...options }).toArray(),
  );
  expect(isUtf8(bytes)).toBe(true);
  const rows = parseNdjson(String(bytes));
  expect(rows.length + rejected.length).toBe(
    lines.filter((line) => /[^ \t\r\n]/.test(line)).length,
  );
  return rows;
}

const isPlain = (line) => /^[ -[\]-~]*\n$/.test(line);

fuzz('fields put together give the line again', anyShape, async (lines) => {
  expectNone(await exportAll(lines), (row) => {
    const line = lines[row.line - 1];
    const request = [row.request_method, row.request_path, row.request_protocol]
      .filter((part) => part !== null)
      .join(' ');
    const headers =
      row.http_referer === null ? '' : ` "${row.http_referer}" "${row.http_user_agent}"`;
    const [, status, size, rest] =
      /^(\S+) ?(\S*)(.*)/.exec(line.split(` "${request}" `).at(-1)) ?? [];
    const isSame = (text, number) =>
      number === null ? !/^\d{1,18}$/.test(text) : Number(text) === number;
    const isRight =
      line.includes(`${row.remote_addr} `) &&
      isSame(status, row.status) &&
      isSame(size, row.body_bytes_sent) &&
      rest.startsWith(headers);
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

fuzz('parameters agree with URLSearchParams', queried, async (lines) => {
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
