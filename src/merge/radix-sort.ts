import { SECOND } from '../units.js';

const BITS = 12;
const RADIX = 1 << BITS;

/** A stable sort for times that lie close together, as a round's do: one or two passes. */
export class RadixSort {
  private order = new Int32Array(0);
  private nextOrder = new Int32Array(0);
  private digits = new Int32Array(0);
  private readonly positions = new Int32Array(RADIX + 1);

  /**
   * The indexes below `count`, in the order of their times, which lie from `earliest` to `latest`.
   * Valid until the next call.
   */
  orderOf(times: Float64Array, count: number, earliest: number, latest: number): Int32Array {
    if (count > this.order.length) {
      this.order = new Int32Array(2 * count);
      this.nextOrder = new Int32Array(2 * count);
      this.digits = new Int32Array(2 * count);
    }
    const unit = numberAll(this.order, times, count, earliest);
    for (let place = unit; place <= latest - earliest; place *= RADIX) {
      const { order, nextOrder, digits, positions } = this;
      const used = Math.min(RADIX, Math.floor((latest - earliest) / place) + 1);
      positions.fill(0, 0, used + 1);
      countDigits(times, count, earliest, place, digits, positions);
      distribute(order, count, digits, positions, used, nextOrder);
      this.order = nextOrder;
      this.nextOrder = order;
    }
    return this.order;
  }
}

/** Starts the order, and returns the finest unit of time that tells any two apart. */
function numberAll(order: Int32Array, times: Float64Array, count: number, earliest: number) {
  let unit = SECOND;
  for (let i = 0; i < count; i++) {
    order[i] = i;
    const seconds = (times[i] - earliest) / SECOND;
    unit = seconds === Math.floor(seconds) ? unit : 1;
  }
  return unit;
}

function countDigits(
  times: Float64Array,
  count: number,
  earliest: number,
  place: number,
  digits: Int32Array,
  positions: Int32Array,
): void {
  for (let i = 0; i < count; i++) {
    // A division, since times do not fit the 32 bits of a shift.
    const digit = ((times[i] - earliest) / place) & (RADIX - 1);
    digits[i] = digit;
    positions[digit + 1]++;
  }
}

function distribute(
  order: Int32Array,
  count: number,
  digits: Int32Array,
  positions: Int32Array,
  used: number,
  to: Int32Array,
): void {
  for (let digit = 1; digit < used; digit++) positions[digit] += positions[digit - 1];
  for (let i = 0; i < count; i++) to[positions[digits[order[i]]]++] = order[i];
}
