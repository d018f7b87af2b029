/** The text fields of a record. */
export const Field = {
  vhost: 0,
  client: 1,
  ident: 2,
  user: 3,
  method: 4,
  resource: 5,
  protocol: 6,
  status: 7,
  size: 8,
  referrer: 9,
  agent: 10,
  /** A trailing `"k=v&k=v"`. */
  extension: 11,
} as const;

export const FIELD_COUNT = 12;

/** Where the fields of many records lie in their lines, by field. An absent one starts at -1. */
export class Fields {
  /** The record that is being read. */
  row = 0;
  private readonly stride: number;
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;

  constructor(capacity: number) {
    // One cache line more, or all the fields of a row would compete for one set of the cache.
    this.stride = capacity + 16;
    this.starts = new Int32Array(FIELD_COUNT * this.stride);
    this.ends = new Int32Array(FIELD_COUNT * this.stride);
  }

  column(field: number): { starts: Int32Array; ends: Int32Array } {
    const [from, to] = [field * this.stride, (field + 1) * this.stride];
    return { starts: this.starts.subarray(from, to), ends: this.ends.subarray(from, to) };
  }

  start(field: number): number {
    return this.starts[field * this.stride + this.row];
  }

  end(field: number): number {
    return this.ends[field * this.stride + this.row];
  }

  set(field: number, start: number, end: number): void {
    const at = field * this.stride + this.row;
    this.starts[at] = start;
    this.ends[at] = end;
  }

  clearRow(): void {
    for (let field = 0; field < FIELD_COUNT; field++) this.set(field, -1, 0);
  }

  clearAll(): void {
    this.starts.fill(-1);
  }
}
