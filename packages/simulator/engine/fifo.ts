/** A first-in, first-out queue on a ring, whose operations cost the same at any depth. */
export class Fifo<T extends object> {
  length = 0;
  private items: (T | undefined)[] = [undefined, undefined, undefined, undefined];
  private head = 0;

  at(index: number): T | undefined {
    return index < this.length ? this.items[(this.head + index) & (this.items.length - 1)] : undefined;
  }

  push(item: T): void {
    if (this.length === this.items.length) this.grow();
    this.items[(this.head + this.length++) & (this.items.length - 1)] = item;
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.items[this.head];
    this.head = (this.head + 1) & (this.items.length - 1);
    this.length--;
    return item;
  }

  /** Takes out one item, at a cost that grows with its distance from the front. */
  removeAt(index: number): void {
    const mask = this.items.length - 1;
    for (let i = index; i > 0; i--) this.items[(this.head + i) & mask] = this.items[(this.head + i - 1) & mask];
    this.shift();
  }

  private grow(): void {
    const items: (T | undefined)[] = [];
    for (let index = 0; index < 2 * this.length; index++) items.push(this.at(index));
    this.items = items;
    this.head = 0;
  }
}
