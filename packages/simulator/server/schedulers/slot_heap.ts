/**
 * Free sequence slots, lowest row first. Triton keeps them in a `std::priority_queue` that compares only the row, so
 * which instance a sequence gets depends on how that heap settles ties. This one moves its items as libstdc++'s does.
 */
export class SlotHeap<T extends { row: number }> {
  private readonly items: T[] = [];

  push(item: T): void {
    this.rise(item, this.items.length);
  }

  pop(): T | undefined {
    const { items } = this;
    const [top] = items;
    const last = items.pop();
    if (last === undefined || items.length === 0) return top;
    let hole = 0;
    for (let left = items[1]; left !== undefined; left = items[2 * hole + 1]) {
      const right = items[2 * hole + 2];
      const takesRight = right !== undefined && right.row <= left.row;
      items[hole] = takesRight ? right : left;
      hole = 2 * hole + (takesRight ? 2 : 1);
    }
    this.rise(last, hole);
    return top;
  }

  private rise(item: T, from: number): void {
    const { items } = this;
    let hole = from;
    for (; hole > 0; hole = (hole - 1) >> 1) {
      const parent = items[(hole - 1) >> 1];
      if (parent === undefined || parent.row <= item.row) break;
      items[hole] = parent;
    }
    items[hole] = item;
  }
}
