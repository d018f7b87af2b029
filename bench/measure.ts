import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Measurement {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

export const GNU_TIME = '/usr/bin/time';

export function isInstalled(program: string): boolean {
  return spawnSync('sh', ['-c', `command -v ${program} || test -f ${program}`]).status === 0;
}

/** Runs a bash command once. Memory is that of its largest process. */
export function measure(command: string, cwd: string, variables: NodeJS.ProcessEnv): Measurement {
  const report = join(cwd, '.time');
  // Extra certificates slow Node's start, and have nothing to do with the job.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, LC_ALL: 'C', ...variables };
  // Timed inside bash: forking from this process, with its large heap, takes tens of milliseconds.
  const timed = `start=$EPOCHREALTIME; (${command}) >&2 && echo $start $EPOCHREALTIME`;
  const args = ['-f', '%U %S %M', '-o', report, 'bash', '--norc', '-o', 'pipefail', '-c', timed];
  const { status, stdout, stderr } = spawnSync(GNU_TIME, args, { cwd, env, maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${command} failed: ${stderr.subarray(-500)}`);
  const [start, end] = String(stdout).split(' ').map(Number);
  const [user, system, kibibytes] = readFileSync(report, 'utf8').split(' ').map(Number);
  return {
    seconds: end - start,
    cpuSeconds: user + system,
    peakMegabytes: (kibibytes * 1024) / 1e6,
  };
}

/** The fastest run, which others on the machine disturbed least, with the highest memory. */
export function bestOf(runs: readonly Measurement[]): Measurement {
  const fastest = runs.reduce((best, run) => (run.seconds < best.seconds ? run : best));
  return { ...fastest, peakMegabytes: Math.max(...runs.map((run) => run.peakMegabytes)) };
}
