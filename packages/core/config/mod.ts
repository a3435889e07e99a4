export { unifiedDiff } from "./diff.ts";
export { type ConfigEdit, editConfig } from "./edit.ts";
export { encodeConfig } from "./encoding.ts";
export { formatConfig } from "./format.ts";
export { fromConfigJson, toConfigJson } from "./json.ts";
export {
  CONFIG_SCHEMA,
  type DataType,
  type ModelConfig,
  type ModelInput,
  type ModelOutput,
  type QueuePolicy,
} from "./schema.ts";
export type { SchemaTable } from "./table.ts";
export { elementBytes, elementCount, tensorBytes } from "./tensors.ts";
