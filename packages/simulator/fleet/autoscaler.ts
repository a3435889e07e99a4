/**
 * Kubernetes' HorizontalPodAutoscaler on a metric of type Pods, with a `behavior`. The rules are those of "Algorithm
 * details" in its docs, and of replica_calculator.go and horizontal.go in pkg/controller/podautoscaler.
 */
import { type Autoscaler, clamp, type ScalingRules, sumOf } from "@tritonsim/core";

/** What Kubernetes fills in for a `behavior`. */
export const DEFAULT_BEHAVIOR: Record<"scaleUp" | "scaleDown", Required<ScalingRules>> = {
  scaleUp: {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [
      { type: "Percent", value: 100, periodSeconds: 15 },
      { type: "Pods", value: 4, periodSeconds: 15 },
    ],
  },
  scaleDown: {
    stabilizationWindowSeconds: 300,
    selectPolicy: "Max",
    policies: [{ type: "Percent", value: 100, periodSeconds: 15 }],
  },
};

/** The pods at one sync. */
export interface Pods {
  /** Those that have a metric, and its average over them. */
  measured: number;
  average: number;
  /** Those that run and have none yet, and those that are pending. */
  missing: number;
  unready: number;
}

/** The replicas that a metric asks for, before any stabilisation or limit. */
export function recommendation({ measured, average, missing, unready }: Pods, target: number, tolerance = 0.1): number {
  const current = measured + missing + unready;
  const ratio = average / target;
  const isUp = ratio > 1;
  // Pods without a metric damp the change: they count as idle on the way up, and as on target on the way down.
  const counted = isUp ? current : measured + missing;
  const sum = ratio * measured + (isUp ? 0 : missing);
  const damped = sum / counted;
  if ((damped >= 1 - tolerance && damped <= 1 + tolerance) || damped > 1 !== isUp) return current;
  return Math.ceil(sum - 1e-9);
}

/** The controller. It remembers what it has recommended, and what it has changed. */
export class HorizontalPodAutoscaler {
  private readonly up: Required<ScalingRules>;
  private readonly down: Required<ScalingRules>;
  private readonly memorySeconds: number;
  private readonly history: { seconds: number; recommended: number; change: number }[];

  constructor(
    private readonly settings: Autoscaler,
    seconds: number,
    replicas: number,
  ) {
    this.up = { ...DEFAULT_BEHAVIOR.scaleUp, ...settings.behavior?.scaleUp };
    this.down = { ...DEFAULT_BEHAVIOR.scaleDown, ...settings.behavior?.scaleDown };
    this.memorySeconds = Math.max(
      ...[this.up, this.down].flatMap(({ stabilizationWindowSeconds, policies }) => [
        stabilizationWindowSeconds,
        ...policies.map(({ periodSeconds }) => periodSeconds),
      ]),
    );
    this.history = [{ seconds, recommended: replicas, change: 0 }];
  }

  /** One sync. It gives the replicas that there are to be. */
  sync(seconds: number, pods: Pods): number {
    const { target, tolerance, minReplicas = 1, maxReplicas } = this.settings;
    const { history, up, down } = this;
    const current = pods.measured + pods.missing + pods.unready;
    const bounded = clamp(current, minReplicas, maxReplicas);
    if (bounded !== current || pods.measured === 0) return bounded;
    while ((history[0]?.seconds ?? seconds) < seconds - this.memorySeconds) history.shift();
    const recommended = recommendation(pods, target, tolerance);
    let [floor, ceiling] = [recommended, recommended];
    for (const past of history) {
      if (past.seconds > seconds - up.stabilizationWindowSeconds) floor = Math.min(floor, past.recommended);
      if (past.seconds > seconds - down.stabilizationWindowSeconds) ceiling = Math.max(ceiling, past.recommended);
    }
    const wanted = clamp(clamp(current, floor, ceiling), minReplicas, maxReplicas) - current;
    const sign = Math.sign(wanted);
    const change = sign && sign * Math.min(Math.abs(wanted), this.allowance(seconds, current, sign));
    history.push({ seconds, recommended, change });
    return current + change;
  }

  /** How many replicas the policies let come (`sign` 1) or go (-1) now. Each counts from the start of its period. */
  private allowance(seconds: number, current: number, sign: number): number {
    const { selectPolicy, policies } = sign > 0 ? this.up : this.down;
    if (selectPolicy === "Disabled") return 0;
    const each = policies.map(({ type, value, periodSeconds }) => {
      const start = current - sumOf(this.history, (past) => (past.seconds > seconds - periodSeconds ? past.change : 0));
      const round = sign > 0 ? Math.ceil : Math.trunc;
      const limit = type === "Pods" ? start + sign * value : round(start * (1 + (sign * value) / 100));
      return sign * (limit - current);
    });
    return Math.max(0, (selectPolicy === "Min" ? Math.min : Math.max)(...each));
  }
}
