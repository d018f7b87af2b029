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

/** Where one record's fields lie in its line, still escaped. An absent one starts at -1. */
export class Fields {
  readonly starts = new Int32Array(FIELD_COUNT);
  readonly ends = new Int32Array(FIELD_COUNT);

  set(field: number, start: number, end: number): void {
    this.starts[field] = start;
    this.ends[field] = end;
  }

  clear(): void {
    for (let field = 0; field < FIELD_COUNT; field++) this.starts[field] = -1;
  }
}
