import type { MergeJob } from '../merge/job.js';
import { SECOND } from '../units.js';
import type { Stderr } from './stderr.js';

const BAR_WIDTH = 24;
const REDRAW_MS = 200;

/** Shows a progress bar from the job's first second on, until the returned function is called. */
export function showProgress(job: MergeJob, stderr: Stderr): () => void {
  const start = performance.now();
  const timer = setInterval(() => {
    const seconds = (performance.now() - start) / SECOND;
    if (seconds < 1) return;
    const lines = job.statistics.reduce((sum, input) => sum + input.records + input.rejected, 0);
    stderr.showStatus(describeProgress(lines, seconds, job.progress));
  }, REDRAW_MS);
  return () => {
    clearInterval(timer);
    stderr.showStatus('');
  };
}

function describeProgress(lines: number, seconds: number, share: number | undefined): string {
  const pace = `${abbreviated(lines)} lines, ${abbreviated(lines / seconds)}/s`;
  if (!share) return pace;
  const bar = '#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  const left = Math.ceil((seconds * (1 - share)) / share);
  const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
  return `[${bar}] ${Math.floor(100 * share)}% ${pace}, ${clock} left`;
}

function abbreviated(number: number): string {
  if (number >= 1e6) return `${(number / 1e6).toFixed(1)}M`;
  return number >= 1e3 ? `${(number / 1e3).toFixed(1)}k` : number.toFixed(0);
}
