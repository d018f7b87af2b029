import { MergeError } from '../errors.js';
import type { Column, Origin } from './columns.js';

/** How a target wants its columns named. */
export interface Naming {
  /** The nearest name that is safe there, with room for a suffix. */
  readonly safe: (name: string) => string;
  /** Whether names that differ only in case are one name there. */
  readonly foldsCase: boolean;
  readonly reserved: readonly string[];
}

export const ANY_NAME: Naming = { safe: (name) => name, foldsCase: false, reserved: [] };

/** Letters, digits and underscores, within PostgreSQL's 63 bytes. */
export function identifierFor(name: string): string {
  return name.replace(/\W/gu, '_').replace(/^\d/, '_$&').slice(0, 56);
}

const OTHER_PARAMS = 'other_params';
/** A longer name is data, not a name. It goes to `other_params`. */
const MAX_NAME_LENGTH = 512;

/** The columns of a table. With `maxParams` it grows by one for each parameter that turns up. */
export class Schema {
  readonly columns: Column[] = [];
  /** The parameters that added the columns after the fixed ones; null for `other_params`. */
  readonly discovered: (string | null)[] = [];
  private readonly taken = new Set<string>();
  private readonly parameterColumns = new Map<string, number>();
  private otherColumn = -1;

  constructor(
    private readonly fixed: readonly Column[],
    private readonly naming: Naming,
    readonly maxParams: number | undefined,
  ) {
    for (const name of naming.reserved) this.taken.add(name);
    if (maxParams !== undefined) this.taken.add(OTHER_PARAMS);
    // Suffixes follow the order of the options, so a reordering would swap two columns' data.
    const stems = fixed.map(({ name }) => this.fold(naming.safe(name)));
    const twice = stems.find((stem, index) => stems.indexOf(stem) < index);
    if (twice !== undefined) throw new MergeError('usage', `two columns would be named '${twice}'`);
    for (const column of fixed) this.add(column);
  }

  get readsParameters(): boolean {
    return this.maxParams !== undefined || this.parameterColumns.size > 0;
  }

  /** The column that takes a parameter's values, added if need be, or -1 if none does. */
  columnFor(name: string): number {
    const known = this.parameterColumns.get(name);
    if (known !== undefined) return known;
    if (this.maxParams === undefined) return -1;
    const fits = this.parameterColumns.size < this.maxParams && name.length <= MAX_NAME_LENGTH;
    if (!fits && this.otherColumn >= 0) return this.otherColumn;
    this.discover(fits ? name : null);
    return this.columns.length - 1;
  }

  /** The schema with these discoveries instead of its own. The same list gives the same names. */
  withDiscovered(discovered: readonly (string | null)[]): Schema {
    const schema = new Schema(this.fixed, this.naming, this.maxParams);
    for (const name of discovered) schema.discover(name);
    return schema;
  }

  private fold(name: string): string {
    return this.naming.foldsCase ? name.toLowerCase() : name;
  }

  private discover(name: string | null): void {
    this.discovered.push(name);
    if (name === null) {
      this.otherColumn = this.columns.length;
      this.taken.delete(OTHER_PARAMS);
    }
    const origin: Origin =
      name === null ? { kind: 'other parameters' } : { kind: 'parameter', name };
    this.add({ name: name ?? OTHER_PARAMS, type: 'string', origin, isDiscovered: true });
  }

  private add(column: Column): void {
    const stem = this.naming.safe(column.name);
    let name = stem;
    for (let suffix = 0; this.taken.has(this.fold(name)); suffix++) name = `${stem}_${suffix}`;
    this.taken.add(this.fold(name));
    if (column.origin.kind === 'parameter')
      this.parameterColumns.set(column.origin.name, this.columns.length);
    this.columns.push({ ...column, name });
  }
}
