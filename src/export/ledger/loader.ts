import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { describeError, MergeError, refuseIf } from '../../errors.js';
import type { Tap } from '../../input/input.js';
import type { Observer } from '../../input/report.js';
import { unrotated } from '../../input/rotation.js';
import type { Consumer, MergeJob } from '../../merge/job.js';
import type { Batch } from '../../merge/page.js';
import { SECOND } from '../../units.js';
import { rowSettingsFor } from '../table/rows-from.js';
import type { Schema } from '../table/schema.js';
import { Spool } from '../table/spool.js';
import { discoverIn, type Pending, reserve, store } from './commit.js';
import { Ledger } from './ledger.js';
import { type LineSet, sectionOf } from './line-set.js';
import { Log } from './log.js';
import type { LoadOptions } from './options.js';
import { patienceUntil, withRetries } from './retry.js';
import { selectLines } from './select-lines.js';
import type { Patience, Store, Transaction } from './store.js';

export type LoadSettings = LoadOptions & {
  readonly batchSize: number;
  readonly batchInterval: number;
};

/** Brings each record into a store exactly once, however often its log is loaded. */
export class Loader implements Consumer {
  readonly usesStdout = false;
  private readonly logs: Log[] = [];
  private readonly latestByIdentity = new Map<string, Log>();
  private readonly spool = new Spool();
  private sections = new Map<number, Set<number>>();
  /** By partition: lines that were stored when we looked. Only a shortcut; commits look again. */
  private readonly known = new Map<number, LineSet>();
  private agreedParameters = 0;
  private preparedColumns = 0;
  private stored = { rows: 0, latest: 0 };
  private observer: Observer | undefined;
  private readonly patiently: Patience;

  constructor(
    private readonly target: Store,
    private schema: Schema,
    private readonly settings: LoadSettings,
  ) {
    // Checked now, or a visitor's parameter would one day be the column too many.
    const widest =
      schema.columns.length + (schema.maxParams === undefined ? 0 : schema.maxParams + 1);
    const allowed = target.limits?.columns ?? Infinity;
    refuseIf(widest > allowed, `the table could need ${widest} columns, and can have ${allowed}`);
    this.patiently = patienceUntil(settings.signal, () =>
      this.observer?.onNotice?.({ kind: 'throttled', name: target.name }),
    );
  }

  readonly tap: Tap = (input, id, bytes) => {
    const source =
      this.settings.source ??
      `${hostname()}:${input.mayGrow ? unrotated(resolve(input.name)) : '-'}`;
    const lookUp = (identity: string) => {
      // A log of this run that starts alike is not in the ledger yet, but will be compared.
      const rival = this.latestByIdentity.get(identity);
      if (rival) this.logs[id].fingerprint.expect(rival.fingerprint.checkpoints);
      this.latestByIdentity.set(identity, this.logs[id]);
      return this.transact((ledger) => ledger.logsStarting(identity));
    };
    this.logs[id] = new Log(input, bytes, source, lookUp);
    return this.logs[id];
  };

  async consume(batches: AsyncIterable<Batch>, job: MergeJob, observer: Observer): Promise<void> {
    const { batchInterval } = this.settings;
    const batchSize = Math.min(this.settings.batchSize, this.target.maxBatchSize ?? Infinity);
    this.observer = observer;
    try {
      await this.prepare();
      await this.transact((ledger) => ledger.checkVersion());
      let dueAt = Infinity;
      for await (const batch of batches) {
        for (const slice of await this.withoutKnownLines(batch)) {
          if (this.spool.bytes === 0) dueAt = performance.now() + batchInterval * SECOND;
          this.spool.add([slice]);
          noteSections([slice], this.sections);
          if (this.spool.bytes >= batchSize) await this.commit(job, observer);
        }
        if (performance.now() >= dueAt) await this.commit(job, observer);
      }
      await this.commit(job, observer);
      for (const log of this.logs) {
        const doubt = log?.doubt();
        if (doubt) observer.onNotice?.(doubt);
      }
      this.schema.unfilled.report(observer);
    } finally {
      this.discard();
    }
  }

  discard(): void {
    this.spool.clear();
    this.target.close();
  }

  private async withoutKnownLines(batch: Batch): Promise<Batch> {
    const { known } = this;
    const unknown = new Map<number, Set<number>>();
    const partitions: number[] = [];
    for (const [input, sections] of noteSections(batch, new Map())) {
      this.logs[input].recognise();
      const partition = this.logs[input].stored?.partition;
      if (partition === undefined) continue;
      partitions[input] = partition;
      for (const section of sections) {
        if (!known.get(partition)?.knows(section)) addTo(unknown, partition, section);
      }
    }
    if (unknown.size > 0) await this.transact((ledger) => ledger.readLines(unknown, known));
    const sets = partitions.map((partition) => known.get(partition));
    return selectLines(batch, (input, line) => !sets[input]?.has(line));
  }

  private async commit(job: MergeJob, observer: Observer): Promise<void> {
    const { spool, sections, logs, target } = this;
    if (spool.bytes === 0) return;
    const settings = {
      ...rowSettingsFor(job, this.settings, observer),
      spellsNul: target.refusesNul,
      logNameOf: (input: number) => `${logs[input].identity}:${logs[input].stored?.partition}`,
      logNumberOf: (input: number) => logs[input].stored?.partition ?? -1,
    };
    const pending: Pending = {
      spool,
      sections,
      logs,
      settings,
      onNotice: observer.onNotice,
      told: 0,
    };
    await this.reserveFor(pending);

    const outcome = await this.transact((ledger, transaction) =>
      store(pending, this.schema, target, ledger, transaction),
    );
    if (outcome.rows > 0)
      this.stored = { rows: this.stored.rows + outcome.rows, latest: outcome.latest };
    for (const [input, conflict] of outcome.conflicts) job.statistics[input].failure = conflict;
    spool.clear();
    this.sections = new Map();
  }

  private async reserveFor(pending: Pending): Promise<void> {
    const hasNewColumns =
      discoverIn(pending, this.schema).discovered.length > this.agreedParameters;
    const hasNewLogs = [...pending.sections.keys()].some((input) => !this.logs[input].stored);
    if (!hasNewColumns && !hasNewLogs) return;
    const { found, schema } = await this.transact((ledger) =>
      reserve(pending, this.schema, ledger),
    );
    for (const [log, stored] of found) log.stored = stored;
    this.schema = schema;
    this.agreedParameters = schema.discovered.length;
    await this.prepare();
  }

  private async prepare(): Promise<void> {
    const { columns } = this.schema;
    if (columns.length > this.preparedColumns)
      await this.persist(() => this.target.prepare(columns, this.patiently));
    this.preparedColumns = columns.length;
  }

  private transact<T>(work: (ledger: Ledger, transaction: Transaction) => Promise<T>): Promise<T> {
    return this.persist(() =>
      this.target.transact(async (transaction) => {
        const ledger = new Ledger(transaction);
        const result = await work(ledger, transaction);
        await ledger.save();
        return result;
      }, this.patiently),
    );
  }

  private async persist<T>(attempt: () => Promise<T>): Promise<T> {
    const { signal } = this.settings;
    try {
      return await withRetries(this.target, attempt, signal);
    } catch (cause) {
      signal?.throwIfAborted();
      const { rows, latest } = this.stored;
      const progress =
        rows > 0
          ? `${rows} rows, up to ${new Date(latest).toISOString()}, were stored; running it again adds the rest`
          : 'no row was stored';
      throw new MergeError(
        'output',
        `cannot load ${this.target.name}: ${this.target.explain?.(cause) ?? describeError(cause)}\n${progress}`,
        { cause },
      );
    }
  }
}

/** Adds, by input, the sections of a line set that the batch's lines fall in. */
function noteSections(batch: Batch, sections: Map<number, Set<number>>): Map<number, Set<number>> {
  for (const { page, from, to } of batch) {
    for (let run = from; run < to; run++) {
      const first = sectionOf(page.lineNumbers[run]);
      const last = sectionOf(page.lineNumbers[run] + page.linesIn(run) - 1);
      addTo(sections, page.inputs[run], first);
      if (last > first) addTo(sections, page.inputs[run], last);
    }
  }
  return sections;
}

function addTo(sets: Map<number, Set<number>>, key: number, member: number): void {
  if (!sets.get(key)?.add(member)) sets.set(key, new Set([member]));
}
