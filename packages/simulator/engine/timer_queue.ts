import { precedes, type Timer } from "./timer.ts";
import { TimerHeap } from "./timer_heap.ts";

/** The most timers in the list. Past that, walking it would cost more than the heap does. */
const LIST_LENGTH = 32;

/**
 * Timers, earliest first. Most are due before nearly all the others, being a hand-off among executions that last far
 * longer, and a heap would move each up and down its whole depth. So the earliest are kept in a sorted list, where
 * such a timer costs the same however many wait behind it, and only the rest in a heap.
 */
export class TimerQueue {
  private first: Timer | undefined = undefined;
  private listed = 0;
  /** All of these fire after all that are listed. */
  private readonly later = new TimerHeap();

  peek(): Timer | undefined {
    return this.first ?? this.later.peek();
  }

  add(timer: Timer): void {
    timer.isSet = true;
    const bound = this.later.peek();
    if (bound !== undefined && precedes(bound, timer)) {
      this.later.add(timer);
      return;
    }
    let before: Timer | undefined;
    let after = this.first;
    for (; after !== undefined && precedes(after, timer); after = after.next) before = after;
    timer.next = after;
    if (before === undefined) this.first = timer;
    else before.next = timer;
    if (++this.listed > LIST_LENGTH) this.spill();
  }

  /** Removes the earliest timer, and gives it. */
  take(): Timer | undefined {
    const { first } = this;
    if (first !== undefined) {
      this.first = first.next;
      this.listed--;
    }
    const timer = first ?? this.later.take();
    if (timer !== undefined) timer.isSet = false;
    return timer;
  }

  /** Removes a timer that is in this queue. */
  remove(timer: Timer): void {
    timer.isSet = false;
    if (timer.slot >= 0) {
      this.later.remove(timer);
      return;
    }
    let before: Timer | undefined;
    for (let at = this.first; at !== undefined && at !== timer; at = at.next) before = at;
    if (before === undefined) this.first = timer.next;
    else before.next = timer.next;
    this.listed--;
  }

  /** Moves the whole list to the heap. The timers that are set next, and are due sooner, start a new one. */
  private spill(): void {
    for (let timer = this.first; timer !== undefined; timer = timer.next) this.later.add(timer);
    this.first = undefined;
    this.listed = 0;
  }
}
