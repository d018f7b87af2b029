import { byteClass, EQUALS } from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';
import { findEither } from '../../bytes/search.js';
import { Field, type Fields } from '../../log-format/fields.js';
import { appendDecoded, type Decoding } from '../../log-format/unescape.js';
import { LoggedPairs } from './logged-pairs.js';
import { NameCache, type ParameterName } from './parameter-names.js';
import { TextCells } from './rows.js';
import type { Schema, Side } from './schema.js';

const AMPERSAND = 0x26;
const QUESTION_MARK = 0x3f;
const NEEDS_DECODING = byteClass(/[^ -~]|[%+\\]/);

/**
 * Sorts the parameters of queries and extensions into the schema's columns. Where a line has a
 * name in both, the server's value gets it, and the visitor's gets a substitute.
 */
export class ParameterReader {
  private readonly cellsByColumn: TextCells[] = [];
  private readonly names: NameCache;
  private readonly logged = new LoggedPairs();
  /** The current row's query parameters whose names the server has. */
  private readonly outranked = new Map<string, [name: ParameterName, start: number, end: number]>();
  /** The current row's parameters that have no column of their own. */
  private readonly others = new Map<string, string>();
  private readonly decoding: Decoding;

  constructor(
    private readonly schema: Schema,
    private readonly text: ByteWriter,
    private readonly capacity: number,
    spellsNul: boolean,
  ) {
    this.decoding = { isQuery: true, spellsNul };
    this.names = new NameCache(schema, text, (start, end) => this.decodedString(start, end));
  }

  cellsOf(column: number): TextCells {
    this.cellsByColumn[column] ??= TextCells.ofNulls(this.capacity);
    return this.cellsByColumn[column];
  }

  clear(rows: number): void {
    for (const cells of this.cellsByColumn) cells?.starts.fill(-1, 0, rows);
  }

  /** The server's pairs are read first but stored second, so that columns follow the line's order. */
  read(row: number, fields: Fields): void {
    const { logged } = this;
    const { method, resource, extension } = Field;
    logged.count = 0;
    if (fields.start(extension) >= 0)
      this.readPairs(row, fields.start(extension), fields.end(extension), 'server');
    if (fields.start(method) >= 0) {
      const start = fields.start(resource);
      const end = fields.end(resource);
      const mark = findEither(this.text.block, start, end, QUESTION_MARK, QUESTION_MARK);
      this.readPairs(row, mark + 1, end, 'visitor');
    }
    for (let index = 0; index < logged.count; index++)
      this.store(row, logged.names[index], logged.starts[index], logged.ends[index], 'server');
    if (this.outranked.size > 0) this.storeOutranked(row);
    if (this.others.size > 0) this.storeOthers(row);
  }

  private readPairs(row: number, start: number, end: number, side: Side): void {
    for (let at = start; at < end; ) {
      const { block } = this.text;
      const nameEnd = findEither(block, at, end, EQUALS, AMPERSAND);
      const pairEnd = findEither(block, nameEnd, end, AMPERSAND, AMPERSAND);
      const name = nameEnd > at ? this.names.at(at, nameEnd) : undefined;
      if (name !== undefined && !name.isIgnored) {
        const value = Math.min(nameEnd + 1, pairEnd);
        if (side === 'server') this.holdLogged(name, value, pairEnd);
        else if (!this.logged.outranks(name)) this.store(row, name, value, pairEnd, side);
        else if (!this.outranked.has(name.text))
          this.outranked.set(name.text, [name, value, pairEnd]);
      }
      at = pairEnd + 1;
    }
  }

  private holdLogged(name: ParameterName, start: number, end: number): void {
    // A name that needs a suffix cannot wait: the query could take `status_0` meanwhile.
    if (name.column === undefined && this.schema.isTaken(name.text))
      this.schema.columnFor(name.text, 'server');
    this.logged.add(name, start, end);
  }

  private storeOutranked(row: number): void {
    for (const [name, start, end] of this.outranked.values()) {
      let { substitute } = name;
      while (!this.store(row, substitute, start, end, 'visitor'))
        substitute = substitute.substitute;
    }
    this.outranked.clear();
  }

  private storeOthers(row: number): void {
    const { others, text } = this;
    const pairs = [...others].map((pair) => pair.map((part) => JSON.stringify(part)).join(':'));
    const cells = this.cellsOf(this.schema.otherColumn);
    cells.starts[row] = text.length;
    text.addText(`{${pairs.join(',')}}`);
    cells.ends[row] = text.length;
    others.clear();
  }

  /** The first value of a repeated name counts. False if this is a later one. */
  private store(row: number, name: ParameterName, start: number, end: number, side: Side): boolean {
    name.column ??= this.schema.columnFor(name.text, side);
    if (name.column === undefined) {
      if (this.others.has(name.text)) return false;
      this.others.set(name.text, this.decodedString(start, end));
      return true;
    }
    if (name.column < 0) return true;
    const { starts, ends } = this.cellsOf(name.column);
    if (starts[row] >= 0) return false;
    const { text } = this;
    if (needsDecoding(text.block.bytes, start, end)) {
      starts[row] = text.length;
      appendDecoded(text, start, end, this.decoding);
      ends[row] = text.length;
    } else {
      starts[row] = start;
      ends[row] = end;
    }
    return true;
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
