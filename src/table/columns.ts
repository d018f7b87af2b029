import { Field } from '../clf/fields.js';
import { MergeError } from '../errors.js';

const VALUE_TYPES = ['string', 'boolean', 'int32', 'int64', 'float', 'double'] as const;
export type ColumnType = (typeof VALUE_TYPES)[number] | 'timestamp';

/** Where a column's values come from. */
export type Origin =
  | { readonly kind: 'field'; readonly field: number }
  | { readonly kind: 'parameter'; readonly name: string }
  | { readonly kind: 'other parameters' }
  | { readonly kind: 'time' | 'epoch' | 'partition' | 'offset' | 'line' | 'source' | 'topic' };

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  readonly origin: Origin;
  /** For stores that tell these apart. */
  readonly flavour?: 'unsigned' | 'bytes';
  /** Added because some line had it. NDJSON leaves it out of the other lines. */
  readonly isDiscovered?: boolean;
}

export type Layout = 'apache' | 'nginx';

function field(
  name: string,
  index: number,
  type: ColumnType = 'string',
  flavour?: Column['flavour'],
): Column {
  return { name, type, origin: { kind: 'field', field: index }, flavour };
}

/** What identifies a record: which log, and where in it. */
export const KEY_COLUMNS: readonly Column[] = [
  { name: 'partition', type: 'int32', origin: { kind: 'partition' }, flavour: 'unsigned' },
  { name: 'offset', type: 'int64', origin: { kind: 'offset' }, flavour: 'unsigned' },
  { name: 'line', type: 'int64', origin: { kind: 'line' }, flavour: 'unsigned' },
];

const LAYOUTS: Record<Layout, readonly Column[]> = {
  apache: [
    field('ip', Field.client),
    field('remote_logname', Field.ident),
    field('remote_user', Field.user),
    { name: 'timestamp', type: 'timestamp', origin: { kind: 'time' } },
    field('http_method', Field.method),
    field('resource', Field.resource),
    field('protocol', Field.protocol),
    field('status', Field.status, 'int32'),
    field('size', Field.size, 'int64'),
    field('referrer', Field.referrer),
    field('user_agent', Field.agent),
  ],
  nginx: [
    ...KEY_COLUMNS,
    field('remote_addr', Field.client, 'string', 'bytes'),
    field('remote_user', Field.user, 'string', 'bytes'),
    { name: 'time_local', type: 'timestamp', origin: { kind: 'time' } },
    field('request_method', Field.method, 'string', 'bytes'),
    field('request_path', Field.resource, 'string', 'bytes'),
    field('request_protocol', Field.protocol, 'string', 'bytes'),
    field('status', Field.status, 'int32', 'unsigned'),
    field('body_bytes_sent', Field.size, 'int64', 'unsigned'),
    field('http_referer', Field.referrer, 'string', 'bytes'),
    field('http_user_agent', Field.agent),
  ],
};

/** In no layout, but there to be asked for. */
const EXTRAS: readonly Column[] = [
  field('vhost', Field.vhost),
  { name: '__time__', type: 'int64', origin: { kind: 'epoch' } },
  { name: '__source__', type: 'string', origin: { kind: 'source' } },
  { name: '__topic__', type: 'string', origin: { kind: 'topic' } },
];

/** The layout's columns, or just those of the `NAME[:TYPE]` choices. */
export function chooseColumns(layout: Layout, choices: readonly string[]): readonly Column[] {
  if (choices.length === 0) return LAYOUTS[layout];
  return choices.map((choice) => chooseColumn([...LAYOUTS[layout], ...EXTRAS], choice));
}

function chooseColumn(known: readonly Column[], choice: string): Column {
  const [name, typeName] = choice.split(/:([^:]*)$/);
  if (name === '') throw new MergeError('usage', `column '${choice}' has no name`);
  const column = known.find((candidate) => candidate.name === name) ?? {
    name,
    type: 'string',
    origin: { kind: 'parameter', name },
  };
  if (typeName === undefined) return column;
  const type = VALUE_TYPES.find((candidate) => candidate === typeName.toLowerCase());
  if (!type)
    throw new MergeError(
      'usage',
      `'${typeName}' is not one of the types ${VALUE_TYPES.join(', ')}`,
    );
  return type === column.type ? column : { name, type, origin: column.origin };
}
