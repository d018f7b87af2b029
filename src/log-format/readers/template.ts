import { QUOTE, SPACE } from '../../bytes/block.js';
import { Literal } from '../../bytes/literal.js';
import { findNear } from '../../bytes/search.js';
import { bitOf, Field } from '../fields.js';
import { AMBIGUOUS, COMMON_FAMILY, type Format, OTHER_FORMAT } from '../format.js';
import { withIdioms } from '../languages/idioms.js';
import { Depth, type Line } from '../line.js';
import { Blanks, type Part, Shape, type Variable } from '../variables.js';
import { type StepSettings, stepsOf, stepsToTime } from './compile-steps.js';
import { isEmptyUser } from './identity.js';
import { Search, type Searched } from './search.js';
import type { Step } from './step.js';
import { readTime } from './times.js';
import { readTrailing } from './trailing.js';

export interface TemplateSettings extends StepSettings {
  /** If present, a line may have further fields. These are the first of them. */
  readonly more?: readonly Variable[];
  /** The offset of times that name none. */
  readonly offset?: number;
  readonly hasWholeUrls?: boolean;
  /** From this length on a line may lack its end, since the server cuts it. */
  readonly cutFrom?: number;
}

/** A format of delimited text, compiled into steps that walk a line's bytes. */
export class Template implements Format, Searched {
  readonly family: string;
  readonly isStamped: boolean;
  readonly hasFirstStamp: boolean;
  readonly hostPlace: Format['hostPlace'];
  readonly hasWholeUrls: boolean | undefined;
  readonly steps: readonly Step[];
  /** A bit for each field that it has. */
  readonly fields: number;
  readonly quotesBlanks: boolean;
  readonly leastBlanks: Blanks;
  reached = 0;
  private readonly lead: Literal;
  /** Whether blanks that end a line could be part of its last value, or stand before an empty one. */
  private readonly endsOpenly: boolean;
  /** The first step whose value could hold its delimiter. A line that fails before it needs no search. */
  private readonly firstDoubt: number;
  /** How many steps a merge takes. */
  private readonly stepsToTime: number;
  private readonly search: Search;
  /** By step: what to say of a line that goes wrong there. */
  private readonly misfits: readonly string[];
  private failedAt = 0;

  constructor(
    written: readonly Part[],
    private readonly settings: TemplateSettings,
  ) {
    const parts = withIdioms(written);
    const [lead, steps] = stepsOf(parts, settings);
    const isStated = settings.family === undefined;
    const time = parts.findIndex((part) => typeof part !== 'string' && part.field === Field.time);
    const beforeTime = parts[time - 1];
    this.isStamped = typeof beforeTime === 'string' && beforeTime.endsWith('[');
    this.family = settings.family ?? (this.isStamped ? COMMON_FAMILY : 'stated');
    this.hasFirstStamp = this.isStamped && !isStated;
    this.hostPlace = isStated ? 'field' : undefined;
    this.hasWholeUrls = settings.hasWholeUrls;
    this.lead = new Literal(lead);
    this.steps = steps;
    this.fields = steps.reduce((bits, { variable }) => bits | bitOf(variable.field), 0);
    this.quotesBlanks = settings.quotes === 'around blanks';
    this.leastBlanks = isStated ? Blanks.rarely : Blanks.byVisitor;
    this.firstDoubt = steps.findIndex(
      ({ variable }) =>
        variable.shape <= Shape.list && (isStated || variable.blanks >= Blanks.byVisitor),
    );
    const last = steps.at(-1);
    this.endsOpenly = isStated && last?.after.length === 0 && last.variable.blanks > Blanks.never;
    this.stepsToTime = stepsToTime(steps, this.leastBlanks);
    this.search = new Search(this);
    this.misfits = steps.map(({ variable }) =>
      isStated ? `does not fit --log-format at ${variable.name}` : OTHER_FORMAT,
    );
  }

  read(line: Line, start: number, end: number): string | undefined {
    line.escapes = this.settings.escapes;
    const problem = this.readValues(line, start, end);
    if (problem !== undefined) return problem;
    return readTime(line, this.settings.offset) ? undefined : line.stamp.cause;
  }

  /** Adds nothing to the line's values unless it fits. */
  readValues(line: Line, start: number, end: number): string | undefined {
    if (this.readPlainly(line, start, end)) return undefined;
    const { failedAt, firstDoubt, lead } = this;
    if (firstDoubt < 0 || failedAt < firstDoubt || !lead.isAt(line.block, start, end))
      return this.misfits[failedAt];
    const ways = this.search.run(line, start + lead.length, end);
    if (ways !== 1) return ways === 0 ? this.misfits[failedAt] : AMBIGUOUS;

    let at = start + lead.length;
    for (const [index, step] of this.steps.entries()) {
      const stop = this.search.ends[index];
      const hasBlanks = this.quotesBlanks && findNear(line.block, at, stop, SPACE) < stop;
      addValue(line, step, at, stop, step.hasOwnQuotes || hasBlanks);
      at = stop + step.after.length;
    }
    return this.readEnd(line, at, end) ? undefined : this.misfits[failedAt];
  }

  /** For nearly all lines: each value ends at the first byte that can end it. */
  readPlainly(line: Line, start: number, end: number): boolean {
    const { steps, lead } = this;
    const { block, values, fields } = line;
    const { count } = values;
    const { present } = fields;
    const last = line.depth === Depth.time && line.isLikely ? this.stepsToTime : steps.length;
    let index = 0;
    let stop = -1;
    let at = lead.isAt(block, start, end) ? start + lead.length : -1;
    for (; at >= 0 && index < last; index++) {
      const step = steps[index];
      stop = step.plainEnd(line, at, end);
      if (stop < 0 || !(step.after.isAt(block, stop, end) || this.isCut(index, start, stop, end)))
        break;
      if (step.hasOwnQuotes || step.isUser) addValue(line, step, at, stop, step.hasOwnQuotes);
      else line.take(step.variable, at, stop, step.escapes);
      at = stop + step.after.length;
    }
    const isWhole = index === last && !(this.endsOpenly && last === steps.length && at < end);
    if (isWhole && (last < steps.length || this.readEnd(line, at, end))) return true;
    this.reached = index === last && this.settings.more ? end : Math.max(at, stop);
    this.failedAt = Math.min(index, steps.length - 1);
    values.count = count;
    fields.present = present;
    return false;
  }

  mayEndAt({ block }: Line, at: number, end: number): boolean {
    if (this.settings.more) return at >= end || block.bytes[at] === SPACE;
    return isBlankToEnd(block.bytes, at, end);
  }

  startsAt(line: Line, at: number, end: number): boolean {
    const { count } = line.values;
    const { present } = line.fields;
    const isRecord = this.readPlainly(line, at, end);
    line.values.count = count;
    line.fields.present = present;
    return isRecord;
  }

  private isCut(index: number, start: number, stop: number, end: number): boolean {
    const { cutFrom = Infinity } = this.settings;
    return stop === end && index === this.steps.length - 1 && end - start >= cutFrom;
  }

  private readEnd(line: Line, at: number, end: number): boolean {
    const { more, escapes } = this.settings;
    if (!this.mayEndAt(line, at, end)) return false;
    return (
      !more || line.depth === Depth.time || readTrailing(line, at, end, escapes, more) === undefined
    );
  }
}

function addValue(line: Line, step: Step, start: number, end: number, mayBeQuoted: boolean): void {
  const { bytes } = line.block;
  const quotes = Number(
    mayBeQuoted ? bytes[start] === QUOTE : step.isUser && isEmptyUser(bytes, start, end),
  );
  line.take(step.variable, start + quotes, end - quotes, step.escapes);
}

function isBlankToEnd(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] !== SPACE) return false;
  return true;
}
