import { isUtf8 } from 'node:buffer';
import { BACKSLASH, NUL } from '../../bytes/block.js';
import type { ByteWriter } from '../../bytes/byte-writer.js';

const LETTER_X = 0x78;
const HEX_DIGITS = Buffer.from('0123456789abcdef');

/** Keeps the text of rows valid UTF-8: a byte that is not is spelled `\xhh`. */
export class Utf8Guard {
  constructor(
    private readonly text: ByteWriter,
    /** Whether NUL is spelled out too, for stores that refuse it. */
    private readonly spellsNul: boolean,
  ) {}

  isFit(start: number, end: number): boolean {
    const bytes = this.text.block.bytes.subarray(start, end);
    return isUtf8(bytes) && !(this.spellsNul && bytes.includes(NUL));
  }

  /** If the text from `starts[index]` to `ends[index]` is not fit, points them at a copy that is. */
  mend(starts: Int32Array | number[], ends: Int32Array | number[], index: number): void {
    const { text, spellsNul } = this;
    const { bytes: raw } = text.block;
    const start = starts[index];
    const end = ends[index];
    let plain = start;
    while (plain < end && raw[plain] < 0x80 && raw[plain] !== NUL) plain++;
    if (plain === end || this.isFit(plain, end)) return;

    starts[index] = text.length;
    const { bytes } = text.reserve(4 * (end - start));
    for (let at = start; at < end; ) {
      const length = spellsNul && raw[at] === NUL ? 0 : characterLength(raw, at, end);
      for (let i = 0; i < length; i++) bytes[text.length++] = raw[at++];
      if (length > 0) continue;
      bytes[text.length++] = BACKSLASH;
      bytes[text.length++] = LETTER_X;
      bytes[text.length++] = HEX_DIGITS[raw[at] >> 4];
      bytes[text.length++] = HEX_DIGITS[raw[at++] & 15];
    }
    ends[index] = text.length;
  }
}

/** The length of the UTF-8 character at `at`, or 0 if there is none. */
function characterLength(bytes: Buffer, at: number, end: number): number {
  if (bytes[at] < 0x80) return 1;
  const length = Math.clz32(~(bytes[at] << 24));
  const isPlausible = length >= 2 && length <= 4 && at + length <= end && bytes[at + 1] >> 6 === 2;
  return isPlausible && isUtf8(bytes.subarray(at, at + length)) ? length : 0;
}
