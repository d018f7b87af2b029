import { BACKSLASH, type Block, QUOTE } from '../../bytes/block.js';
import { copyWhilePlain } from '../../bytes/search.js';
import type { TextSyntax } from './text-encoder.js';

/** By byte: its escape in JSON, where it needs one. */
const ESCAPES = Array.from({ length: 0x80 }, (_, byte) =>
  Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);

export const NDJSON: TextSyntax = {
  header: () => '',
  label: ({ name }) => `${JSON.stringify(name)}:`,
  rowStart: '{',
  rowEnd: '}\n',
  timeQuote: '"',
  null: 'null',
  omitsAbsent: true,
  maxExpansion: String.raw`\u0000`.length,

  writeText(from: Block, start: number, end: number, to: Block, at: number): number {
    let out = at;
    to.bytes[out++] = QUOTE;
    for (let next = start; ; ) {
      const special = copyWhilePlain(from, next, end, to, out, QUOTE, BACKSLASH);
      out += special - next;
      if (special === end) break;
      for (const byte of ESCAPES[from.bytes[special]]) to.bytes[out++] = byte;
      next = special + 1;
    }
    to.bytes[out] = QUOTE;
    return out + 1;
  },
};
