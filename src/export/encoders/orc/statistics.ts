import type { ColumnType } from '../../table/columns.js';
import {
  bytes,
  double,
  message,
  type ProtoField,
  packed,
  signed,
  text,
  unsigned,
} from './protobuf.js';

/** Longer text is stated as a bound instead. */
const MAX_TEXT_LENGTH = 1024;

/** Bigints for integers and times, numbers for fractions, and UTF-8 for text. */
type Extreme = bigint | number | Buffer;

/** What readers use to skip a row group, a stripe or a file. */
export interface Statistics {
  /** Values that are not null. */
  readonly count: number;
  readonly hasNull: boolean;
  readonly minimum?: Extreme;
  readonly maximum?: Extreme;
  /** Of the values, of the lengths of text, or the number of trues. */
  readonly sum?: bigint | number;
}

export const NO_ROWS: Statistics = { count: 0, hasNull: false };

/** As much of a text as its statistics can need. */
export function textExtreme(value: Buffer): Buffer {
  return Buffer.from(value.subarray(0, MAX_TEXT_LENGTH + 1));
}

export function combine(a: Statistics, b: Statistics): Statistics {
  const hasNull = a.hasNull || b.hasNull;
  if (a.count === 0 || b.count === 0) return { ...(a.count === 0 ? b : a), hasNull };
  return {
    count: a.count + b.count,
    hasNull,
    minimum: isLess(a.minimum, b.minimum) ? a.minimum : b.minimum,
    maximum: isLess(a.maximum, b.maximum) ? b.maximum : a.maximum,
    sum: typeof a.sum === 'bigint' ? a.sum + BigInt(b.sum ?? 0) : Number(a.sum) + Number(b.sum),
  };
}

function isLess(a: Extreme = 0, b: Extreme = 0): boolean {
  return typeof a === 'object' && typeof b === 'object' ? a.compare(b) < 0 : a < b;
}

/** A ColumnStatistics message. The root of the row has no type. */
export function statisticsMessage(statistics: Statistics, type?: ColumnType): Uint8Array {
  const { count, hasNull } = statistics;
  return message(
    unsigned(1, count),
    ...(type ? [typedField(statistics, type)] : []),
    unsigned(10, Number(hasNull)),
  );
}

function typedField({ minimum, maximum, sum = 0 }: Statistics, type: ColumnType): ProtoField {
  if (type === 'boolean') return bytes(5, message(packed(1, [Number(sum)])));
  if (typeof minimum === 'object' || typeof maximum === 'object' || type === 'string') {
    return bytes(4, message(...textRange(minimum as Buffer, maximum as Buffer), signed(3, sum)));
  }
  if (type === 'timestamp') return bytes(9, message(signed(3, minimum), signed(4, maximum)));
  if (type === 'float' || type === 'double') {
    return bytes(
      3,
      message(double(1, minimum as number), double(2, maximum as number), double(3, Number(sum))),
    );
  }
  const overflows = BigInt.asIntN(64, BigInt(sum)) !== BigInt(sum);
  return bytes(
    2,
    message(signed(1, minimum), signed(2, maximum), signed(3, overflows ? undefined : sum)),
  );
}

function textRange(minimum: Buffer | undefined, maximum: Buffer | undefined): ProtoField[] {
  if (!minimum || !maximum) return [];
  return [
    minimum.length > MAX_TEXT_LENGTH
      ? text(4, wholeCharacters(minimum).join(''))
      : bytes(1, minimum),
    maximum.length > MAX_TEXT_LENGTH ? text(5, upperBound(maximum)) : bytes(2, maximum),
  ];
}

/** The characters of a long text's start, without the last, which the cut may have broken. */
function wholeCharacters(value: Buffer): string[] {
  return [...value.toString('utf8', 0, MAX_TEXT_LENGTH - 1)].slice(0, -1);
}

/** Short text that sorts after everything that starts like `value`. */
function upperBound(value: Buffer): string {
  const LAST_CHARACTER = '\u{10ffff}';
  const characters = wholeCharacters(value);
  const index = characters.findLastIndex((character) => character !== LAST_CHARACTER);
  if (index < 0) return LAST_CHARACTER.repeat(MAX_TEXT_LENGTH / 4 + 1);
  const next = (characters[index].codePointAt(0) ?? 0) + 1;
  return (
    characters.slice(0, index).join('') + String.fromCodePoint(next === 0xd800 ? 0xe000 : next)
  );
}
