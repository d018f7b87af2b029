import type { ByteWriter } from '../clf/byte-writer.js';
import { type Block, blockOf, byteClass, EQUALS } from '../clf/bytes.js';
import { equalBytes, hashBytes } from '../clf/compare.js';
import { findEither } from '../clf/search.js';
import { appendDecoded, type Decoding } from '../clf/unescape.js';
import { TextCells } from './rows.js';
import type { Schema } from './schema.js';

const AMPERSAND = 0x26;
const QUESTION_MARK = 0x3f;
const NEEDS_DECODING = byteClass(/[^ -~]|[%+\\]/);
const CACHE_SLOTS = 1024;
const MAX_CACHED_LENGTH = 64;

interface KnownName {
  /** As it was logged. */
  readonly spelling: Block;
  readonly name: string;
  readonly column: number;
}

/** Sorts the parameters of queries and extensions into the schema's columns. */
export class ParameterReader {
  private readonly cellsByColumn: TextCells[] = [];
  /** Saves making a string of each name. */
  private readonly cache = new Array<KnownName | undefined>(CACHE_SLOTS).fill(undefined);
  /** The current row's parameters that have no column of their own. */
  private readonly others = new Map<string, string>();
  private othersColumn = -1;
  private readonly decoding: Decoding;

  constructor(
    private readonly schema: Schema,
    private readonly text: ByteWriter,
    private readonly capacity: number,
    spellsNul: boolean,
  ) {
    this.decoding = { isQuery: true, spellsNul };
  }

  cellsOf(column: number): TextCells {
    this.cellsByColumn[column] ??= TextCells.ofNulls(this.capacity);
    return this.cellsByColumn[column];
  }

  clear(rows: number): void {
    for (const cells of this.cellsByColumn) cells?.starts.fill(-1, 0, rows);
  }

  readQuery(row: number, start: number, end: number): void {
    this.readPairs(
      row,
      findEither(this.text.block, start, end, QUESTION_MARK, QUESTION_MARK) + 1,
      end,
    );
  }

  readPairs(row: number, start: number, end: number): void {
    for (let at = start; at < end; ) {
      const { block } = this.text;
      const nameEnd = findEither(block, at, end, EQUALS, AMPERSAND);
      const pairEnd = findEither(block, nameEnd, end, AMPERSAND, AMPERSAND);
      if (nameEnd > at)
        this.store(row, this.nameAt(at, nameEnd), Math.min(nameEnd + 1, pairEnd), pairEnd);
      at = pairEnd + 1;
    }
  }

  finishRow(row: number): void {
    const { others, text } = this;
    if (others.size === 0) return;
    const pairs = [...others].map((pair) => pair.map((part) => JSON.stringify(part)).join(':'));
    const cells = this.cellsOf(this.othersColumn);
    cells.starts[row] = text.length;
    text.addText(`{${pairs.join(',')}}`);
    cells.ends[row] = text.length;
    others.clear();
  }

  /** The first value of a repeated parameter counts. */
  private store(row: number, { name, column }: KnownName, start: number, end: number): void {
    if (column < 0) return;
    if (this.schema.columns[column].origin.kind === 'other parameters') {
      this.othersColumn = column;
      if (!this.others.has(name)) this.others.set(name, this.decodedString(start, end));
      return;
    }
    const { starts, ends } = this.cellsOf(column);
    if (starts[row] >= 0) return;
    const { text } = this;
    if (needsDecoding(text.block.bytes, start, end)) {
      starts[row] = text.length;
      appendDecoded(text, start, end, this.decoding);
      ends[row] = text.length;
    } else {
      starts[row] = start;
      ends[row] = end;
    }
  }

  private nameAt(start: number, end: number): KnownName {
    const { block } = this.text;
    const slot = hashBytes(block, start, end) & (CACHE_SLOTS - 1);
    const cached = this.cache[slot];
    const length = end - start;
    if (
      cached?.spelling.bytes.length === length &&
      equalBytes(block, start, cached.spelling, 0, length)
    )
      return cached;

    const name = this.decodedString(start, end);
    const column = this.schema.columnFor(name);
    // An endless supply of new names must not keep replacing the useful ones.
    const isWorthCaching =
      length <= MAX_CACHED_LENGTH &&
      (!cached || this.schema.columns[column]?.origin.kind === 'parameter');
    const spelling = isWorthCaching ? blockOf(block.bytes.toString('latin1', start, end)) : block;
    const known = { spelling, name, column };
    if (isWorthCaching) this.cache[slot] = known;
    return known;
  }

  private decodedString(start: number, end: number): string {
    const { text } = this;
    const { length } = text;
    appendDecoded(text, start, end, this.decoding);
    const decoded = text.block.bytes.toString('utf8', length, text.length);
    text.length = length;
    return decoded;
  }
}

function needsDecoding(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (NEEDS_DECODING[bytes[at]] === 1) return true;
  return false;
}
