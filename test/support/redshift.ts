import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const FORBIDDEN = [
  /\bCOPY\b|ON CONFLICT|\bINDEX\b|advisory|SAVEPOINT|\bE'|\(\s*VALUES|TRUNCATE|RETURNING|FOR UPDATE|\bMODE\b|\bANY\s*\(/i,
  /ADD COLUMN IF|ADD COLUMN.*ADD COLUMN/is,
  // Redshift reads these as 256 bytes.
  /" (?:text|character varying|varchar)\b(?!\()/i,
];
const SYSTEM_COLUMNS = /^(?:oid|tableoid|xmin|cmin|xmax|cmax|ctid|insertxid|deletexid)$/;

/** The ways in which a statement breaks Redshift's rules, though PostgreSQL may accept it. */
export function violationsOf(sql, values) {
  const names = [...sql.matchAll(/"([^"]*)"/g)].map((match) => match[1]);
  const bare = sql.replace(/"[^"]*"/g, '""');
  const tuples = /^INSERT/.test(sql)
    ? [...bare.matchAll(/\((?:\$\d+|NULL)[^)]*\)/g)].map(([tuple]) => tuple)
    : [];
  const bytesIn = (tuple) =>
    [...tuple.matchAll(/\$(\d+)/g)].reduce((sum, [, n]) => sum + values[n - 1].length, 0);
  const checks = {
    syntax: FORBIDDEN.some((pattern) => pattern.test(bare)),
    'reserved word': /\b(?:partition|offset|user|tag)\b|[(,]\s*timestamp\b/i.test(bare),
    name: names.some(
      (name) => name.length > 127 || name !== name.toLowerCase() || SYSTEM_COLUMNS.test(name),
    ),
    columns: names.length > 1600,
    parameters: values.length > 32_767,
    'statement size': values.reduce((sum, value) => sum + value.length, sql.length) > 16e6,
    'row size': tuples.some((tuple) => bytesIn(tuple) > 4e6),
    value: values.some((value) => value.length > 65_535 || value.includes(0)),
  };
  return Object.keys(checks)
    .filter((rule) => checks[rule])
    .map((rule) => `${rule}: ${sql.slice(0, 80)}`);
}

/** Stands in front of PostgreSQL, and checks every statement on the wire. */
export async function startRedshiftChecker(postgresPort) {
  const checker = { port: 0, statements: 0, violations: [], close: () => server.close() };
  const check = (sql, values) => {
    checker.statements++;
    checker.violations.push(...violationsOf(sql, values));
  };
  const server = createServer((client) => {
    const upstream = connect(postgresPort, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from
        .setNoDelay()
        .on('error', () => to.destroy())
        .pipe(to);
    }
    watchMessages(client, check);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  checker.port = server.address().port;
  return checker;
}

function watchMessages(socket, check) {
  let pending = Buffer.alloc(0);
  // The first message has no type byte.
  let typeLength = 0;
  let parsed = '';
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (
      pending.length >= typeLength + 4 &&
      pending.length >= typeLength + pending.readInt32BE(typeLength)
    ) {
      const type = pending.toString('latin1', 0, typeLength);
      const body = pending.subarray(typeLength + 4, typeLength + pending.readInt32BE(typeLength));
      if (type === 'Q') check(body.toString().slice(0, -1), []);
      if (type === 'P') parsed = body.toString().split('\0')[1];
      if (type === 'B') check(parsed, boundValues(body));
      pending = pending.subarray(typeLength + 4 + body.length);
      typeLength = 1;
    }
  });
}

function boundValues(body) {
  let at = body.indexOf(0, body.indexOf(0) + 1) + 1;
  at += 2 + 2 * body.readUInt16BE(at);
  const count = body.readUInt16BE(at);
  at += 2;
  return Array.from({ length: count }, () => {
    const start = at + 4;
    at = start + Math.max(0, body.readInt32BE(at));
    return body.subarray(start, at);
  });
}
