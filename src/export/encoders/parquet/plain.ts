import { copyBytes } from '../../../bytes/block.js';
import { ByteWriter } from '../../../bytes/byte-writer.js';
import type { Dictionary } from '../columnar/dictionary.js';
import type { NumberColumn } from '../columnar/number-column.js';

// Parquet's PLAIN encoding: little-endian numbers, bits for booleans, and text after its length.

export function writeEntry(out: ByteWriter, { text, bounds }: Dictionary, id: number): void {
  const length = bounds[id + 1] - bounds[id];
  const block = out.reserve(4 + length);
  block.words.setInt32(out.length, length, true);
  out.length = copyBytes(text.block, bounds[id], bounds[id + 1], block, out.length + 4);
}

export function writeDictionary(out: ByteWriter, dictionary: Dictionary): void {
  for (let id = 0; id < dictionary.size; id++) writeEntry(out, dictionary, id);
}

export function writeNumbers(
  out: ByteWriter,
  { type, values, wide }: Pick<NumberColumn, 'type' | 'values' | 'wide'>,
  from: number,
  to: number,
): void {
  const { bytes, words } = out.reserve(8 * (to - from));
  let at = out.length;
  if (type === 'boolean') {
    bytes.fill(0, at, at + Math.ceil((to - from) / 8));
    for (let i = 0; i < to - from; i++) bytes[at + (i >> 3)] |= values[from + i] << (i & 7);
    at += Math.ceil((to - from) / 8);
  } else if (type === 'int32') {
    for (let i = from; i < to; i++, at += 4) words.setInt32(at, values[i], true);
  } else if (type === 'float') {
    for (let i = from; i < to; i++, at += 4) words.setFloat32(at, values[i], true);
  } else if (type === 'double') {
    for (let i = from; i < to; i++, at += 8) words.setFloat64(at, values[i], true);
  } else {
    for (let i = from; i < to; i++, at += 8) {
      words.setInt32(at, values[i], true);
      words.setInt32(at + 4, Math.floor(values[i] / 2 ** 32), true);
      if (wide.size > 0) words.setBigInt64(at, wide.get(i) ?? BigInt(values[i]), true);
    }
  }
  out.length = at;
}

/** One number, as statistics hold it. */
export function plainNumber(type: NumberColumn['type'], value: number | bigint): Uint8Array {
  const out = new ByteWriter(8);
  const wide = new Map(typeof value === 'bigint' ? [[0, value]] : []);
  writeNumbers(out, { type, values: Float64Array.of(Number(value)), wide }, 0, 1);
  return new Uint8Array(out.view());
}
