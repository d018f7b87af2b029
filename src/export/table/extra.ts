import {
  type Block,
  CLOSE_BRACE,
  COMMA,
  copyBytes,
  DASH,
  DOT,
  OPEN_BRACE,
  skipDigits,
  ZERO,
} from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';
import { Literal } from '../../bytes/literal.js';
import { JSON_BARE } from '../../log-format/escapes.js';
import type { Values } from '../../log-format/line.js';
import { JSON_EXPANSION, writeJsonString } from './json-text.js';

/** Visitors choose the names of headers, so the keys are forgotten from time to time. */
const MAX_KEYS = 10_000;
const BOOLEANS = [new Literal('true'), new Literal('false')];

interface Key {
  readonly label: Literal;
  /** The last record that had it, and how often. */
  record: number;
  count: number;
}

/** Writes the values that have no column of their own as one JSON object. */
export class ExtraWriter {
  private readonly keys = new Map<string, Key>();
  private record = 0;

  constructor(private readonly text: ByteWriter) {}

  /** Adds the object to the text, unless it would be empty. */
  write({ count, variables, starts, ends, escapes, isUsed }: Values): void {
    const { text } = this;
    const start = text.length;
    if (this.keys.size > MAX_KEYS) this.keys.clear();
    this.record++;
    for (let index = 0; index < count; index++) {
      if (isUsed[index]) continue;
      const { label } = this.keyFor(variables[index].name);
      const from = starts[index];
      const to = ends[index];
      const block = text.reserve(label.length + JSON_EXPANSION * (to - from) + 16);
      block.bytes[text.length] = text.length === start ? OPEN_BRACE : COMMA;
      const at = label.write(block, text.length + 1);
      const isBare = escapes[index] === JSON_BARE && isNumberOrBoolean(block, from, to);
      text.length = (isBare ? copyBytes : writeJsonString)(block, from, to, block, at);
    }
    if (text.length > start) text.addByte(CLOSE_BRACE);
  }

  /** A name that the record has had already gets `_2`, `_3` and so on. */
  private keyFor(name: string): Key {
    let key = this.keys.get(name);
    if (!key) {
      key = { label: new Literal(`${JSON.stringify(name)}:`), record: 0, count: 0 };
      this.keys.set(name, key);
    }
    if (key.record === this.record) return this.keyFor(`${name}_${++key.count}`);
    key.record = this.record;
    key.count = 1;
    return key;
  }
}

/** Servers that fill a template write other things without quotes too, such as `000`. */
function isNumberOrBoolean(block: Block, start: number, end: number): boolean {
  const { bytes } = block;
  const first = start + Number(bytes[start] === DASH);
  const point = skipDigits(bytes, first);
  if (point === first)
    return BOOLEANS.some((word) => word.length === end - start && word.isAt(block, start, end));
  if (bytes[first] === ZERO && point > first + 1) return false;
  return (
    point === end ||
    (bytes[point] === DOT && point + 1 < end && skipDigits(bytes, point + 1) === end)
  );
}
