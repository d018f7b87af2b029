import type { InputStatistics, Notice } from '../input/report.js';
import type { Batch, Page } from './page.js';

const MAX_MILESTONES = 16_384;

/** Counts the lines that come too late for the window, and works out one that would hold them. */
export class Lateness {
  private writtenTime = -Infinity;
  private writtenInput = 0;
  private admitted = 0;
  private newest = -Infinity;
  /** Ascending: the first `lines` lines to enter the window were all dated up to `time`. */
  private milestones = [{ time: -Infinity, lines: 0 }];
  private largestWindow = 0;
  private worst = { input: 0, line: 0, overtakenBy: 0 };

  constructor(private readonly inputs: readonly InputStatistics[]) {}

  /** Looks at sorted pages on their way into a window that holds `windowLines`. */
  noteAdmitted(pages: readonly Page[], windowLines: number): void {
    for (const page of pages) this.countLate(page);
    for (const page of pages) {
      for (let run = 0; run < page.count; run++) this.admitted += page.lineCounts[run];
      this.newest = Math.max(this.newest, page.times[page.count - 1]);
    }
    this.largestWindow = Math.max(this.largestWindow, windowLines);
    if (pages.length === 0) return;
    this.milestones.push({ time: this.newest, lines: this.admitted });
    if (this.milestones.length > MAX_MILESTONES) {
      this.milestones = this.milestones.filter((_, index) => index % 2 === 0);
    }
  }

  noteWritten(batch: Batch): void {
    const last = batch.at(-1);
    if (!last || this.isLate(last.page, last.to - 1)) return;
    this.writtenTime = last.page.times[last.to - 1];
    this.writtenInput = last.page.inputs[last.to - 1];
  }

  notice(): Notice | undefined {
    const lines = this.inputs.reduce((sum, input) => sum + input.late, 0);
    if (lines === 0) return undefined;
    const { input, line, overtakenBy } = this.worst;
    const windowNeeded = roundUp(Math.max(overtakenBy, this.largestWindow));
    return { kind: 'late', lines, name: this.inputs[input].name, line, windowNeeded };
  }

  private isLate(page: Page, run: number): boolean {
    return (page.times[run] - this.writtenTime || page.inputs[run] - this.writtenInput) < 0;
  }

  private countLate(page: Page): void {
    let run = 0;
    for (; run < page.count && this.isLate(page, run); run++) {
      this.inputs[page.inputs[run]].late += page.lineCounts[run];
    }
    if (run === 0) return;
    const overtakenBy = this.admitted - this.linesSurelyBefore(page.times[0]);
    if (overtakenBy > this.worst.overtakenBy) {
      this.worst = { input: page.inputs[0], line: page.lineNumbers[0], overtakenBy };
    }
  }

  private linesSurelyBefore(time: number): number {
    let low = 0;
    let high = this.milestones.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.milestones[middle].time < time) low = middle;
      else high = middle;
    }
    return this.milestones[low].lines;
  }
}

/** To two significant digits. */
function roundUp(lines: number): number {
  const step = 10 ** Math.max(0, String(lines).length - 2);
  return Math.ceil(lines / step) * step;
}
