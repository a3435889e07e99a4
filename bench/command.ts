/** The built command on the case study: its time beside Node's own start-up, and its memory as a run grows. */
import { execFileSync } from "node:child_process";
import { inTurns, PRINT_PEAK, report, SIMULATE } from "./harness.ts";

const ROUNDS = 21;

function wallMs(args: string[], env: NodeJS.ProcessEnv): number {
  const start = performance.now();
  execFileSync(process.execPath, args, { env });
  return performance.now() - start;
}

function peakMib(requests: number): number {
  const args = ["--import", PRINT_PEAK, ...SIMULATE, "--requests", String(requests)];
  return Number(execFileSync(process.execPath, args, { encoding: "utf8" }).trim().split("\n").at(-1)) / 1024;
}

function besideNode(env: NodeJS.ProcessEnv): { times: string; limitMs: string; isMet: boolean } {
  const { first: node, second: ours } = inTurns(
    ROUNDS,
    () => wallMs(["-e", "0"], env),
    () => wallMs(SIMULATE, env),
  );
  const limit = 3 * node + 100;
  return {
    times: `${ours.toFixed(0)} ms; node -e 0: ${node.toFixed(0)} ms`,
    limitMs: limit.toFixed(0),
    isMet: ours < limit,
  };
}

/** Prints both. */
export function benchCommand(): void {
  const [short, long] = [peakMib(100_000), peakMib(1_000_000)];
  report(
    `Peak memory: ${short.toFixed(0)} MiB for 100,000 requests, ${long.toFixed(0)} MiB for 1,000,000`,
    "no growth, within 10%",
    long <= 1.1 * short,
  );
  const { times, limitMs, isMet } = besideNode(process.env);
  report(`One operating point by the command: ${times}`, `under 3x plus 100 ms, here ${limitMs} ms`, isMet);
  // Node reads those certificates at every start, and the target counts that time three times over.
  const { NODE_EXTRA_CA_CERTS, ...plain } = process.env;
  if (!NODE_EXTRA_CA_CERTS) return;
  const without = besideNode(plain);
  const verdict = `the target would be ${without.limitMs} ms, and ${without.isMet ? "met" : "MISSED"}`;
  console.log(`  without NODE_EXTRA_CA_CERTS: ${without.times} (${verdict})`);
}
