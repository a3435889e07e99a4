import type { Repository } from "../repository/mod.ts";
import type { Sweep } from "./reading.ts";

export function repositoryOf(_sweep: Sweep, given: Repository | undefined): Repository | undefined {
  return given;
}
