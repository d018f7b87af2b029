import { type Block, HASH, LF } from '../bytes/block.js';
import { Literal } from '../bytes/literal.js';
import { findByte, indexOf, lineStartAt } from '../bytes/search.js';
import type { Stretch } from '../input/line-buffer.js';
import type { LineReader } from '../log-format/line-reader.js';
import { FIELDS_DIRECTIVE } from '../log-format/readers/w3c.js';
import { isPartial } from '../log-format/wrappers/parts.js';

const FIELDS = new Literal(FIELDS_DIRECTIVE);

/** With the format that has been announced for its lines, if any. */
export type FormattedStretch = Stretch & { readonly format?: number | undefined };

/**
 * The `#Fields` lines among the bytes that a reader holds. Each sets the format of the lines after it, which
 * another thread may get without it. Any input can have them: it may be the output of an earlier merge.
 */
export class Announcements {
  private readonly offsets: number[] = [];
  private readonly formats: number[] = [];

  constructor(
    /** What was announced last among the lines that have been taken. */
    private current?: number,
  ) {}

  /** Looks through the whole lines `[start, end)` of a block that lies at `base` in the input. */
  find(block: Block, start: number, end: number, base: number, reader: LineReader): void {
    const bytes = block.bytes.subarray(0, end);
    for (
      let at = indexOf.call(bytes, HASH, start);
      at >= 0;
      at = indexOf.call(bytes, HASH, at + 1)
    ) {
      if (!FIELDS.isAt(block, at, end)) continue;
      const line = Math.max(start, lineStartAt(bytes, at));
      at = findByte(bytes, LF, at, end);
      for (
        let part = line;
        at + 1 < end && isPartial(block, part, at);
        at = findByte(bytes, LF, part, end)
      )
        part = at + 1;
      const header = reader.directiveIn(block, line, at);
      if (!header?.startsWith(FIELDS_DIRECTIVE)) continue;
      this.offsets.push(base + line);
      this.formats.push(reader.formats.numberOf(header));
    }
  }

  formatAt(offset: number): number | undefined {
    let low = 0;
    let high = this.offsets.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.offsets[middle] <= offset) low = middle + 1;
      else high = middle;
    }
    return low > 0 ? this.formats[low - 1] : this.current;
  }

  /** Splits the next stretches where their format changes. */
  take(stretches: readonly Stretch[]): readonly FormattedStretch[] {
    // Most inputs announce nothing.
    if (this.current === undefined && this.offsets.length === 0) return stretches;
    return stretches.flatMap((stretch) => this.split(stretch));
  }

  private split({ bytes, offset, flaw }: Stretch): FormattedStretch[] {
    const { offsets, formats } = this;
    const parts: FormattedStretch[] = [];
    let from = 0;
    let passed = 0;
    for (; passed < offsets.length && offsets[passed] < offset + bytes.length; passed++) {
      const to = offsets[passed] - offset;
      if (to > from) parts.push(this.part(bytes.subarray(from, to), offset + from, flaw));
      from = Math.max(from, to);
      this.current = formats[passed];
    }
    offsets.splice(0, passed);
    formats.splice(0, passed);
    parts.push(this.part(bytes.subarray(from), offset + from, flaw));
    return parts;
  }

  private part(bytes: Uint8Array, offset: number, flaw: number): FormattedStretch {
    return { bytes, offset, flaw, format: this.current };
  }
}
