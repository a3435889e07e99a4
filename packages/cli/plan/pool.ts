import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Evaluator, Outcome, Study, Task } from "@tritonsim/analysis/plan";

/** Threads that do a study's tasks. */
export class Pool {
  private workers: Worker[] = [];

  constructor(private readonly size: number) {}

  /** Starts the threads. Tasks get them in the order of their calls, which may overlap. */
  evaluator(study: Study): Evaluator {
    const entry = new URL("./plan_worker.js", import.meta.url);
    const idle = Array.from({ length: this.size }, () => new Worker(entry, { workerData: study }));
    const waiting: ((worker: Worker) => void)[] = [];
    this.workers.push(...idle);
    const run = async (task: Task): Promise<Outcome> => {
      const worker = idle.pop() ?? (await new Promise<Worker>((resolve) => waiting.push(resolve)));
      worker.postMessage(task);
      const [outcome] = await once(worker, "message");
      const next = waiting.shift();
      if (next) next(worker);
      else idle.push(worker);
      return outcome;
    };
    return (tasks) => Promise.all(tasks.map(run));
  }

  /** Stops the threads. */
  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.terminate()));
  }
}
