import { MergeError } from '../../errors.js';
import type { Discovery } from '../table/schema.js';
import type { Checkpoints } from './fingerprint.js';
import { LineSet } from './line-set.js';
import type { Transaction } from './store.js';

const VERSION = 1;

/** A log that has a partition number. */
export interface StoredLog {
  readonly partition: number;
  readonly source: string;
  readonly checkpoints: Checkpoints;
}

/** By partition: sections of its line set. */
export type Sections = ReadonlyMap<number, ReadonlySet<number>>;

/** The ledger's entries during one transaction. docs/databases.md describes them. */
export class Ledger {
  private readonly changes = new Map<string, string>();

  constructor(private readonly transaction: Transaction) {}

  async checkVersion(): Promise<void> {
    const version = await this.get<number>('version');
    if (version === undefined) this.set('version', VERSION);
    else if (version !== VERSION)
      throw new MergeError('output', `the ledger has format ${version}; upgrade clfexport`);
  }

  /** The logs with this source and first line. Nearly always there is one at most. */
  async logsStarting(identity: string): Promise<StoredLog[]> {
    return this.logs((await this.get<number[]>(`start:${identity}`)) ?? []);
  }

  logs(partitions: readonly number[]): Promise<StoredLog[]> {
    return this.getAll(partitions.map((partition) => `log:${partition}`));
  }

  async addLog(identity: string, source: string, checkpoints: Checkpoints): Promise<StoredLog> {
    const partition = (await this.get<number>('logs')) ?? 0;
    const alike = (await this.get<number[]>(`start:${identity}`)) ?? [];
    const log = { partition, source, checkpoints };
    this.set('logs', partition + 1);
    this.set(`start:${identity}`, [...alike, partition]);
    this.updateLog(log);
    return log;
  }

  updateLog(log: StoredLog): void {
    this.set(`log:${log.partition}`, log);
  }

  /** Reads the sections into each partition's set of stored lines. */
  async readLines(
    sections: Sections,
    sets = new Map<number, LineSet>(),
  ): Promise<Map<number, LineSet>> {
    const wanted = pairsOf(sections);
    const encoded = await this.getAll<string | undefined>(wanted.map(({ name }) => name));
    for (const [index, { partition, section }] of wanted.entries()) {
      const set = sets.get(partition) ?? new LineSet();
      set.load(section, encoded[index]);
      sets.set(partition, set);
    }
    return sets;
  }

  writeLines(sections: Sections, sets: ReadonlyMap<number, LineSet>): void {
    for (const { name, partition, section } of pairsOf(sections))
      this.set(name, sets.get(partition)?.encode(section));
  }

  /** The parameters that have been given columns, in order. See `Schema.discovered`. */
  async parameters(): Promise<Discovery[]> {
    const length = (await this.get<number>('parameters')) ?? 0;
    const logged = (await this.get<number[]>('logged')) ?? [];
    const names = await this.getAll<string | null>(
      Array.from({ length }, (_, index) => `parameter:${index}`),
    );
    return names.map((name, index) => ({
      name,
      side: logged.includes(index) ? 'server' : 'visitor',
    }));
  }

  addParameters(all: readonly Discovery[], known: number): void {
    if (all.length === known) return;
    for (let index = known; index < all.length; index++)
      this.set(`parameter:${index}`, all[index].name);
    this.set('parameters', all.length);
    // An entry of its own, which version 0.1.0 can ignore: sides have no bearing on names.
    const logged = all.flatMap(({ side }, index) => (side === 'server' ? index : []));
    if (logged.length > 0) this.set('logged', logged);
  }

  async save(): Promise<void> {
    if (this.changes.size > 0) await this.transaction.write(this.changes);
  }

  private set(name: string, value: unknown): void {
    this.changes.set(name, JSON.stringify(value));
  }

  private async get<T>(name: string): Promise<T | undefined> {
    return (await this.getAll<T | undefined>([name]))[0];
  }

  private async getAll<T>(names: readonly string[]): Promise<T[]> {
    const stored = await this.transaction.read(names.filter((name) => !this.changes.has(name)));
    return names.map((name) => {
      const text = this.changes.get(name) ?? stored.get(name);
      return text === undefined ? undefined : JSON.parse(text);
    });
  }
}

function pairsOf(sections: Sections) {
  return [...sections].flatMap(([partition, numbers]) =>
    [...numbers].map((section) => ({ name: `lines:${partition}:${section}`, partition, section })),
  );
}
