export const START = Date.UTC(2024, 2, 10, 10) / 1000;

/** A CLF stamp for `second` seconds after 10:00:00 UTC on 10 March 2024. */
export function stamp(second, zone = '+0000') {
  const offset = Number(`${zone[0]}1`) * (zone.slice(1, 3) * 3600 + zone.slice(3) * 60);
  const [, day, month, year, clock] = new Date((START + second + offset) * 1000)
    .toUTCString()
    .split(' ');
  return `[${day}/${month}/${year}:${clock} ${zone}]`;
}

export function record(second, path = `/${second}`, zone = '+0000') {
  return stamped(stamp(second, zone), path);
}

export function stamped(text, path = '/') {
  return `192.0.2.1 - - ${text} "GET ${path} HTTP/1.1" 200 5\n`;
}

export function times(length, make) {
  return Array.from({ length }, (_, index) => make(index));
}

export function linesOf(text) {
  return text.match(/[^\n]*\n/g) ?? [];
}

/** The instant of a plain CLF line, worked out without any of the product's code. */
export function instantOf(line) {
  const match = /\[(\d+)\/(\w+)\/(\d+):([\d:.]+) ([+-]\d{4})\]/.exec(line);
  return match ? Date.parse(`${match.slice(1, 5).join(' ')} GMT${match[5]}`) : undefined;
}

export function sortedByTime(lines) {
  return lines
    .map((line) => ({ line, time: instantOf(line) }))
    .sort((a, b) => a.time - b.time)
    .map(({ line }) => line);
}

/** Each shape of line that is a record, with `T` for its stamp. */
export const SHAPES = [
  '192.0.2.1 - - T "GET / HTTP/1.1" 200 5',
  '192.0.2.1 - - T "GET / HTTP/1.1" 200 5 "http://r/" "agent [en]" 17 "more"',
  'example.com:443 192.0.2.1 - - T "GET / HTTP/1.1" 200 5',
  '192.0.2.1 example.com - T "GET / HTTP/1.1" 200 5',
  '::1 - - T "OPTIONS * HTTP/1.0" 200 -',
  'unix: - - T "GET / HTTP/1.1" 200 5',
  'client.example - - T "GET / HTTP/1.1" 200 5',
  '192.0.2.1, 198.51.100.7 - - T "GET / HTTP/1.1" 200 5',
  '192.0.2.1 - [192.0.2.1] - - T "GET / HTTP/1.1" 200 5',
  '192.0.2.1 - test user T "GET /a b HTTP/1.0" 404 5',
  '192.0.2.1 - "" T "\\x16\\x03\\"\\x01" 400 0',
  '192.0.2.1 - - T "-" 408 0',
  '192.0.2.1 - - T "" 400 0',
  'Mar 10 10:00:05 web1 httpd[42]: 192.0.2.1 - - T "GET /" 200 5',
  'T 192.0.2.1 TLSv1.2 CIPHER "GET / HTTP/1.1" 5',
  'owner bucket T 192.0.2.1 - ID REST.GET.OBJECT k "GET /k" 200',
  '[::1] - [admin] T "GET / HTTP/1.1" 200 5',
];

export function inShape(shape, stampText) {
  return `${shape.replace(/(?<=^| )T(?= )/, stampText)}\n`;
}
