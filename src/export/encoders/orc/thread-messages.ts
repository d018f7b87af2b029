import { blockOver } from '../../../bytes/block.js';
import type { Column } from '../../table/columns.js';
import { type CellBatch, NumberCells, TextCells } from '../../table/rows.js';
import type { Compression } from './compression.js';

export interface ThreadSettings {
  readonly columns: readonly Column[];
  readonly compression: Compression;
}

/** Cells as plain data in shared memory, which a message refers to without copying it. */
export interface PackedCells {
  readonly count: number;
  readonly memory: SharedArrayBuffer;
  readonly cells: (TextCells | NumberCells)[];
}

/** Copies the batch, into `spare` if that is large enough. */
export function pack(
  { block, cells }: CellBatch,
  from: number,
  to: number,
  spare?: SharedArrayBuffer,
): PackedCells {
  const count = to - from;
  let at = 8 * Math.ceil(block.memory.byteLength / 8);
  const size = at + 8 * count * cells.length;
  const memory =
    spare && spare.byteLength >= size ? spare : new SharedArrayBuffer(Math.ceil(1.1 * size));
  new Uint8Array(memory).set(block.bytes);
  const place = <T extends Int32Array | Float64Array>(copy: T, values: T): T => {
    copy.set(values.subarray(from, to));
    at += copy.byteLength;
    return copy;
  };
  const integers = (values: Int32Array) => place(new Int32Array(memory, at, count), values);
  return {
    count,
    memory,
    cells: cells.map((of) => {
      if (of instanceof TextCells) return { starts: integers(of.starts), ends: integers(of.ends) };
      const wide = new Map([...of.wide].map(([row, value]) => [row - from, value]));
      return { values: place(new Float64Array(memory, at, count), of.values), wide };
    }),
  };
}

export function unpack({ memory, cells }: PackedCells): CellBatch {
  return {
    block: blockOver(memory),
    cells: cells.map((of) =>
      'starts' in of ? new TextCells(of.starts, of.ends) : new NumberCells(of.values, of.wide),
    ),
  };
}
