import { refuseIf } from '../../errors.js';
import type { Column } from '../table/columns.js';
import { ANY_NAME, identifierFor, type Naming } from '../table/schema.js';
import { csvSyntax } from './csv.js';
import type { Encoder } from './encoder.js';
import { NDJSON } from './ndjson.js';
import { ENCODINGS, type EncodingName, type FormatOptions } from './options.js';
import { COMPRESSIONS, type Compression, loadCodec } from './orc/compression.js';
import { TextEncoder } from './text-encoder.js';

const ORC_SUFFIXES: Record<Compression, string> = {
  none: '.orc',
  snappy: '.snappy.orc',
  zstd: '.zst.orc',
};
/** Well-known kinds of file that we do not write. */
const FOREIGN_SUFFIXES = [
  ...['tsv', 'tab', 'psv', 'xls', 'xlsx', 'xlsm', 'xlsb', 'ods', 'xml', 'html', 'yaml', 'yml'],
  ...['sql', 'sqlite', 'sqlite3', 'db', 'db3', 'duckdb', 'mdb', 'accdb', 'dbf'],
  ...['parquet', 'pq', 'avro', 'arrow', 'arrows', 'feather', 'h5', 'hdf5', 'msgpack', 'bson'],
  ...['zip', 'tar', 'tgz', '7z', 'zst', 'xz', 'bz2', 'lz4'],
];
const FOREIGN_SUFFIX = new RegExp(`\\.(?:${FOREIGN_SUFFIXES.join('|')})(?=(?:\\.gz)?$)`, 'i');
/** Hive and Spark choke on other characters in names, and do not tell cases apart. */
const ORC_NAMING: Naming = { safe: identifierFor, foldsCase: true, reserved: [] };

/** A kind of output file and its settings: as the options say, or else as the file's name does. */
export class Encoding {
  readonly name: EncodingName;
  private readonly compression: Compression;

  constructor(
    private readonly options: FormatOptions,
    fileName = '',
    fallback: EncodingName = 'ndjson',
  ) {
    const foreign = FOREIGN_SUFFIX.exec(fileName)?.[0];
    refuseIf(
      foreign !== undefined && options.format === undefined,
      `cannot write ${foreign} files; the formats are ${ENCODINGS.join(', ')}, and --format writes one under any name`,
    );
    const suffix = /\.(csv|orc|ndjson|jsonl?)(?:\.gz)?$/i.exec(fileName)?.[1].toLowerCase();
    const implied = suffix && (ENCODINGS.find((name) => name === suffix) ?? 'ndjson');
    this.name = options.format ?? (implied || fallback);
    this.compression =
      options.compression ?? (/\.snappy\.orc$/i.test(fileName) ? 'snappy' : 'zstd');
    refuseIf(
      !ENCODINGS.includes(this.name),
      `'${this.name}' is not a format: ${ENCODINGS.join(', ')}`,
    );
    refuseIf(
      !COMPRESSIONS.includes(this.compression),
      `'${this.compression}' is not one of ${COMPRESSIONS.join(', ')}`,
    );
    refuseIf(
      this.name !== 'orc' && options.compression !== undefined && options.compression !== 'none',
      '--compression is for ORC; a name that ends in .gz compresses text',
    );
  }

  get naming(): Naming {
    return this.name === 'orc' ? ORC_NAMING : ANY_NAME;
  }

  get suffix(): string {
    return this.name === 'orc' ? ORC_SUFFIXES[this.compression] : `.${this.name}`;
  }

  /** Whether a column can first appear in the middle of a file. */
  get canGrow(): boolean {
    return this.name === 'ndjson';
  }

  /** For an export that is one file, which can have a thread to itself. */
  async startOnly(columns: readonly Column[]): Promise<Encoder> {
    if (this.name !== 'orc') return (await this.load())(columns);
    const { ThreadedOrcEncoder } = await import('./orc/threaded-encoder.js');
    return new ThreadedOrcEncoder({ columns, compression: this.compression });
  }

  /** Loads what it needs, and returns the way to start a file. */
  async load(): Promise<(columns: readonly Column[]) => Encoder> {
    if (this.name === 'orc') {
      const { OrcEncoder } = await import('./orc/orc-encoder.js');
      const codec = await loadCodec(this.compression);
      return (columns) => new OrcEncoder(columns, codec);
    }
    const syntax = this.name === 'csv' ? csvSyntax(this.options.verbatim === true) : NDJSON;
    return (columns) => new TextEncoder(columns, syntax, this.options.wallClock === true);
  }
}
