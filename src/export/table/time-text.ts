import {
  allocateBlock,
  type Block,
  COLON,
  copyBytes,
  DOT,
  writeTwoDigits,
  ZERO,
} from '../../bytes/block.js';
import { DAY, SECOND } from '../../units.js';

const LETTER_Z = 0x5a;
export const MAX_TIME_LENGTH = '+275760-09-13T00:00:00.000Z'.length;

/** Writes `2000-10-10T20:55:36Z`, with milliseconds if there are any, and no `Z` for a wall clock. */
export class TimeWriter {
  private midnight = Number.NaN;
  private readonly date = allocateBlock(MAX_TIME_LENGTH);
  private dateLength = 0;

  constructor(private readonly isWallClock: boolean) {}

  write(time: number, to: Block, at: number): number {
    if (!(time >= this.midnight && time < this.midnight + DAY)) this.startDay(time);
    const { bytes } = to;
    const milliseconds = (time - this.midnight) | 0;
    const seconds = (milliseconds / SECOND) | 0;
    let out = copyBytes(this.date, 0, this.dateLength, to, at);
    writeTwoDigits(bytes, out, (seconds / 3600) | 0);
    bytes[out + 2] = COLON;
    writeTwoDigits(bytes, out + 3, ((seconds / 60) | 0) % 60);
    bytes[out + 5] = COLON;
    writeTwoDigits(bytes, out + 6, seconds % 60);
    out += 8;
    const fraction = milliseconds - seconds * SECOND;
    if (fraction > 0) {
      bytes[out] = DOT;
      bytes[out + 1] = ZERO + ((fraction / 100) | 0);
      writeTwoDigits(bytes, out + 2, fraction % 100);
      out += 4;
    }
    if (!this.isWallClock) bytes[out++] = LETTER_Z;
    return out;
  }

  private startDay(time: number): void {
    this.midnight = Math.floor(time / DAY) * DAY;
    this.dateLength = this.date.bytes.write(new Date(time).toISOString().replace(/T.*/, 'T'));
  }
}
