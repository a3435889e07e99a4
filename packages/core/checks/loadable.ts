import { InputError } from "../errors.ts";
import { findModel, type Repository } from "../repository/mod.ts";
import { stepNames } from "./graph.ts";
import { locateFindings } from "./problem.ts";
import { findRefusals } from "./refusals/mod.ts";

/** Throws a located {@link InputError} if one of the models, or a step of one at any depth, is unknown or would be refused. */
export function requireLoadable(repository: Repository, modelNames: Iterable<string>): void {
  const names = new Set(modelNames);
  for (const name of names) {
    const model = findModel(repository, name);
    for (const finding of findRefusals(model, repository, {})) {
      const [problem] = finding.severity === "error" ? locateFindings(model, [finding]) : [];
      if (problem)
        throw new InputError(problem.message, problem.fix, {
          file: problem.file,
          line: problem.line,
          column: problem.column,
        });
    }
    for (const step of stepNames(model)) names.add(step);
  }
}
