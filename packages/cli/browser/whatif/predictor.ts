import type { Outcome, Question, Refusal } from "./answer.ts";

/** The most answers that are remembered. */
const MAX_REMEMBERED = 500;

/** Puts questions to the worker, which answers them in order, and remembers the answers. */
export class Predictor {
  private readonly worker: Worker;
  private readonly waiting: ((answer: Outcome | Refusal) => void)[] = [];
  private readonly known = new Map<string, Promise<Outcome | Refusal>>();
  private failure: Refusal | undefined;

  constructor(workerScript: string) {
    this.worker = new Worker(URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" })));
    this.worker.onmessage = ({ data }: MessageEvent<Outcome | Refusal>) => this.waiting.shift()?.(data);
    this.worker.onerror = () => {
      this.failure = { reason: "This viewer does not let the page simulate", fix: "Open the saved file in a browser" };
      for (const resolve of this.waiting.splice(0)) resolve(this.failure);
    };
  }

  /** Questions with the same `key` are taken to be the same. */
  ask(key: string, question: Question): Promise<Outcome | Refusal> {
    if (this.failure) return Promise.resolve(this.failure);
    const known = this.known.get(key);
    if (known) return known;
    const answer = new Promise<Outcome | Refusal>((resolve) => this.waiting.push(resolve));
    this.worker.postMessage(question);
    if (this.known.size >= MAX_REMEMBERED) this.known.clear();
    this.known.set(key, answer);
    return answer;
  }
}
