import { endOf, type Key, type Page } from './page.js';

/** Works out which live lines have waited long enough. Their stamps need not match our clock. */
export class Delay {
  private readonly arrivals: { dueAt: number; newest: number }[] = [];
  private newest = -Infinity;

  constructor(private readonly milliseconds: number) {}

  noteArrived(page: Page): void {
    if (page.count > 0) this.newest = Math.max(this.newest, page.times[page.count - 1]);
  }

  /** To be asked only when every input has been read up. */
  dueThrough(now: number): Key {
    const { arrivals, newest } = this;
    if (newest > -Infinity) arrivals.push({ dueAt: now + this.milliseconds, newest });
    this.newest = -Infinity;
    let through = -Infinity;
    while (arrivals.length > 0 && arrivals[0].dueAt <= now) {
      through = Math.max(through, arrivals[0].newest);
      arrivals.shift();
    }
    return endOf(through);
  }
}
