import { precedes, type Timer } from "./timer.ts";

/** A binary heap of timers, earliest first, from which any timer can be removed. */
export class TimerHeap {
  private readonly timers: Timer[] = [];
  /** Most timers set another as they fire, so the top is left empty for it to sink from. That halves the work. */
  private isTopEmpty = false;

  peek(): Timer | undefined {
    if (this.isTopEmpty) this.fillTop();
    return this.timers.length > 0 ? this.timers[0] : undefined;
  }

  add(timer: Timer): void {
    if (this.isTopEmpty) {
      this.isTopEmpty = false;
      this.sink(timer, 0);
    } else this.rise(timer, this.timers.push(timer) - 1);
  }

  /** Removes the earliest timer, and gives it. */
  take(): Timer | undefined {
    const timer = this.peek();
    if (timer === undefined) return undefined;
    timer.slot = -1;
    this.isTopEmpty = true;
    return timer;
  }

  remove(timer: Timer): void {
    if (this.isTopEmpty) this.fillTop();
    const { slot } = timer;
    const last = this.timers.pop();
    timer.slot = -1;
    if (last === undefined || last === timer) return;
    this.sink(last, slot);
    if (slot > 0 && last.slot === slot) this.rise(last, slot);
  }

  private fillTop(): void {
    const last = this.timers.pop();
    this.isTopEmpty = false;
    if (last !== undefined && this.timers.length > 0) this.sink(last, 0);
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
