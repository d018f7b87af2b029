import { fstatSync } from 'node:fs';
import { MergeError } from '../errors.js';
import { type Consumer, MergeJob } from '../job.js';
import type { MergeOptions } from '../options.js';
import { pathsFrom } from './file-list.js';
import type { Values } from './flags.js';
import type { GENERAL_FLAGS, INPUT_FLAGS } from './input-flags.js';
import { showProgress } from './progress.js';
import { Reporter } from './reporter.js';
import type { Stderr } from './stderr.js';
import { Summary } from './summary.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export type CommonValues = Values<typeof INPUT_FLAGS & typeof GENERAL_FLAGS>;

/** Runs a merge for a command, with its messages, its progress bar and its signals. */
export async function supervise(
  values: CommonValues & MergeOptions,
  operands: string[],
  stderr: Stderr,
  consumer: Consumer,
): Promise<void> {
  const verbosity = values.quiet ? 'quiet' : values.verbose ? 'verbose' : 'normal';
  const reporter = new Reporter(stderr, verbosity, values.follow === true);
  const { onReject, onNotice } = reporter;
  const paths = await pathsFrom(operands, values.filesFrom ?? [], values.null);
  const job = new MergeJob(paths, { ...values, onReject, onNotice }, consumer);
  cleanUpAtTheEnd(job, consumer, stderr, values.follow === true);

  const summary = verbosity === 'verbose' ? new Summary() : undefined;
  async function* batches() {
    for await (const batch of job.batches()) {
      summary?.note(batch);
      if (values.follow) reporter.catchUp(job.statistics);
      yield batch;
    }
  }
  const sharesTerminal = () => consumer.usesStdout && fstatSync(1).rdev === fstatSync(2).rdev;
  const hasBar = stderr.isTerminal && !values.quiet && !values.follow && !sharesTerminal();
  const hideProgress = hasBar ? showProgress(job, stderr) : undefined;
  try {
    await consumer.consume(batches(), job, reporter);
  } catch (error) {
    if (error instanceof MergeError && error.code === 'input') reporter.finish();
    throw error;
  } finally {
    hideProgress?.();
  }
  reporter.finish();
  for (const line of summary?.lines(job.statistics) ?? []) stderr.say(line);
  job.throwIfIncomplete();
}

/** The first signal ends a live merge in good order. Any other kills us, once we have tidied. */
function cleanUpAtTheEnd(
  job: MergeJob,
  consumer: Consumer,
  stderr: Stderr,
  isFollowing: boolean,
): void {
  const cleanUp = () => {
    job.close();
    consumer.discard();
  };
  process.on('exit', cleanUp);
  let canStop = isFollowing;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (canStop) {
        canStop = false;
        job.stopFollowing();
        return;
      }
      cleanUp();
      stderr.showStatus('');
      stderr.flush();
      process.removeAllListeners(signal).kill(process.pid, signal);
    });
  }
}
