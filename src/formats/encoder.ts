import type { Rows } from '../table/rows.js';

/** Turns rows into the bytes of one file. */
export interface Encoder {
  add(rows: Rows, from: number, to: number): void;
  /** Adds whatever ends the file. */
  finish(): void;
  /** The bytes made since the last call. They stay intact until the call after next. */
  take(): Uint8Array[];
}
