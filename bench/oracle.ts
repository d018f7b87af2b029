import { createHash } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';

/** How the expected output differs from a stable sort of the records. */
export interface Expectation {
  readonly domains?: boolean;
  readonly restated?: boolean;
  readonly since?: string;
}

const STAMP = /\[(\d[^\]]{18,})\]/;

/** The hash of the right output, from a plain sort in memory that shares no code with ours. */
export function expectedHash(paths: readonly string[], expectation: Expectation): string {
  const since = expectation.since ? Date.parse(expectation.since) : -Infinity;
  const records: { time: number; line: string }[] = [];
  for (const path of paths) {
    for (const line of linesOf(readFileSync(path))) {
      const stamp = STAMP.exec(line)?.[1];
      const time = stamp ? instantOf(stamp) : Number.NaN;
      if (time >= since) records.push({ time, line });
    }
  }
  const hash = createHash('sha1');
  for (let { time, line } of records.sort((a, b) => a.time - b.time)) {
    if (expectation.domains) line = line.replace(/^(\S+) (.*? "[A-Z]+ )/, '$2http://$1');
    if (expectation.restated) line = line.replace(STAMP, utcStamp(time));
    hash.update(`${line}\n`);
  }
  return hash.digest('hex');
}

export async function hashOfFile(path: string): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest('hex');
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf('\n', Math.min(start + 2 ** 24, bytes.length - 1)) + 1;
    yield* bytes.toString('latin1', start, end).split(/\r?\n/);
    start = end;
  }
}

let last = { stamp: '', time: 0 };

function instantOf(stamp: string): number {
  if (stamp !== last.stamp) {
    last = { stamp, time: Date.parse(stamp.replace(/^(\d+)\/(\w+)\/(\d+):/, '$1 $2 $3 ')) };
  }
  return last.time;
}

function utcStamp(time: number): string {
  const [, day, month, year, clock] = new Date(time).toUTCString().split(' ');
  return `[${day}/${month}/${year}:${clock} +0000]`;
}
