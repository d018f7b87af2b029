import type { Limits, Store, Transaction } from '../load/store.js';
import type { Column } from '../table/columns.js';
import type { Naming } from '../table/schema.js';
import type { Dialect } from './dialect.js';

/** A table, and the way to reach it. */
export interface Database {
  readonly url: URL;
  readonly table: string;
  readonly dialect: Dialect;
}

/** What the stores of all databases take from their dialect. */
export abstract class DatabaseStore implements Store {
  readonly name: string;
  readonly naming: Naming;
  readonly limits: Limits | undefined;
  readonly refusesNul: boolean;

  constructor(protected readonly database: Database) {
    const { url, table, dialect } = database;
    this.name = `${table} at ${url.protocol}//${url.host}`;
    this.naming = dialect.naming;
    this.limits = dialect.limits;
    this.refusesNul = dialect.refusesNul;
  }

  abstract prepare(columns: readonly Column[]): Promise<void>;
  abstract transact<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  abstract isTransient(error: unknown): boolean;
  abstract close(): void;
}

/** Under the 1,000 rows at which YDB cuts a result short. */
const GROUP_SIZE = 500;

export function* inGroups<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += GROUP_SIZE) yield items.slice(at, at + GROUP_SIZE);
}
