const RADIX = 2048;

/** A stable sort for whole numbers that lie close together, as a round's times do: two passes. */
export class RadixSort {
  private order = new Int32Array(0);
  private nextOrder = new Int32Array(0);
  private digits = new Int32Array(0);
  private readonly positions = new Int32Array(RADIX);

  /** The indexes below `count`, in the order of their keys. Valid until the next call. */
  orderOf(keys: Float64Array, count: number): Int32Array {
    if (count > this.order.length) {
      this.order = new Int32Array(2 * count);
      this.nextOrder = new Int32Array(2 * count);
      this.digits = new Int32Array(2 * count);
    }
    const { order } = this;
    let lowest = Infinity;
    let highest = -Infinity;
    for (let i = 0; i < count; i++) {
      order[i] = i;
      if (keys[i] < lowest) lowest = keys[i];
      if (keys[i] > highest) highest = keys[i];
    }
    for (let place = 1; place <= highest - lowest; place *= RADIX) {
      this.sortByDigit(keys, count, lowest, place);
    }
    return this.order;
  }

  private sortByDigit(keys: Float64Array, count: number, lowest: number, place: number): void {
    const { order, nextOrder, digits, positions } = this;
    // Times do not fit the 32 bits of a shift. This is exact too, `place` being a power of two.
    const scale = 1 / place;
    positions.fill(0);
    for (let i = 0; i < count; i++) {
      const digit = ((keys[i] - lowest) * scale) & (RADIX - 1);
      digits[i] = digit;
      positions[digit]++;
    }
    for (let digit = 0, position = 0; digit < RADIX; digit++) {
      const entries = positions[digit];
      positions[digit] = position;
      position += entries;
    }
    for (let i = 0; i < count; i++) nextOrder[positions[digits[order[i]]]++] = order[i];
    this.order = nextOrder;
    this.nextOrder = order;
  }
}
