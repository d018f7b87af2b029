import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const FORBIDDEN = [
  /\bCOPY\b|ON CONFLICT|\bINDEX\b|advisory|SAVEPOINT|\bE'|\(\s*VALUES|TRUNCATE|RETURNING|FOR UPDATE|\bMODE\b|\bANY\s*\(|lock_timeout/i,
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

/** The statement as sqlfluff can read it: with literals for parameters, and two rows at most. */
export function withLiterals(sql) {
  return sql.replace(/(VALUES \([^)]*\), \([^)]*\)).*/s, '$1').replace(/\$\d+/g, "'1'");
}

/**
 * Stands in front of PostgreSQL, and checks every statement on the wire. Each of `refusals`, a
 * `[number, detail]`, answers one COMMIT of rows in the way that Redshift does.
 */
export async function startRedshiftChecker(postgresPort) {
  const checker = {
    port: 0,
    statements: new Set(),
    violations: [],
    refusals: [],
    close: () => server.close(),
  };
  const server = createServer((client) => {
    const upstream = connect(postgresPort, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.setNoDelay().on('error', () => to.destroy());
    }
    upstream.pipe(client);
    client.on('end', () => upstream.end());
    let hasRows = false;
    watchMessages(client, (bytes, sql, values) => {
      if (sql === undefined) return upstream.write(bytes);
      checker.statements.add(withLiterals(sql));
      checker.violations.push(...violationsOf(sql, values));
      hasRows ||= /^INSERT INTO \S+ \("partition"/.test(sql);
      if (sql !== 'COMMIT' || !hasRows || checker.refusals.length === 0)
        return upstream.write(bytes);
      const [number, detail] = checker.refusals.shift();
      client.write(message('E', `SERROR\0CXX000\0M${number}\0D${detail}\0\0`));
      // PostgreSQL rolls back, and its answer tells the client that it may go on.
      upstream.write(message('Q', 'ROLLBACK\0'));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  checker.port = server.address().port;
  return checker;
}

function message(type, body) {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

/** Gives each message's bytes, with the statement and its values if it runs one. */
function watchMessages(socket, onMessage) {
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
      const bytes = pending.subarray(0, typeLength + pending.readInt32BE(typeLength));
      const body = bytes.subarray(typeLength + 4);
      if (type === 'P') parsed = body.toString().split('\0')[1];
      if (type === 'Q') onMessage(bytes, body.toString().slice(0, -1), []);
      else if (type === 'B') onMessage(bytes, parsed, boundValues(body));
      else onMessage(bytes);
      pending = pending.subarray(bytes.length);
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
