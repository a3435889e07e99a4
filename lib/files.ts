/**
 * Reads repositories, measurements, profiles and scenarios from disk.
 *
 * @module
 */
export {
  type RepositoryOptions,
  readArrivals,
  readDemand,
  readProfile,
  readRepository,
  readRuns,
  readScenario,
} from "@tritonsim/core/files";
