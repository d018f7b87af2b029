import { setImmediate as nextTurn } from 'node:timers/promises';
import { allocateBlock, type Block, LF } from '../bytes/block.js';
import { findByte } from '../bytes/search.js';
import type { Input } from '../input/input.js';
import type { LineBuffer } from '../input/line-buffer.js';
import type { Observer } from '../input/report.js';
import { StampReader } from '../time/stamp-reader.js';
import { DAYLIGHT_SAVING, fixedZone, offsetOfClock, UTC, type Zone } from '../time/zone.js';
import { HOUR, KiB, MINUTE, MiB } from '../units.js';
import { Reader, SUSPICIOUS_LEAD } from './reader.js';
import type { Entry } from './readers.js';

const BLOCK = 16 * KiB;
/** An input's start: an error log is not read to its end twice, nor a busy log for a whole hour. */
const MAX_JUNK = 1000;
const MAX_LINES = 10_000;
const MAX_BYTES = 3 * MiB;

/** What the starts of the inputs tell. */
export interface Survey {
  readonly entries: readonly Entry[];
  /** The zone of stamps that have none. */
  readonly assumedZone: Zone;
  /** Whether they show by themselves that the inputs mix zones. */
  readonly isMixed: boolean;
  /** The zone of the input that starts last: the best guess at what day it is. */
  readonly latestZone: Zone;
}

interface Start {
  readonly input: Input;
  /** Of its first record. Without a zone, the time is its clock read as UTC. */
  readonly first?: { readonly time: number; readonly offset: number | undefined };
  /** Whether that is a stray, if we have looked. */
  readonly isStray?: boolean;
}

export async function survey(
  inputs: readonly Input[],
  chosenZone: Zone | undefined,
  observer: Observer,
): Promise<Survey> {
  const starts = await startsOf(inputs);

  const offered = [...new Set(starts.flatMap(({ first }) => first?.offset ?? []))];
  const assumedZone = chosenZone ?? fixedZone(offered[0] ?? 0);
  const zoneless = starts.find(({ first }) => first && first.offset === undefined);
  if (!chosenZone && offered.length > 1 && zoneless)
    observer.onNotice?.({ kind: 'assumed', name: zoneless.input.name, zone: assumedZone.name });

  const firsts: First[] = [];
  const entries = starts.map(({ input, first, isStray }) => {
    const isZoneless = first?.offset === undefined;
    const offset = first?.offset ?? offsetOfClock(assumedZone, first?.time ?? 0);
    const time = first ? first.time - (isZoneless ? offset * MINUTE : 0) : -Infinity;
    if (first) firsts.push({ input, time, offset });
    const needsExactCuts = isZoneless && !assumedZone.isFixed;
    return { input, frontier: input.canRest && !isStray ? time : -Infinity, needsExactCuts };
  });
  firsts.sort((a, b) => a.time - b.time || a.offset - b.offset);
  const latestZone = fixedZone(firsts.at(-1)?.offset ?? 0);
  return { entries, assumedZone, isMixed: await showMix(firsts, assumedZone), latestZone };
}

/** An input that starts well after another may only seem to, so it gets a longer look. */
async function startsOf(inputs: readonly Input[]): Promise<Start[]> {
  const starts: Start[] = [];
  let earliest = Infinity;
  const needsLook = ({ input, first }: Start) =>
    input.canRest && first && first.time > earliest + SUSPICIOUS_LEAD;
  const look = (input: Input) =>
    peekAt(input, async (reader): Promise<Start> => {
      const { lines } = reader;
      const start = { input, first: await firstStampIn(lines) };
      earliest = Math.min(earliest, start.first?.time ?? Infinity);
      if (!needsLook(start)) return start;
      return { ...start, isStray: (await reader.passStrays(lines.start, earliest)) > lines.start };
    });
  for (const input of inputs) starts.push(await look(input));
  for (const [index, start] of starts.entries())
    if (start.isStray === undefined && needsLook(start)) starts[index] = await look(start.input);
  return starts;
}

async function firstStampIn(lines: LineBuffer): Promise<Start['first']> {
  const stamp = new StampReader(UTC);
  let junk = 0;
  const isFound = await readUntil(lines, stamp, (isRecord) => isRecord || ++junk > MAX_JUNK);
  return isFound && junk <= MAX_JUNK
    ? { time: stamp.time, offset: stamp.pattern.offset }
    : undefined;
}

interface First {
  readonly input: Input;
  readonly time: number;
  readonly offset: number;
}

/**
 * Offsets an hour apart may be one zone's summer and winter. They are not if an input still keeps its
 * offset when the next one starts with another, as servers do that rotate their logs together.
 */
async function showMix(firsts: readonly First[], assumedZone: Zone): Promise<boolean> {
  const offsets = [...new Set(firsts.map(({ offset }) => offset))];
  if (Math.max(...offsets) - Math.min(...offsets) > DAYLIGHT_SAVING) return true;
  for (const [index, next] of firsts.slice(1).entries()) {
    const { input, time, offset } = firsts[index];
    if (offset === next.offset || next.time - time >= HOUR) continue;
    const stamp = new StampReader(assumedZone);
    const keepsOffset = await peekAt(input, async ({ lines }) => {
      let count = 0;
      const isSpent = () => ++count > MAX_LINES || lines.base + lines.start > MAX_BYTES;
      await readUntil(
        lines,
        stamp,
        (isRecord) => (isRecord && stamp.time >= next.time) || isSpent(),
      );
      return stamp.time >= next.time && stamp.offset === offset;
    });
    if (keepsOffset) return true;
  }
  return false;
}

/** Thousands of peeks, each with memory of its own, would keep the collector busy. */
let spare: Block | undefined;

async function peekAt<T>(input: Input, look: (reader: Reader) => Promise<T>): Promise<T> {
  const reader = new Reader(0, input.peek(), UTC);
  const block = spare ?? allocateBlock(32 * BLOCK);
  [reader.lines.block, spare] = [block, undefined];
  return look(reader).finally(() => {
    reader.lines.stop();
    spare = block;
  });
}

/** Reads the stamp of each line, and takes it, until one `isFound`. False if none is. */
async function readUntil(
  lines: LineBuffer,
  stamp: StampReader,
  isFound: (isRecord: boolean) => boolean,
): Promise<boolean> {
  while (lines.state === 'reading') {
    const isLongWayIn = lines.base > MiB;
    await lines.read(isLongWayIn ? MiB : BLOCK);
    for (let { block, start, end } = lines; start < end; start = lines.start) {
      const newline = findByte(block.bytes, LF, start, end);
      if (isFound(stamp.read(block, start, newline))) return true;
      lines.take(newline + 1);
    }
    // Gigabytes of NULs must not keep signals and timers waiting.
    if (isLongWayIn) await nextTurn();
  }
  return false;
}
