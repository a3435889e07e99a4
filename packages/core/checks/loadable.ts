import { InputError } from "../errors.ts";
import { locator } from "../repository/locate.ts";
import { findModel, type Repository } from "../repository/repository.ts";

/** Throws a located {@link InputError} if one of the models, or a step of one, is unknown or would be refused. */
export function requireLoadable(repository: Repository, modelNames: Iterable<string>): void {
  const names = new Set(modelNames);
  for (const name of names) {
    const model = findModel(repository, name);
    const [fault] = model.faults;
    if (fault) throw new InputError(fault.message, fault.fix, locator(model)(fault.offset));
    for (const step of model.config.ensemble_scheduling?.step ?? []) names.add(step.model_name);
  }
}
