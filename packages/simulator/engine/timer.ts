/** Something that will happen. A timer is made once and set many times, so the event loop allocates nothing. */
export class Timer {
  at = Number.NaN;
  /** Settles ties: the lower goes first. */
  order = Number.NaN;
  /** Whether it is in a queue, waiting to fire. */
  isSet = false;
  /** Its place in that queue: the timer after it in the list, or else its slot in the heap. */
  next: Timer | undefined = undefined;
  slot = -1;
  /** While it stands for work in a shared pool: the capacity that the work takes. */
  width = Number.NaN;

  constructor(readonly action: () => void) {}
}

/** Whether `a` fires before `b`. */
export function precedes(a: Timer, b: Timer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}
