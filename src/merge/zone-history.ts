import { DAY } from '../units.js';

/** A stretch of time over which one input keeps one offset. */
export interface Span {
  readonly offset: number;
  first: number;
  last: number;
}

/** A quieter input might have sat out a whole summer time, so it proves nothing in between. */
const MAX_GAP = 7 * DAY;
const MAX_SPANS_PER_INPUT = 64;

/** Which offsets each input has used, and when, as far as it has been read. */
export class ZoneHistory {
  readonly offsets = new Set<number>();
  /** By input, with the span that was extended last in front. */
  private readonly spans: Span[][] = [];

  note(input: number, time: number, offset: number): void {
    let span = this.spans[input]?.[0];
    if (!span || !reaches(span, time, offset)) span = this.bringToFront(input, time, offset);
    if (time > span.last) span.last = time;
    else if (time < span.first) span.first = time;
  }

  /** Whether, by `time`, another input has used another offset while this one kept `offset`. */
  conflicts(input: number, time: number, offset: number): boolean {
    const since = this.spanAt(input, time, offset)?.first ?? time;
    const clashes = (span: Span) =>
      span.offset !== offset && span.first <= time && span.last >= since;
    return this.spans.some((spans, other) => other !== input && spans.some(clashes));
  }

  /** The stretch that an input has kept `offset` for, around `time`. */
  spanAt(input: number, time: number, offset: number): Span | undefined {
    return this.spans[input]?.find((span) => reaches(span, time, offset));
  }

  private bringToFront(input: number, time: number, offset: number): Span {
    this.spans[input] ??= [];
    const spans = this.spans[input];
    let index = spans.findIndex((span) => reaches(span, time, offset));
    if (index < 0) {
      index = Math.min(spans.length, MAX_SPANS_PER_INPUT - 1);
      spans[index] = { offset, first: time, last: time };
      this.offsets.add(offset);
    }
    const span = spans[index];
    for (; index > 0; index--) spans[index] = spans[index - 1];
    spans[0] = span;
    return span;
  }
}

function reaches(span: Span, time: number, offset: number): boolean {
  return span.offset === offset && time <= span.last + MAX_GAP && time >= span.first - MAX_GAP;
}
