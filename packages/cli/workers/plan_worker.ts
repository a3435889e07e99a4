/** A thread of `plan`. It is started with a study, and answers each job with its outcome, in order. */
import { parentPort, workerData } from "node:worker_threads";
import { type Job, jobRunner } from "@tritonsim/analysis/plan";

const run = jobRunner(workerData);
parentPort?.on("message", (job: Job) => parentPort?.postMessage(run(job)));
