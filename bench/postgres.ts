import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';
const version = existsSync(DEBIAN)
  ? readdirSync(DEBIAN).find((name) => existsSync(join(DEBIAN, name, 'bin/pg_ctl')))
  : undefined;
export const PG_CTL = version ? join(DEBIAN, version, 'bin/pg_ctl') : 'pg_ctl';
export const PASSWORD = 'open-sesame';

/**
 * A PostgreSQL of our own on loopback, with Debian's logins: peer on the socket, a password on TCP.
 * It refuses to run as root, so root runs it as nobody.
 */
export class Postgres {
  readonly folder = mkdtempSync(join(tmpdir(), 'clfmerge-pg-'));
  readonly url: string;

  constructor(
    readonly port: number,
    private readonly settings = '',
  ) {
    this.url = `postgres://logs:${PASSWORD}@127.0.0.1:${port}/postgres`;
    chmodSync(this.folder, 0o777);
    writeFileSync(join(this.folder, 'password'), PASSWORD, { mode: 0o644 });
    this.run(
      PG_CTL,
      'initdb',
      '-D',
      'data',
      '-o',
      '-U logs --auth-local peer --auth-host scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync',
    );
    this.control('start');
  }

  control(action: 'start' | 'stop' | 'restart'): void {
    const options = `-p ${this.port} -h 127.0.0.1 -k ${this.folder},/tmp ${this.settings}`;
    this.run(PG_CTL, action, '-D', 'data', '-m', 'immediate', '-l', 'log', '-o', options);
  }

  run(program: string, ...args: string[]): void {
    const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};
    execFileSync(program, args, { cwd: this.folder, stdio: 'ignore', ...user });
  }

  remove(): void {
    this.control('stop');
    rmSync(this.folder, { recursive: true });
  }
}
