import type { CellBatch } from '../table/rows.js';

/** Turns rows into the bytes of one file. */
export interface Encoder {
  add(batch: CellBatch, from: number, to: number): void;
  /** Adds whatever ends the file. */
  finish(): void;
  /** The bytes made since the last call. They stay intact until the call after next. */
  take(): Uint8Array[] | Promise<Uint8Array[]>;
  /** Releases what it holds, finished or not. */
  close?(): void;
}
