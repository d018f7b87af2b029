import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { generateLogs } from '../bench/generate.js';
import { PASSWORD, PG_CTL, Postgres } from '../bench/postgres.js';
import { clfexport, freePort, has, until } from './support/commands.js';
import { combined } from './support/export.js';
import { loadingInto, testExactlyOnce } from './support/loading.js';
import { times } from './support/logs.js';
import { startRedshiftChecker, violationsOf } from './support/redshift.js';

describe.skipIf(!has(PG_CTL, 'openssl'))('on a real PostgreSQL', () => {
  let server: Postgres;
  let checker: Awaited<ReturnType<typeof startRedshiftChecker>>;
  let tables = 0;

  beforeAll(async () => {
    server = new Postgres(await freePort(), '-c fsync=off');
    checker = await startRedshiftChecker(server.port);
  });
  afterAll(() => {
    checker.close();
    server.remove();
  });

  async function query(sql) {
    const client = new pg.Client(server.url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  function tableAt(url, table = `t${++tables}`) {
    const count = () =>
      query(`SELECT count(*)::int FROM ${table}`).then(
        ([row]) => row.count,
        () => 0,
      );
    return {
      table,
      args: ['--to', url, '--table', table],
      rows: () => query(`SELECT * FROM ${table}`),
      count,
    };
  }

  const redshiftUrl = () =>
    server.url.replace('postgres:', 'redshift:').replace(server.port, checker.port);

  describe.each([
    ['postgres://', () => tableAt(server.url)],
    ['redshift://', () => tableAt(redshiftUrl())],
  ])('%s', (_, freshTable) => {
    afterEach(() => expect(checker.violations).toEqual([]));

    testExactlyOnce(freshTable, { spellsNul: true });

    test('a restart of the server in mid-load', async () => {
      const target = freshTable();
      const { load, expectToHold, cwd } = loadingInto(target);
      const files = generateLogs(cwd, { lines: 60_000, files: 2 });
      const loading = load('--batch-size', '100k', ...files);
      await until(target.count);
      server.control('restart');
      expect(await target.count()).toBeLessThan(60_000);
      expect(await loading).toEqual({ status: 0, stderr: '' });
      await expectToHold(...files);
    });

    test('every type, into the table that --ddl describes', async () => {
      const target = freshTable();
      const columns = [
        'timestamp',
        'b:boolean',
        'l:int64',
        'f:float',
        'd:double',
        'e',
        'n',
      ].flatMap((name) => ['--column', name]);
      await query(clfexport([...target.args, ...columns, '--ddl']).stdout);
      await loadingInto(target, {
        a: combined(0, '/?b=1&l=-9223372036854775808&f=0.1&d=1e300&e='),
      }).load(...columns, 'a');
      expect(await target.rows()).toEqual([
        {
          partition: 0,
          offset: '0',
          line: '1',
          timestamp: new Date('2024-03-10T10:00Z'),
          b: true,
          l: '-9223372036854775808',
          f: 0.1,
          d: 1e300,
          e: '',
          n: null,
        },
      ]);
    });

    test('the wall clock is stored without a zone', async () => {
      const target = freshTable();
      await loadingInto(target, { a: combined(0, '/').replace('+0000', '-0700') }).load(
        '--wall-clock',
        'a',
      );
      expect(await query(`SELECT timestamp::text FROM ${target.table}`)).toEqual([
        { timestamp: '2024-03-10 10:00:00' },
      ]);
    });

    test('a table with other types is refused before any row', async () => {
      const target = freshTable();
      await query(
        clfexport([...target.args, '--ddl']).stdout.replace('"status" integer', '"status" boolean'),
      );
      const result = await loadingInto(target, { a: combined(0, '/') }).load('a');
      expect(result).toEqual({
        status: 3,
        stderr: expect.stringContaining('column status is boolean, but must be integer'),
      });
      expect(await target.count()).toBe(0);
    });

    test('another table by the ledger’s name is left alone', async () => {
      const target = freshTable();
      await query(`CREATE TABLE ${target.table}_ledger AS SELECT 7 AS amount`);
      expect((await loadingInto(target, { a: combined(0, '/') }).load('a')).status).toBe(3);
      expect(await query(`SELECT * FROM ${target.table}_ledger`)).toEqual([{ amount: 7 }]);
    });

    test('a time past the year 9999 does not stop the load', async () => {
      const target = freshTable();
      const a = '::1 - - [31/Dec/9999:23:59:59 -0100] "-" 408 -\n';
      expect((await loadingInto(target, { a }).load('a')).stderr).toMatch(/a:1: timestamp is out/);
      expect(await target.count()).toBe(1);
    });

    test('a dropped table is loaded afresh, and one that lost its ledger is refused', async () => {
      const target = freshTable();
      const { load } = loadingInto(target, { a: combined(0, '/?x=1') });
      await load('a');
      await query(`DROP TABLE ${target.table}`);
      await load('a');
      await query(`DROP TABLE ${target.table}_ledger`);
      expect([(await load('a')).status, await target.count()]).toEqual([3, 1]);
    });
  });

  test('a long value is whole in PostgreSQL, and cut with a notice in Redshift', async () => {
    const agent = '€'.repeat(30_000);
    const wide = times(90, (i) => `p${i}=${'x'.repeat(60_000)}`).join('&');
    const files = { a: Buffer.from(combined(0, '/', `x${agent}`) + combined(1, `/?${wide}`)) };
    const [postgres, redshift] = [tableAt(server.url), tableAt(redshiftUrl())];
    const whole = loadingInto(postgres, files);
    expect((await whole.load('a')).stderr).toBe('');
    await whole.expectToHold('a');
    expect((await loadingInto(redshift, files).load('a')).stderr).toContain(
      'a:1: user_agent was cut from 90001 to 65533 bytes',
    );
    expect([await redshift.count(), checker.violations]).toEqual([2, []]);
    expect(checker.statements).toBeGreaterThan(0);
  });

  test('300 filled parameter columns fit a row', async () => {
    const line = combined(0, `/?${times(400, (i) => `p${i}=${'x'.repeat(23)}`).join('&')}`);
    const result = await loadingInto(tableAt(server.url), { a: line }).load(
      '--max-params',
      '300',
      'a',
    );
    expect(result).toEqual({ status: 0, stderr: '' });
  });

  test('a server that stays away: exit 3 says how far it got, and a rerun finishes', async () => {
    const target = tableAt(server.url);
    const { load, expectToHold, cwd } = loadingInto(target);
    const files = generateLogs(cwd, { lines: 60_000, files: 1 });
    const loading = load('--batch-size', '100k', ...files);
    await until(async () => (await target.count()) > 2000);
    server.control('stop');
    const { status, stderr } = await loading.finally(() => server.control('start'));
    expect([status, stderr]).toEqual([
      3,
      expect.stringMatching(/connection refused\n.* \d+ rows, up to 2024/),
    ]);
    expect(stderr).not.toContain(PASSWORD);
    await load(...files);
    await expectToHold(...files);
  });

  test('credentials come from the environment too, and are never shown', () => {
    const env = {
      PGUSER: 'logs',
      PGPASSWORD: PASSWORD,
      PGHOST: '127.0.0.1',
      PGPORT: `${server.port}`,
    };
    expect(clfexport(tableAt('postgres:///postgres').args, { env })).toEqual({
      status: 0,
      stdout: '',
      stderr: '',
    });
    for (const password of ['wrong-secret', '1/secret', 'secret#', '1?secret']) {
      const { status, stderr } = clfexport(tableAt(server.url.replace(PASSWORD, password)).args);
      expect([status > 0, stderr]).toEqual([true, expect.not.stringContaining('secret')]);
    }
  });

  test('a certificate is checked', async () => {
    server.run(
      'openssl',
      ...'req -x509 -newkey rsa:2048 -nodes -keyout data/server.key -out data/server.crt -subj /CN=localhost -addext subjectAltName=DNS:localhost'.split(
        ' ',
      ),
    );
    chmodSync(join(server.folder, 'data/server.key'), 0o600);
    await query('ALTER SYSTEM SET ssl = on');
    server.control('restart');
    const url = `${server.url.replace('127.0.0.1', 'localhost')}?sslmode=require`;
    expect(clfexport(tableAt(url).args)).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('self-signed'),
    });
    expect(
      clfexport(tableAt(`${url}&sslrootcert=${server.folder}/data/server.crt`).args),
    ).toMatchObject({ status: 0, stderr: '' });
  });
});

test.each([
  'COPY t FROM STDIN',
  'CREATE TABLE "t" ("a" text)',
  'SELECT offset FROM t',
  'ALTER TABLE "t" ADD COLUMN "oid" real',
  'INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING',
])('the Redshift checker catches %s', (sql) => expect(violationsOf(sql, [])).toHaveLength(1));
