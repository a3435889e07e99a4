import type { Outcome, Question, Refusal } from "./answer.ts";

/** The most answers that are remembered. */
const MAX_REMEMBERED = 500;

/** A worker, which answers in order. */
class Thread {
  private readonly worker: Worker;
  private readonly waiting: ((answer: Outcome | Refusal) => void)[] = [];
  private failure: Refusal | undefined;

  constructor(url: string) {
    this.worker = new Worker(url);
    this.worker.onmessage = ({ data }: MessageEvent<Outcome | Refusal>) => this.waiting.shift()?.(data);
    this.worker.onerror = () => {
      this.failure = { reason: "This viewer does not let the page simulate", fix: "Open the saved file in a browser" };
      for (const resolve of this.waiting.splice(0)) resolve(this.failure);
    };
  }

  ask(question: Question): Promise<Outcome | Refusal> {
    if (this.failure) return Promise.resolve(this.failure);
    this.worker.postMessage(question);
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}

/** Answers questions, and remembers the answers. Drafts have a thread to themselves, so no long run holds up a slider. */
export class Predictor {
  private readonly drafts: Thread;
  private readonly runs: Thread;
  private readonly known = new Map<string, Promise<Outcome | Refusal>>();

  constructor(workerScript: string) {
    const url = URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" }));
    this.drafts = new Thread(url);
    this.runs = new Thread(url);
  }

  /** Questions with the same `key` are taken to be the same. */
  ask(key: string, question: Question): Promise<Outcome | Refusal> {
    if (this.known.size >= MAX_REMEMBERED) this.known.clear();
    const answer = this.known.get(key) ?? (question.depth === "draft" ? this.drafts : this.runs).ask(question);
    this.known.set(key, answer);
    return answer;
  }
}
