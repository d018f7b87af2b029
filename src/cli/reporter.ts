import type { InputStatistics, Notice, Observer, Rejection } from '../merge/report.js';
import type { Stderr } from './stderr.js';

const MAX_SHOWN_PER_INPUT = 100;
const MAX_SHOWN_BYTES = 64 * 1024;

export type Verbosity = 'quiet' | 'normal' | 'verbose';

/** Tells the user, on stderr, about rejected lines and all else that does not stop the merge. */
export class Reporter implements Observer {
  /** Rejections held back while an input has no record: it may be an error log. */
  private readonly withheld = new Map<InputStatistics, Rejection[]>();
  private readonly failed = new Set<InputStatistics>();

  constructor(
    private readonly stderr: Stderr,
    private readonly verbosity: Verbosity,
    private readonly isFollowing: boolean,
  ) {}

  readonly onReject = (rejection: Rejection): void => {
    const { input, text } = rejection;
    if (this.verbosity === 'verbose') this.show(rejection);
    if (this.verbosity !== 'normal' || input.rejected > MAX_SHOWN_PER_INPUT) return;

    const withheld = this.withheld.get(input) ?? [];
    this.withheld.set(input, withheld);
    withheld.push({ ...rejection, text: excerpt(text) });
    if (input.records > 0) for (const earlier of withheld.splice(0)) this.show(earlier);
  };

  readonly onNotice = (notice: Notice): void => {
    if (this.verbosity !== 'quiet') this.stderr.say(describeNotice(notice, this.isFollowing));
  };

  /** A live merge may never finish, so it says now what would otherwise wait for the end. */
  catchUp(inputs: readonly InputStatistics[]): void {
    for (const [{ records }, withheld] of this.withheld) {
      if (records > 0) for (const rejection of withheld.splice(0)) this.show(rejection);
    }
    for (const input of inputs) {
      if (!input.failure || this.failed.has(input)) continue;
      this.failed.add(input);
      this.stderr.say(`${input.name}: ${input.failure}; going on without it`);
    }
  }

  /** Accounts for the rejected lines that have not been shown. */
  finish(): void {
    for (const [{ name, records, rejected }, withheld] of this.withheld) {
      if (records === 0 && withheld.length > 0) {
        const [{ line, cause, text }] = withheld;
        const all = count(rejected, 'line');
        this.stderr.say(
          `${name}:${line}: no records, ${all} rejected; the first: ${cause}: `,
          text,
        );
        continue;
      }
      for (const rejection of withheld) this.show(rejection);
      if (rejected > MAX_SHOWN_PER_INPUT) {
        const more = count(rejected - MAX_SHOWN_PER_INPUT, 'more line');
        this.stderr.say(`${name}: ${more} rejected, ${rejected} in all; -v shows them`);
      }
    }
    this.withheld.clear();
  }

  private show({ input, line, cause, text }: Rejection): void {
    this.stderr.say(`${input.name}:${line}: ${cause}: `, text);
  }
}

function excerpt(text: Buffer): Buffer {
  const rest = text.length > MAX_SHOWN_BYTES ? `... (${text.length} bytes; -v shows all)` : '';
  return Buffer.concat([text.subarray(0, MAX_SHOWN_BYTES), Buffer.from(rest)]);
}

function describeNotice(notice: Notice, isFollowing: boolean): string {
  switch (notice.kind) {
    case 'skipped':
      return `${notice.name}: skipped: ${notice.reason}`;
    case 'stray':
      return (
        `${notice.name}:${notice.line}: stray line dated ${formatTime(notice.time)}, far ahead ` +
        'of its neighbours; Webalizer ignores older records once it has seen it'
      );
    case 'truncated':
      return `${notice.name}: truncated, and no plain copy lies beside it; its last moments may be missing`;
    case 'unfinished':
      return `${notice.name}:${notice.line}: the last line has no end yet, and waits for the next run`;
    case 'shorter':
      return `${notice.name}:${notice.line}: taken for an earlier copy of a longer log that is stored; if its lines from here on are new, load them with another --source`;
    case 'changed':
      return `${notice.name}:${notice.line}: ${notice.change}`;
    case 'throttled':
      return `${notice.name}: the server is throttling the load; waiting for as long as it does`;
    case 'unfilled':
      return `column ${notice.column} is null in every row; check its name and its type`;
    case 'crowded':
      return `more than 64 MiB of different lines are dated ${formatTime(notice.time)}; duplicates among the rest are kept`;
    case 'restated':
      return `the inputs mix time zones, so timestamps are restated in ${notice.zone}; --zone keep leaves them`;
    case 'late':
      return (
        `${count(notice.lines, 'line')} too late for the window, written out of order; the worst ` +
        `is ${notice.name}:${notice.line}; pass ` +
        (isFollowing ? 'a longer --delay' : `-b ${notice.windowNeeded} or --exact`)
      );
  }
}

export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
