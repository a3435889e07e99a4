import type { InstanceSpec } from "../deployment/mod.ts";
import type { Executor } from "./backend_thread.ts";
import { type Backend, Execution, type Runner } from "./execution.ts";
import type { Payload } from "./payload.ts";

/** An instance that does one thing at a time, and is held until its last response has been handed over. */
export class BlockingInstance implements Executor, Runner {
  private readonly execution: Execution;

  constructor(
    private readonly backend: Backend,
    readonly instance: InstanceSpec,
    readonly index: number,
    private readonly returned: () => void,
  ) {
    this.execution = new Execution(backend, this);
  }

  execute(payload: Payload): void {
    this.backend.endpoint.busy.change(1);
    this.execution.input(payload);
  }

  inputDone(execution: Execution): void {
    execution.infer();
  }

  inferDone(execution: Execution): void {
    execution.output();
  }

  outputDone(): void {}

  responsesDone(): void {
    this.backend.endpoint.busy.change(-1);
    this.returned();
  }
}
