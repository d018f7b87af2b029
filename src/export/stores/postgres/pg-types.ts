import { isIP } from 'node:net';
import { numberText } from '../../encoders/text-encoder.js';
import type { ColumnType } from '../../table/columns.js';
import type { Fit } from '../sql/dialect.js';

const INTEGER_BITS = new Map([
  ['smallint', 16],
  ['integer', 32],
  ['bigint', 64],
]);
/** PostgreSQL parses JSON by recursion, on a stack that may be small. */
const MAX_JSON_DEPTH = 500;
const TEXT_CHECKS = new Map<string, (text: string) => boolean>([
  ['inet', (text) => isIP(text) > 0 && !text.includes('%')],
  ['uuid', (text) => /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text)],
  ['json', isStorableJson],
  ['jsonb', isStorableJson],
]);

/** Which values of `ours` a column of the type `theirs` takes. One that it refused would fail a whole batch. */
export function postgresFit(
  ours: ColumnType,
  theirs: string,
  lengthOf: (text: string) => number,
): Fit {
  if (ours === 'timestamp') return false;
  const [name, size, scale] = theirs.split(/[(,)]/);
  if (name === 'text' || name === 'character varying') {
    if (!size) return true;
    return (value) =>
      lengthOf(typeof value === 'string' ? value : numberText(value, ours)) <= Number(size);
  }
  const bits = INTEGER_BITS.get(name);
  if (bits && (ours === 'string' || ours === 'int32' || ours === 'int64')) {
    if (ours === 'int32' && bits >= 32) return true;
    return (value) =>
      /^-?\d{1,19}$/.test(String(value)) && BigInt.asIntN(bits, BigInt(value)) === BigInt(value);
  }
  if (ours === 'string') {
    const check = TEXT_CHECKS.get(name);
    return check ? (value) => check(String(value)) : false;
  }
  if (ours === 'boolean') return false;
  if (name === 'real') return (value) => fitsReal(Number(value));
  if (name !== 'numeric' || !size) return name === 'numeric' || name === 'double precision';
  // The server rounds before it checks, so 99.996 is too large for numeric(4,2).
  const bound = (10 ** Number(size) - 0.5) / 10 ** Number(scale);
  return (value) => Math.abs(Number(numberText(value as number | bigint, ours))) < bound;
}

function fitsReal(value: number): boolean {
  const rounded = Math.fround(value);
  return Number.isFinite(rounded) && (rounded !== 0 || value === 0);
}

/** jsonb also refuses an escaped NUL, half of a surrogate pair, and a number beyond numeric. */
function isStorableJson(text: string): boolean {
  try {
    JSON.parse(text);
  } catch {
    return false;
  }
  const withOddEscapes = text.replace(/\\(?:ud[89ab]..\\ud[c-f]..|[^u])/gi, '');
  const structure = withOddEscapes.replace(/"[^"]*"/g, '');
  if (/\\u(?:0000|d[89a-f])/i.test(withOddEscapes) || /e[-+]?\d{4}|\d{1000}/i.test(structure))
    return false;
  let depth = 0;
  for (const [bracket] of structure.matchAll(/[[\]{}]/g)) {
    depth += '[{'.includes(bracket) ? 1 : -1;
    if (depth > MAX_JSON_DEPTH) return false;
  }
  return true;
}
