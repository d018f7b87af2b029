import { AMPERSAND, byteClass, EQUALS, QUESTION_MARK } from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';
import { NameCache } from '../../bytes/name-cache.js';
import { findEither } from '../../bytes/search.js';
import { QUERY } from '../../log-format/escapes.js';
import { Field, type Fields } from '../../log-format/fields.js';
import type { Values } from '../../log-format/line.js';
import { LoggedPairs } from './logged-pairs.js';
import { OUTRANKED_PREFIX, ParameterName } from './parameter-names.js';
import { TextCells } from './rows.js';
import type { Schema, Side } from './schema.js';
import type { Utf8Guard } from './utf8.js';

const NEEDS_DECODING = byteClass(/[^ -~]|[%+]/);

/**
 * Sorts the parameters of queries and extensions, and the fields that were asked for by name, into the
 * schema's columns. Where the server and the query have the same name, the server's value gets it, and the visitor's gets a substitute.
 */
export class ParameterReader {
  private readonly cellsByColumn: TextCells[] = [];
  private readonly names: NameCache<ParameterName>;
  private readonly chosen = new Map<string, ParameterName>();
  private readonly logged = new LoggedPairs();
  /** The current row's query parameters whose names the server has. */
  private readonly outranked = new Map<string, [name: ParameterName, start: number, end: number]>();
  /** The current row's parameters that have no column of their own. */
  private readonly others = new Map<string, string>();
  private readonly scratch = TextCells.ofNulls(1);

  constructor(
    private readonly schema: Schema,
    private readonly text: ByteWriter,
    private readonly capacity: number,
    private readonly guard: Utf8Guard,
  ) {
    this.names = new NameCache(
      ({ byteOffset, length }) =>
        new ParameterName(this.decodedString(byteOffset, byteOffset + length), schema),
      ({ column = -1 }) => column >= 0,
    );
    for (const name of schema.chosenNames)
      for (const text of [name, name.replace(new RegExp(`^(?:${OUTRANKED_PREFIX})+`), '')])
        this.chosen.set(text, new ParameterName(text, schema));
  }

  cellsOf(column: number): TextCells {
    this.cellsByColumn[column] ??= TextCells.ofNulls(this.capacity);
    return this.cellsByColumn[column];
  }

  clear(rows: number): void {
    for (const cells of this.cellsByColumn) cells?.starts.fill(-1, 0, rows);
  }

  /** The server's pairs are read first but stored second, so that columns follow the line's order. */
  read(row: number, fields: Fields, values: Values): void {
    const { logged } = this;
    const { starts, ends } = fields;
    logged.count = 0;
    if (this.chosen.size > 0) this.holdChosen(values);
    if (fields.has(Field.extension))
      this.readPairs(row, starts[Field.extension], ends[Field.extension], 'server');
    if (fields.has(Field.method) || (fields.has(Field.resource) && !fields.has(Field.request))) {
      const start = starts[Field.resource];
      const end = ends[Field.resource];
      const mark = findEither(this.text.block, start, end, QUESTION_MARK, QUESTION_MARK);
      this.readPairs(row, mark + 1, end, 'visitor');
    }
    for (let index = 0; index < logged.count; index++)
      this.store(
        row,
        logged.names[index],
        logged.starts[index],
        logged.ends[index],
        'server',
        logged.isEscaped[index],
      );
    if (this.outranked.size > 0) this.storeOutranked(row);
    if (this.others.size > 0) this.storeOthers(row);
  }

  private holdChosen({ count, variables, starts, ends }: Values): void {
    for (let index = 0; index < count; index++) {
      const name = this.chosen.get(variables[index].name);
      if (name) this.logged.add(name, starts[index], ends[index], false);
    }
  }

  private readPairs(row: number, start: number, end: number, side: Side): void {
    for (let at = start; at < end; ) {
      const { block } = this.text;
      const nameEnd = findEither(block, at, end, EQUALS, AMPERSAND);
      const pairEnd = findEither(block, nameEnd, end, AMPERSAND, AMPERSAND);
      const name = nameEnd > at ? this.names.at(block, at, nameEnd) : undefined;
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
    this.logged.add(name, start, end, true);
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
  private store(
    row: number,
    name: ParameterName,
    start: number,
    end: number,
    side: Side,
    isEscaped = true,
  ): boolean {
    name.column ??= this.schema.columnFor(name.text, side);
    if (name.column === undefined) {
      if (this.others.has(name.text)) return false;
      this.others.set(name.text, this.decodedString(start, end));
      return true;
    }
    if (name.column < 0) return true;
    const cells = this.cellsOf(name.column);
    if (cells.starts[row] >= 0) return false;
    cells.starts[row] = start;
    cells.ends[row] = end;
    if (isEscaped) this.decode(cells, row);
    return true;
  }

  private decode({ starts, ends }: TextCells, row: number): void {
    const { text } = this;
    const start = starts[row];
    if (!needsDecoding(text.block.bytes, start, ends[row])) return;
    starts[row] = text.length;
    QUERY.decode(text.block, start, ends[row], text);
    ends[row] = text.length;
    this.guard.mend(starts, ends, row);
  }

  private decodedString(start: number, end: number): string {
    const { text, scratch } = this;
    const { length } = text;
    scratch.starts[0] = start;
    scratch.ends[0] = end;
    this.decode(scratch, 0);
    text.length = length;
    return text.block.bytes.toString('utf8', scratch.starts[0], scratch.ends[0]);
  }
}

function needsDecoding(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (NEEDS_DECODING[bytes[at]] === 1) return true;
  return false;
}
