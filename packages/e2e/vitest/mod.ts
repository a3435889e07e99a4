/**
 * A vitest fixture that provides a Triton, and matchers for what it does. Importing this adds the matchers to `expect`.
 *
 * @module
 */
import { expect } from "vitest";
import { type TritonMatchers, tritonMatchers } from "./matchers.ts";

export { liveTest } from "./fixture.ts";
export type { TritonMatchers };

declare module "vitest" {
  interface Matchers<T> extends TritonMatchers<T> {}
}

expect.extend(tritonMatchers);
