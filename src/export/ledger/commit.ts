import { isDeepStrictEqual } from 'node:util';
import type { InputStatistics, Notice } from '../../input/report.js';
import { RowBuilder, type RowSettings } from '../table/row-builder.js';
import type { Rows } from '../table/rows.js';
import type { Schema } from '../table/schema.js';
import type { Spool } from '../table/spool.js';
import { linesIn } from './fingerprint.js';
import { fitRows } from './fit.js';
import type { Ledger, StoredLog } from './ledger.js';
import type { LineSet } from './line-set.js';
import type { Log } from './log.js';
import { selectLines } from './select-lines.js';
import type { Store, Transaction } from './store.js';

/** Lines that wait to be stored. */
export interface Pending {
  readonly spool: Spool;
  /** By input: the sections of its line set that the lines fall in. */
  readonly sections: ReadonlyMap<number, ReadonlySet<number>>;
  readonly logs: readonly Log[];
  readonly settings: RowSettings;
  readonly onNotice?: (notice: Notice) => void;
  /** Rejections and notices that earlier attempts have told of. */
  told: number;
}

/** What a transaction has done. It counts only once it has been committed. */
export interface Outcome {
  rows: number;
  latest: number;
  readonly conflicts: Map<number, InputStatistics['failure']>;
}

/** Grows the schema by the parameters in the pending lines. */
export function discoverIn({ spool, settings }: Pending, schema: Schema): Schema {
  if (schema.maxParams === undefined) return schema;
  const builder = new RowBuilder(schema, { ...settings, onReject() {} });
  for (const batch of spool.batches()) builder.discover(batch);
  return schema;
}

/**
 * The first of two steps: agrees with other loaders on partition numbers and columns. It has a
 * transaction of its own, so that a row that is stored again is stored in the same place.
 */
export async function reserve(pending: Pending, schema: Schema, ledger: Ledger) {
  const found = new Map<Log, StoredLog>();
  for (const input of [...pending.sections.keys()].sort((a, b) => a - b)) {
    const log = pending.logs[input];
    if (log.stored) continue;
    const stored = log.findAmong(await ledger.logsStarting(log.identity));
    found.set(
      log,
      stored ?? (await ledger.addLog(log.identity, log.source, log.fingerprint.checkpoints)),
    );
  }
  if (schema.maxParams === undefined) return { found, schema };

  const known = await ledger.parameters();
  const isAhead = isDeepStrictEqual(known, schema.discovered.slice(0, known.length));
  const agreed = isAhead ? schema : discoverIn(pending, schema.withDiscovered(known));
  ledger.addParameters(agreed.discovered, known.length);
  return { found, schema: agreed };
}

/** The second step: stores the lines that the ledger does not have yet, and enters them in it. */
export async function store(
  pending: Pending,
  schema: Schema,
  target: Store,
  ledger: Ledger,
  transaction: Transaction,
): Promise<Outcome> {
  const outcome: Outcome = {
    rows: 0,
    latest: -Infinity,
    conflicts: new Map(),
  };
  const partitions: number[] = [];
  const sections = new Map<number, Set<number>>();
  for (const [input, touched] of pending.sections) {
    const log = pending.logs[input];
    const [stored] = await ledger.logs([pending.settings.logNumberOf(input)]);
    if (!stored) throw new Error('its ledger was removed during the load');
    const conflict = log.conflictWith(stored);
    if (conflict) {
      outcome.conflicts.set(input, conflict);
      continue;
    }
    const { checkpoints } = log.fingerprint;
    if (linesIn(checkpoints) > linesIn(stored.checkpoints))
      ledger.updateLog({ ...stored, checkpoints });
    partitions[input] = stored.partition;
    sections.set(
      stored.partition,
      new Set([...(sections.get(stored.partition) ?? []), ...touched]),
    );
  }

  const sets = await ledger.readLines(sections);
  const setsByInput = partitions.map((partition) => sets.get(partition));
  await transaction.insert(schema.columns, newRows(pending, schema, target, setsByInput, outcome));
  ledger.writeLines(sections, sets);
  return outcome;
}

function* newRows(
  pending: Pending,
  schema: Schema,
  { limits }: Store,
  sets: readonly (LineSet | undefined)[],
  outcome: Outcome,
): Generator<Rows> {
  const { spool, settings } = pending;
  let remarks = 0;
  const isNews = () => {
    const wasTold = remarks++ < pending.told;
    pending.told = Math.max(pending.told, remarks);
    return !wasTold;
  };
  const builder = new RowBuilder(schema, {
    ...settings,
    onReject: (...rejection) => isNews() && settings.onReject(...rejection),
  });
  for (const batch of spool.batches()) {
    const unseen = selectLines(batch, (input, line) => sets[input]?.add(line) ?? false);
    for (const rows of builder.rowsOf(unseen)) {
      const tell = (row: number, change: string) => {
        const name = settings.nameOf(rows.inputs[row]);
        if (isNews())
          pending.onNotice?.({ kind: 'changed', name, line: rows.lineNumbers[row], change });
      };
      if (limits) fitRows(rows, schema.columns, limits, tell);
      outcome.rows += rows.count;
      outcome.latest = rows.times[rows.count - 1];
      yield rows;
    }
  }
}
