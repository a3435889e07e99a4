/** The models that one server loads. */
export interface Repository {
  models: ReadonlyMap<string, unknown>;
}
