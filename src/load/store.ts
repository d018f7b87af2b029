import type { Column } from '../table/columns.js';
import type { Rows } from '../table/rows.js';
import type { Naming } from '../table/schema.js';

/** What a store can hold. */
export interface Limits {
  readonly valueBytes: number;
  readonly rowBytes: number;
  /** Epoch milliseconds: from the first, up to the second. */
  readonly times: readonly [number, number];
}

/** Where rows are kept for good, beside a ledger of names and texts that says which ones. */
export interface Store {
  /** For messages, so without credentials. */
  readonly name: string;
  readonly naming: Naming;
  readonly limits?: Limits;
  readonly refusesNul?: boolean;

  /** Creates what is missing, and refuses what exists but does not suit the columns. */
  prepare(columns: readonly Column[]): Promise<void>;
  /**
   * Runs `work` as if no other loader ran. Its changes to the ledger take effect together or not
   * at all, and so do its rows, unless storing a row twice is harmless.
   */
  transact<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  /** Whether trying again may help. */
  isTransient(error: unknown): boolean;
  /** Gives up connections and unfinished files. The next call starts afresh. */
  close(): void;
}

export interface Transaction {
  /** Gives the entries that exist. */
  read(names: readonly string[]): Promise<Map<string, string>>;
  write(entries: ReadonlyMap<string, string>): Promise<void>;
  insert(columns: readonly Column[], batches: Iterable<Rows>): Promise<void>;
}
