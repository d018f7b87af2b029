import { expect, test } from 'vitest';
import { runEngine } from '../support/engine.js';
import { inShape, SHAPES, stamp } from '../support/logs.js';

const line = (front, request) => `${front} ${stamp(0)} "${request}" 200 5 "http://r/" "A"\n`;
const moved = async (text) => (await runEngine([text], { domains: true })).output;

test.each([
  ['WWW.A.Com', 'GET /Foo?Q=A HTTP/1.1', 'GET http://www.a.com/Foo?Q=A HTTP/1.1'],
  ['a.com', 'VERSION-CONTROL /x HTTP/1.1', 'VERSION-CONTROL http://a.com/x HTTP/1.1'],
  ['a.com', 'GET /x', 'GET http://a.com/x'],
  ['a.com:443', 'GET /x', 'GET http://a.com:443/x'],
  ['[2001:DB8::1]:443', 'GET /x', 'GET http://[2001:db8::1]:443/x'],
  ['2001:DB8::1', 'GET /x', 'GET http://[2001:db8::1]/x'],
  ['::1', 'GET /x', 'GET http://[::1]/x'],
  ['198.51.100.9', 'GET /x', 'GET http://198.51.100.9/x'],
  ['B\xc3\x9cZ.de', 'GET /x', 'GET http://b\xc3\x9cz.de/x'],
  ['a.com', 'GET foo HTTP/1.1', 'GET http://a.com/foo HTTP/1.1'],
  ['a.com', 'GET ?a=1 HTTP/1.1', 'GET http://a.com/?a=1 HTTP/1.1'],
  ['a.com', 'GET /?u=http://b/', 'GET http://a.com/?u=http://b/'],
])('host %s: "%s" becomes "%s"', async (host, before, after) => {
  expect(await moved(line(`${host} 192.0.2.1 - -`, before))).toBe(line('192.0.2.1 - -', after));
});

test.each([
  ['a.com', 'GET http://b.com/x HTTP/1.1'],
  ['a.com', 'GET HTTPS://B.com/x HTTP/1.1'],
  ['a.com', 'GET ftp://b.com/ HTTP/1.1'],
  ['a.com', 'OPTIONS * HTTP/1.0'],
  ['a.com', 'CONNECT b.com:443 HTTP/1.1'],
  ['a.com', '-'],
  ['a.com', ''],
  ['a.com', '\\x16\\x03 \\x01'],
  ['a.com', 't3 12.2.1\\n'],
  ['-', 'GET /x HTTP/1.1'],
  ['-:80', 'GET /x HTTP/1.1'],
  ['', 'GET /x HTTP/1.1'],
])('host "%s" is only removed from "%s"', async (host, request) => {
  expect(await moved(line(`${host} 192.0.2.1 - -`, request))).toBe(line('192.0.2.1 - -', request));
});

test.each([
  '::1 - -',
  'client.example - bob',
  '192.0.2.1 ident bob',
  '192.0.2.1 - test user',
  '192.0.2.1, 198.51.100.7 - -',
])('the client may be %s', async (client) => {
  expect(await moved(line(`a.com ${client}`, 'GET /x'))).toBe(line(client, 'GET http://a.com/x'));
});

test.each([
  ...SHAPES.filter((shape) => !shape.startsWith('example.com')),
  '2024-03-10T10:00:05+00:00 web1 httpd: 192.0.2.1 - - T "GET /" 200 5',
  'httpd: 192.0.2.1 - - T "GET /" 200 5',
  '192.0.2.1 example.com test user T "GET /" 200 5',
  '../../etc 192.0.2.1 - - T "GET /" 200 5',
])('no host field in %s', async (shape) => {
  expect(await moved(inShape(shape, stamp(0)))).toBe(inShape(shape, stamp(0)));
});
