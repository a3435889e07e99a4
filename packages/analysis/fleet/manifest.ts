/** An autoscaler as Kubernetes takes it, with the query that feeds it. */
import type { Autoscaler, ScalingMetric } from "@tritonsim/core";
import { writeDocument } from "@tritonsim/core/document";
import { DEFAULT_BEHAVIOR, QUERY_SECONDS } from "@tritonsim/simulator";

/** The Deployment that is scaled. */
const WORKLOAD = "triton";

const METRIC_NAMES: Record<ScalingMetric, string> = {
  requests: "triton_requests_per_second",
  gpu: "triton_gpu_utilization",
  queue: "triton_queue_milliseconds",
};

/** What to apply for an autoscaler. */
export interface Manifest {
  /** A HorizontalPodAutoscaler, under a comment that holds the rule for prometheus-adapter. */
  yaml: string;
  /** The metric for each pod, in PromQL. */
  query: string;
}

/** The models that requests are sent to, and all that they reach. */
interface Models {
  entries: string[];
  used: string[];
}

/** A matcher for these models, whose names stay text in a regular expression, a query, a Go template and a comment. */
function matcherOf(names: string[]): string {
  const patterns = names.map((name) => name.replace(/[\\.*+?()|[\]{}^$]/g, "\\$&"));
  const [operator, value] = names.length === 1 ? ["=", names.join()] : ["=~", patterns.join("|")];
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `model${operator}${JSON.stringify(value).replace(/[<>\u007f-\u009f\u2028\u2029]/g, escaped)}`;
}

function queryOf(metric: ScalingMetric, { entries, used }: Models, by: string, pods: string[]): string {
  const range = (series: string, ...matchers: string[]) =>
    `${series}{${[...pods, ...matchers].join()}}[${QUERY_SECONDS}s]`;
  const rate = (series: string, models: string[]) => `sum by (${by}) (rate(${range(series, matcherOf(models))}))`;
  const requests = rate("nv_inference_request_success", entries);
  return {
    requests,
    gpu: `avg by (${by}) (avg_over_time(${range("nv_gpu_utilization")}))`,
    // An idle pod must give 0, and not 0/0.
    queue: `${rate("nv_inference_queue_duration_us", used)} / 1000 / clamp_min(${requests}, 0.001)`,
  }[metric];
}

/** The `behavior` is always written out: without one, Kubernetes limits growth by an older rule than the one simulated. */
export function manifestOf(
  { metric, target, minReplicas = 1, maxReplicas, behavior }: Autoscaler,
  models: Models,
): Manifest {
  const name = METRIC_NAMES[metric];
  const rule = {
    seriesQuery: `${metric === "gpu" ? "nv_gpu_utilization" : "nv_inference_request_success"}{namespace!="",pod!=""}`,
    resources: { overrides: { namespace: { resource: "namespace" }, pod: { resource: "pod" } } },
    name: { matches: "^.*$", as: name },
    metricsQuery: queryOf(metric, models, "<<.GroupBy>>", ["<<.LabelMatchers>>"]),
  };
  const averageValue = `${Math.round(1000 * target)}m`;
  const autoscaler = {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: WORKLOAD },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: WORKLOAD },
      minReplicas,
      maxReplicas,
      metrics: [{ type: "Pods", pods: { metric: { name }, target: { type: "AverageValue", averageValue } } }],
      behavior: {
        scaleUp: { ...DEFAULT_BEHAVIOR.scaleUp, ...behavior?.scaleUp },
        scaleDown: { ...DEFAULT_BEHAVIOR.scaleDown, ...behavior?.scaleDown },
      },
    },
  };
  const comment = [
    "Planned by tritonsim. Put your Deployment's name in scaleTargetRef, have Prometheus scrape each pod's port 8002",
    "every 15 s, and add this to the config of prometheus-adapter:",
    "",
    ...writeDocument({ rules: [rule] }, "rules.yaml")
      .trimEnd()
      .split("\n"),
  ];
  return {
    yaml: `${comment.map((line) => `# ${line}`.trimEnd()).join("\n")}\n${writeDocument(autoscaler, "hpa.yaml")}`,
    query: queryOf(metric, models, "pod", []),
  };
}
