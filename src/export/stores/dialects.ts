import { refuseIf } from '../../errors.js';
import { MiB } from '../../units.js';
import type { Column, ColumnType } from '../table/columns.js';
import { postgresFit } from './postgres/pg-types.js';
import { type Dialect, databaseNaming } from './sql/dialect.js';

const SYSTEM_COLUMNS = ['oid', 'tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid'];
const MAX_VARCHAR = 65_535;
const MAX_COLUMNS = 1600;
/** A page of 8 kB, less its own header and that of the widest row. */
const PAGE_ROOM = 7900;
const FOUR_DIGIT_YEARS = [Date.parse('0001-01-01'), Date.UTC(10_000, 0)] as const;

export function postgresDialect(wallClock: boolean, text = 'text'): Dialect {
  // In the spelling of information_schema, so that existing tables compare.
  const types: Record<ColumnType, string> = {
    string: text,
    boolean: 'boolean',
    int32: 'integer',
    int64: 'bigint',
    float: 'real',
    double: 'double precision',
    timestamp: `timestamp ${wallClock ? 'without' : 'with'} time zone`,
  };
  return {
    naming: databaseNaming(SYSTEM_COLUMNS),
    // A row must fit a page of 8 kB, in which even a value stored elsewhere takes up to 24 bytes.
    maxParams: 300,
    limits: {
      valueBytes: Infinity,
      rowBytes: Infinity,
      times: FOUR_DIGIT_YEARS,
      columns: MAX_COLUMNS,
      pageBytes: PAGE_ROOM,
    },
    refusesNul: true,
    ledgerTypes: ['character varying(128)', text],
    // Rows arrive nearly in order of time, so this index is tiny and costs almost nothing to fill.
    timeIndex: 'brin',
    quote: (name) => `"${name.replaceAll('"', '""')}"`,
    typeOf: ({ type }) => types[type],
    fitOf: (ours, theirs) => postgresFit(ours, theirs, (value) => [...value].length),
  };
}

export function redshiftDialect(wallClock: boolean): Dialect {
  return {
    ...postgresDialect(wallClock, `character varying(${MAX_VARCHAR})`),
    naming: databaseNaming([...SYSTEM_COLUMNS, 'insertxid', 'deletexid']),
    maxParams: 1000,
    limits: {
      valueBytes: MAX_VARCHAR,
      rowBytes: 3_900_000,
      times: FOUR_DIGIT_YEARS,
      columns: MAX_COLUMNS,
    },
    addsColumnsSingly: true,
    timeIndex: undefined,
    fitOf: (ours, theirs) => postgresFit(ours, theirs, (value) => Buffer.byteLength(value)),
  };
}

const YDB_TYPES: Record<ColumnType, string> = {
  string: 'Utf8',
  boolean: 'Bool',
  int32: 'Int32',
  int64: 'Int64',
  float: 'Float',
  double: 'Double',
  timestamp: 'Timestamp',
};

export function ydbDialect(ttl: string | undefined): Dialect {
  const isDuration = /^P(?:\d+W|(?=.)(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)$/.test(
    ttl ?? 'P1D',
  );
  refuseIf(!isDuration, `'${ttl}' is not an ISO 8601 duration such as PT24H or P30D`);
  const quote = (name: string) => `\`${name}\``;
  return {
    naming: databaseNaming([]),
    maxParams: 180,
    limits: { valueBytes: 4 * MiB, rowBytes: 7 * MiB, times: [0, Date.UTC(2106, 0)], columns: 200 },
    refusesNul: false,
    ledgerTypes: ['Utf8', 'Utf8'],
    quote,
    typeOf({ type, flavour }: Column) {
      if (flavour === 'bytes') return 'String';
      return flavour === 'unsigned' ? YDB_TYPES[type].replace('Int', 'Uint') : YDB_TYPES[type];
    },
    tableOptions(columns) {
      if (ttl === undefined) return '';
      const time = columns.find(({ type }) => type === 'timestamp');
      refuseIf(!time, '--ttl needs the timestamp among the columns');
      return ` WITH (TTL = Interval("${ttl}") ON ${quote(time?.name ?? '')})`;
    },
  };
}
