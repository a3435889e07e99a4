/** Something that will happen. A timer is made once and set many times, so the event loop allocates nothing. */
export class Timer {
  at = Number.NaN;
  /** Settles ties: the lower goes first. */
  order = Number.NaN;
  /** Its place in a heap, or -1 while it is not set. */
  slot = -1;
  /** While it stands for work in a shared pool: the capacity that the work takes. */
  width = Number.NaN;

  constructor(readonly action: () => void) {}

  get isSet(): boolean {
    return this.slot >= 0;
  }
}

function precedes(a: Timer, b: Timer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}

/** A binary heap of timers, earliest first, from which any timer can be removed. */
export class TimerHeap {
  private readonly timers: Timer[] = [];

  get size(): number {
    return this.timers.length;
  }

  peek(): Timer | undefined {
    return this.timers.length > 0 ? this.timers[0] : undefined;
  }

  add(timer: Timer): void {
    this.timers.push(timer);
    this.rise(timer, this.timers.length - 1);
  }

  remove(timer: Timer): void {
    const { slot } = timer;
    const last = this.timers.pop();
    timer.slot = -1;
    if (last === undefined || last === timer) return;
    this.sink(last, slot);
    if (slot > 0 && last.slot === slot) this.rise(last, slot);
  }

  private rise(timer: Timer, from: number): void {
    const { timers } = this;
    let slot = from;
    while (slot > 0) {
      const above = (slot - 1) >> 1;
      const parent = timers[above];
      if (parent === undefined || !precedes(timer, parent)) break;
      timers[slot] = parent;
      parent.slot = slot;
      slot = above;
    }
    timers[slot] = timer;
    timer.slot = slot;
  }

  private sink(timer: Timer, from: number): void {
    const { timers } = this;
    const { length } = timers;
    let slot = from;
    for (let below = 2 * slot + 1; below < length; below = 2 * slot + 1) {
      let child = timers[below];
      const sibling = below + 1 < length ? timers[below + 1] : undefined;
      if (child === undefined) break;
      if (sibling !== undefined && precedes(sibling, child)) {
        child = sibling;
        below++;
      }
      if (!precedes(child, timer)) break;
      timers[slot] = child;
      child.slot = slot;
      slot = below;
    }
    timers[slot] = timer;
    timer.slot = slot;
  }
}
