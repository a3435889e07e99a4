import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Evaluator, Outcome, Study } from "@tritonsim/analysis/plan";

/** Threads that do a study's tasks. */
export class Pool {
  private workers: Worker[] = [];

  constructor(private readonly size: number) {}

  /** Starts the threads. Each takes the next task when it is free, and outcomes keep the order of their tasks. */
  evaluator(study: Study): Evaluator {
    const entry = new URL("./plan_worker.js", import.meta.url);
    this.workers = Array.from({ length: this.size }, () => new Worker(entry, { workerData: study }));
    return async (tasks) => {
      const outcomes: Outcome[] = [];
      const queue = tasks.entries();
      const work = async (worker: Worker) => {
        for (const [index, task] of queue) {
          worker.postMessage(task);
          [outcomes[index]] = await once(worker, "message");
        }
      };
      await Promise.all(this.workers.map(work));
      return outcomes;
    };
  }

  /** Stops the threads. */
  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.terminate()));
  }
}
