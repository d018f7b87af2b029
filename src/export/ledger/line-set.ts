import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** One section's bits fit a Redshift VARCHAR, even when they do not compress. */
const SECTION_BITS = 2 ** 18;

export function sectionOf(line: number): number {
  return Math.floor(line / SECTION_BITS);
}

/**
 * Line numbers, as a bitmap in sections. A mere high-water mark would not do, since the window
 * reorders lines and filters leave some out.
 */
export class LineSet {
  private readonly sections: Uint8Array[] = [];

  /** Whether the section has been loaded, empty or not. */
  knows(section: number): boolean {
    return this.sections[section] !== undefined;
  }

  load(section: number, encoded: string | undefined): void {
    this.sections[section] = encoded
      ? Uint8Array.from(inflateRawSync(Buffer.from(encoded, 'base64')))
      : new Uint8Array(0);
  }

  encode(section: number): string {
    return deflateRawSync(this.sections[section], { level: 1 }).toString('base64');
  }

  has(line: number): boolean {
    const bits = this.sections[sectionOf(line)];
    const bit = line & (SECTION_BITS - 1);
    return bit >> 3 < bits.length && (bits[bit >> 3] & (1 << (bit & 7))) !== 0;
  }

  delete(line: number): void {
    const bit = line & (SECTION_BITS - 1);
    this.sections[sectionOf(line)][bit >> 3] &= ~(1 << (bit & 7));
  }

  /** Returns whether the line is new. */
  add(line: number): boolean {
    if (this.has(line)) return false;
    const section = sectionOf(line);
    const bit = line & (SECTION_BITS - 1);
    if (bit >> 3 >= this.sections[section].length) {
      const longer = new Uint8Array(Math.min(SECTION_BITS / 8, (bit >> 2) + 16));
      longer.set(this.sections[section]);
      this.sections[section] = longer;
    }
    this.sections[section][bit >> 3] |= 1 << (bit & 7);
    return true;
  }
}
