/** perf_analyzer's flags (`command_line_parser.cc`). */

const SWITCHES = `-v -d -a -z --streaming --async --sync --binary-search --ssl-grpc-use-ssl --verbose-csv --enable-mpi
  --collect-metrics --serial-sequences --version --fixed-schedule`.split(/\s+/);

/** It refuses two kinds of load, a count of requests in a sweep, and a search that does not fit its range. */
export const LOAD_FLAGS = `-t -c -d --concurrency-range --request-rate-range --request-intervals --fixed-schedule
  --periodic-concurrency-range --session-concurrency --binary-search --request-count --warmup-request-count`.split(
  /\s+/,
);

/** The long flags that are read or replaced here. */
const KNOWN = [
  ...new Set([
    ...SWITCHES,
    ...LOAD_FLAGS,
    ...`--max-threads --sequence-length --sequence-length-variation --shape --input-data --data-directory --percentile
      --request-distribution --shared-memory --bls-composing-models --profile-export-file --measurement-interval
      --measurement-mode --measurement-request-count`.split(/\s+/),
  ]),
];

/** Writes out a flag that was cut short, which `getopt_long` allows while only one flag starts that way. */
export function inFull(word: string): string {
  const [start] = /^--[\w-]+(?==|$)/.exec(word) ?? [];
  if (start === undefined || KNOWN.includes(start)) return word;
  const [flag, rival] = KNOWN.filter((known) => known.startsWith(start));
  return flag === undefined || rival !== undefined ? word : flag + word.slice(start.length);
}

/** Whether the word after a flag is its value. */
export function takesValue(flag: string): boolean {
  return flag !== "" && !SWITCHES.includes(flag);
}
