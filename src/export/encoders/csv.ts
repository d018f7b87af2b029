import {
  allocateBlock,
  type Block,
  blockOf,
  byteClass,
  COMMA,
  DASH,
  QUOTE,
} from '../../bytes/block.js';
import { copyWhilePlain } from '../../bytes/search.js';
import type { TextSyntax } from './text-encoder.js';

const APOSTROPHE = 0x27;
const STARTS_FORMULA = byteClass(/[-+=@\t\r]/);

/**
 * RFC 4180 with LF line ends. A null is an empty cell, and empty text is `""`. Unless `verbatim`,
 * text that a spreadsheet would run as a formula gets an apostrophe in front.
 */
export function csvSyntax(verbatim: boolean): TextSyntax {
  function writeText(from: Block, start: number, end: number, to: Block, at: number): number {
    const first = from.bytes[start];
    const isLoneDash = first === DASH && end - start === 1;
    const isFormula = !verbatim && end > start && STARTS_FORMULA[first] === 1 && !isLoneDash;
    const isPlain =
      !isFormula && end > start && copyWhilePlain(from, start, end, to, at, QUOTE, COMMA) === end;
    return isPlain ? at + end - start : writeQuoted(from, start, end, to, at, isFormula);
  }

  function cellOf(text: string): string {
    const from = blockOf(Buffer.from(text).toString('latin1'));
    const to = allocateBlock(2 * from.bytes.length + 8);
    return to.bytes.toString('utf8', 0, writeText(from, 0, from.bytes.length, to, 0));
  }

  return {
    header: (columns) => `${columns.map(({ name }) => cellOf(name)).join(',')}\n`,
    label: () => '',
    rowStart: '',
    rowEnd: '\n',
    timeQuote: '',
    null: '',
    omitsAbsent: false,
    maxExpansion: 2,
    writeText,
  };
}

function writeQuoted(
  from: Block,
  start: number,
  end: number,
  to: Block,
  at: number,
  isFormula: boolean,
): number {
  const { bytes } = to;
  let out = at;
  bytes[out++] = QUOTE;
  if (isFormula) bytes[out++] = APOSTROPHE;
  for (let next = start; ; ) {
    const special = copyWhilePlain(from, next, end, to, out, QUOTE, QUOTE);
    out += special - next;
    if (special === end) break;
    if (from.bytes[special] === QUOTE) bytes[out++] = QUOTE;
    bytes[out++] = from.bytes[special];
    next = special + 1;
  }
  bytes[out] = QUOTE;
  return out + 1;
}
