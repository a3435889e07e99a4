/** A plan's changes, as a diff and on disk. */
import { existsSync, realpathSync } from "node:fs";
import { applySettings, encodeConfig, InputError, type Model, type Repository, unifiedDiff } from "@tritonsim/core";
import { writeAllAtomically } from "@tritonsim/core/files";

/** A config, before and after. */
export interface Edit {
  before: Model;
  after: Model;
}

/** The configs that some settings change. */
export function editsOf(repository: Repository, settings: string[]): Edit[] {
  const { models } = applySettings(repository, settings);
  return [...repository.models.values()].flatMap((before) => {
    const after = models.get(before.name);
    return after && after.text !== before.text ? { before, after } : [];
  });
}

/** The edits in the form that `patch -p0` applies. */
export function diffOf(edits: Edit[]): string {
  return edits.map(({ before, after }) => unifiedDiff(before.file, before.text, after.text)).join("");
}

/** The Python models that would get several requests in one `execute` for the first time. */
export function newlyBatched(edits: Edit[]): string[] {
  const batches = ({ config }: Model) => config.dynamic_batching !== undefined && config.max_batch_size > 1;
  return edits.flatMap(({ before, after }) =>
    after.backend === "python" && batches(after) && !batches(before) ? after.name : [],
  );
}

/** Writes all of the edits or none. `onDisk` is the repository as it is now, which may be a while after it was planned. */
export function writeEdits(edits: Edit[], onDisk: Repository): void {
  const target = ({ file }: Model) => (existsSync(file) ? realpathSync(file) : file);
  for (const { before } of edits) {
    const place = { file: before.file };
    if (onDisk.models.get(before.name)?.text !== before.text)
      throw new InputError("Cannot write it: it has changed since the search began", "Run plan again", place);
    const twin = [...onDisk.models.values()].find(
      (other) => other.name !== before.name && target(other) === target(before),
    );
    if (twin)
      throw new InputError(
        `Cannot write it: "${twin.name}" uses the same file`,
        "Give each model its own config",
        place,
      );
  }
  writeAllAtomically(new Map(edits.map(({ after }) => [after.file, encodeConfig(after.text)])));
}
