export { unifiedDiff } from "./diff.ts";
export { type ConfigEdit, editConfig } from "./edit.ts";
export { decodeConfig, encodeConfig } from "./encoding.ts";
export { formatConfig } from "./format.ts";
export { fromConfigJson, toConfigJson } from "./json.ts";
export {
  CONFIG_SCHEMA,
  type DataType,
  type DynamicBatching,
  type EnsembleStep,
  type InstanceGroup,
  type ModelConfig,
  type ModelInput,
  type ModelOutput,
  type QueuePolicy,
  type SequenceBatching,
} from "./schema.ts";
export type { SchemaTable } from "./table.ts";
export { elementBytes, elementCount, tensorBytes } from "./tensors.ts";
