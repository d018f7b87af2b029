import { Delay } from './delay.js';
import type { Lateness } from './lateness.js';
import { type Batch, endOf, type Page } from './page.js';
import type { Repair } from './repair.js';
import type { Cut } from './rounds.js';
import type { SpillingWindow } from './spill.js';
import { type Amount, EVERYTHING, type Rule } from './window.js';

/** How large the window is. */
export interface WindowSize extends Amount {
  readonly linesPerInput: number;
  /** Lines ahead of the slowest input wait without taking up the window, up to so many bytes. */
  readonly ahead: number;
}

/** When lines leave the window: at once, at the end, or as long as enough remain. */
export type Release =
  | { readonly when: 'at once' }
  | { readonly when: 'at the end' }
  | {
      readonly when: 'by reserve';
      readonly size: WindowSize;
      /** Live lines also leave once they have waited so many milliseconds. */
      readonly delay: number | undefined;
    };

/** Takes sorted pages through the window, and gives their lines in order. */
export class Ordering {
  private rule: Rule = {};
  private lastFrontier = endOf(Infinity);
  private readonly delay: Delay | undefined;

  constructor(
    private readonly release: Release,
    private readonly window: SpillingWindow,
    private readonly lateness: Lateness,
    private readonly repair: Repair | undefined,
  ) {
    if (release.when === 'at once') this.rule = EVERYTHING;
    if (release.when === 'by reserve' && release.delay !== undefined)
      this.delay = new Delay(release.delay);
  }

  admit(page: Page, cut: Cut): void {
    const { release, window } = this;
    if (release.when !== 'by reserve') {
      window.add(page);
      return;
    }
    const onTime = this.lateness.admit(page);
    if (onTime > 0 && this.repair?.setAside({ page, from: 0, to: onTime })) page.head = onTime;
    this.delay?.noteArrived(page);
    window.add(page);
    window.repackIfSparse();
    this.rule = {
      reserve: this.reserveAt(cut, release.size),
      through: cut.isCaughtUp ? this.delay?.dueThrough(performance.now()) : undefined,
    };
  }

  /** No page follows. */
  finish(): void {
    this.window.takeBack();
    this.rule = EVERYTHING;
  }

  /** The next lines that may leave, or an empty batch for other work done. Undefined if there is neither. */
  next(): Batch | undefined {
    const { window, rule } = this;
    const mustHoldAll = this.release.when === 'at the end' && rule !== EVERYTHING;
    if (mustHoldAll ? window.spillSome() : this.repair?.spillSome()) return [];
    const batch = window.release(rule);
    this.lateness.noteWritten(batch, this.delay !== undefined);
    return batch.length > 0 ? batch : undefined;
  }

  private reserveAt({ frontier, openInputs }: Cut, size: WindowSize): Amount {
    // The earlier of two frontiers, since a stray can make one of them wrong.
    const { lastFrontier } = this;
    const ahead = this.window.amountAfter(
      frontier.time > lastFrontier.time ? lastFrontier : frontier,
    );
    this.lastFrontier = frontier;
    const share = Math.min(1, size.ahead / ahead.bytes);
    // One more, since the line that makes another late is not counted in its lateness.
    const lines = Math.max(size.lines, size.linesPerInput * openInputs) + 1;
    return { lines: lines + share * ahead.lines, bytes: size.bytes + share * ahead.bytes };
  }
}
