import { type Block, blockOf } from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';
import { equalBytes, hashBytes } from '../../bytes/compare.js';
import type { Schema } from './schema.js';

const CACHE_SLOTS = 1024;
const MAX_CACHED_LENGTH = 64;
/** In front, since a safe name is cut at its end. */
const OUTRANKED_PREFIX = 'query_';

/** A decoded name, and what has been worked out about it. */
export class ParameterName {
  /** See `Schema.settledColumn`. */
  column: number | undefined;
  /** Whether no column can take its values, even under a substitute. */
  readonly isIgnored: boolean;
  private knownKey: string | undefined;
  private knownSubstitute: ParameterName | undefined;

  constructor(
    readonly text: string,
    private readonly schema: Schema,
  ) {
    this.column = schema.settledColumn(text);
    this.isIgnored = this.column === -1 && !schema.hasParameterEnding(OUTRANKED_PREFIX + text);
  }

  /** See `Schema.keyOf`. */
  get key(): string {
    this.knownKey ??= this.schema.keyOf(this.text);
    return this.knownKey;
  }

  /** For the visitor's value, in a line where this name is taken. */
  get substitute(): ParameterName {
    this.knownSubstitute ??= new ParameterName(OUTRANKED_PREFIX + this.text, this.schema);
    return this.knownSubstitute;
  }
}

interface CachedName {
  /** As it was logged. */
  readonly spelling: Block;
  readonly name: ParameterName;
}

/** Saves making a string of each name. */
export class NameCache {
  private readonly slots = new Array<CachedName | undefined>(CACHE_SLOTS).fill(undefined);

  constructor(
    private readonly schema: Schema,
    private readonly text: ByteWriter,
    private readonly decode: (start: number, end: number) => string,
  ) {}

  at(start: number, end: number): ParameterName {
    const { block } = this.text;
    const slot = hashBytes(block, start, end) & (CACHE_SLOTS - 1);
    const cached = this.slots[slot];
    const length = end - start;
    if (
      cached?.spelling.bytes.length === length &&
      equalBytes(block, start, cached.spelling, 0, length)
    )
      return cached.name;

    const name = new ParameterName(this.decode(start, end), this.schema);
    // An endless supply of new names must not keep replacing the useful ones.
    if (length <= MAX_CACHED_LENGTH && (!cached || (name.column ?? -1) >= 0))
      this.slots[slot] = { spelling: blockOf(block.bytes.toString('latin1', start, end)), name };
    return name;
  }
}
