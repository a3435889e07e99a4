export { unifiedDiff } from "./diff.ts";
export { type ConfigEdit, editConfig } from "./edit.ts";
export { decodeConfig, encodeConfig } from "./encoding.ts";
export { type Fault, positionsIn } from "./fault.ts";
export { formatConfig } from "./format.ts";
export { fromConfigJson, toConfigJson } from "./json.ts";
export { create } from "./message.ts";
export { readConfig } from "./parse.ts";
export { type FieldPath, offsetOf } from "./path.ts";
export { fillPlaceholders, placeholdersIn } from "./placeholders.ts";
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
export { MAX_CONFIG_BYTES, parseSyntax, type TextMessage, type TextScalar } from "./syntax.ts";
export type { SchemaTable } from "./table.ts";
export { camelCase, type MessageSpec, type ScalarType } from "./table.ts";
export { elementBytes, elementCount, tensorBytes } from "./tensors.ts";
