import { PassThrough } from 'node:stream';
import split2 from 'split2';
import type { InputStatistics } from './input/report.js';
import { pathFrom, type Sources } from './input/sources.js';
import { MergeJob } from './merge/job.js';
import type { MergeOptions } from './merge/options.js';
import { piecesOf } from './merge/page.js';
import { type MergeStream, streamThrough } from './merge/streams.js';
import { Destination } from './output/destination.js';

export { type ErrorCode, MergeError } from './errors.js';
export type { InputStatistics, Notice, Rejection } from './input/report.js';
export type { Source, Sources } from './input/sources.js';
export type { InputOptions, MergeOptions } from './merge/options.js';
export type { MergeStream } from './merge/streams.js';

/** The merged log as bytes, exactly as the command writes it. */
export function merge(sources: Sources, options: MergeOptions = {}): MergeStream<Buffer> {
  const job = new MergeJob(sources, options);
  return streamThrough(new PassThrough(), job, piecesOf(job.batches()));
}

/** The merged log as lines of text, without their endings. Bytes that are not UTF-8 become U+FFFD. */
export function mergeLines(sources: Sources, options: MergeOptions = {}): MergeStream<string> {
  const job = new MergeJob(sources, options);
  return streamThrough(split2('\n'), job, piecesOf(job.batches()));
}

/** Merges into a file that appears whole or not at all, and is gzipped if its name ends in `.gz`. */
export async function mergeToFile(
  sources: Sources,
  path: string | URL,
  options: MergeOptions = {},
): Promise<readonly InputStatistics[]> {
  const destination = new Destination(pathFrom(path), options?.follow);
  const job = new MergeJob(sources, options, { ...destination, output: destination.identity });
  await destination.write(piecesOf(job.batches()), job).finally(job.close);
  job.throwIfIncomplete();
  return job.statistics;
}
