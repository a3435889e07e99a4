import type { SchemaTable, ValueOf } from "./table.ts";

const LIST = { list: true } as const;
const BY_NAME = { key: "string" } as const;

/** The fields of a model's configuration in Triton 2.66, with the numbers that they have on the wire. */
export const CONFIG_SCHEMA = {
  package: "inference",
  enums: {
    DataType: [
      "TYPE_INVALID",
      "TYPE_BOOL",
      "TYPE_UINT8",
      "TYPE_UINT16",
      "TYPE_UINT32",
      "TYPE_UINT64",
      "TYPE_INT8",
      "TYPE_INT16",
      "TYPE_INT32",
      "TYPE_INT64",
      "TYPE_FP16",
      "TYPE_FP32",
      "TYPE_FP64",
      "TYPE_STRING",
      "TYPE_BF16",
    ],
    InstanceKind: ["KIND_AUTO", "KIND_GPU", "KIND_CPU", "KIND_MODEL"],
    SecondaryDeviceKind: ["KIND_NVDLA"],
    InputFormat: ["FORMAT_NONE", "FORMAT_NHWC", "FORMAT_NCHW"],
    BatchInputKind: [
      "BATCH_ELEMENT_COUNT",
      "BATCH_ACCUMULATED_ELEMENT_COUNT",
      "BATCH_ACCUMULATED_ELEMENT_COUNT_WITH_ZERO",
      "BATCH_MAX_ELEMENT_COUNT_AS_SHAPE",
      "BATCH_ITEM_SHAPE",
      "BATCH_ITEM_SHAPE_FLATTEN",
    ],
    BatchOutputKind: ["BATCH_SCATTER_WITH_INPUT_SHAPE"],
    ModelPriority: ["PRIORITY_DEFAULT", "PRIORITY_MAX", "PRIORITY_MIN"],
    TimeoutAction: ["REJECT", "DELAY"],
    ControlKind: [
      "CONTROL_SEQUENCE_START",
      "CONTROL_SEQUENCE_READY",
      "CONTROL_SEQUENCE_END",
      "CONTROL_SEQUENCE_CORRID",
    ],
  },
  messages: {
    ModelConfig: {
      name: [1, "string"],
      platform: [2, "string"],
      backend: [17, "string"],
      runtime: [25, "string"],
      version_policy: [3, "VersionPolicy"],
      max_batch_size: [4, "int32"],
      input: [5, "ModelInput", LIST],
      output: [6, "ModelOutput", LIST],
      batch_input: [20, "BatchInput", LIST],
      batch_output: [21, "BatchOutput", LIST],
      optimization: [12, "OptimizationPolicy"],
      dynamic_batching: [11, "DynamicBatching", { oneof: "scheduling_choice" }],
      sequence_batching: [13, "SequenceBatching", { oneof: "scheduling_choice" }],
      ensemble_scheduling: [15, "Ensembling", { oneof: "scheduling_choice" }],
      instance_group: [7, "InstanceGroup", LIST],
      default_model_filename: [8, "string"],
      cc_model_filenames: [9, "string", BY_NAME],
      metric_tags: [10, "string", BY_NAME],
      parameters: [14, "Parameter", BY_NAME],
      model_warmup: [16, "Warmup", LIST],
      model_operations: [18, "Operations"],
      model_transaction_policy: [19, "TransactionPolicy"],
      model_repository_agents: [23, "RepositoryAgents"],
      response_cache: [24, "ResponseCache"],
      model_metrics: [26, "ModelMetrics"],
    },
    ModelMetrics: { metric_control: [1, "MetricControl", LIST] },
    MetricControl: {
      metric_identifier: [1, "MetricIdentifier"],
      histogram_options: [2, "HistogramOptions", { oneof: "metric_options" }],
    },
    HistogramOptions: { buckets: [1, "double", LIST] },
    MetricIdentifier: { family: [1, "string"] },
    ResponseCache: { enable: [1, "bool"] },
    RepositoryAgents: { agents: [1, "Agent", LIST] },
    Agent: { name: [1, "string"], parameters: [2, "string", BY_NAME] },
    TransactionPolicy: { decoupled: [1, "bool"] },
    Operations: { op_library_filename: [1, "string", LIST] },
    Warmup: {
      name: [1, "string"],
      batch_size: [2, "uint32"],
      inputs: [3, "WarmupInput", BY_NAME],
      count: [4, "uint32"],
    },
    WarmupInput: {
      data_type: [1, "DataType"],
      dims: [2, "int64", LIST],
      zero_data: [3, "bool", { oneof: "input_data_type" }],
      random_data: [4, "bool", { oneof: "input_data_type" }],
      input_data_file: [5, "string", { oneof: "input_data_type" }],
    },
    Parameter: { string_value: [1, "string"] },
    Ensembling: { step: [1, "EnsembleStep", LIST], max_inflight_requests: [2, "uint32"] },
    EnsembleStep: {
      model_name: [1, "string"],
      model_version: [2, "int64"],
      input_map: [3, "string", BY_NAME],
      output_map: [4, "string", BY_NAME],
      model_namespace: [5, "string"],
    },
    SequenceBatching: {
      direct: [3, "StrategyDirect", { oneof: "strategy_choice" }],
      oldest: [4, "StrategyOldest", { oneof: "strategy_choice" }],
      max_sequence_idle_microseconds: [1, "uint64"],
      control_input: [2, "ControlInput", LIST],
      state: [5, "SequenceState", LIST],
      iterative_sequence: [6, "bool"],
    },
    StrategyOldest: {
      max_candidate_sequences: [1, "int32"],
      preferred_batch_size: [2, "int32", LIST],
      max_queue_delay_microseconds: [3, "uint64"],
      preserve_ordering: [4, "bool"],
    },
    StrategyDirect: { max_queue_delay_microseconds: [1, "uint64"], minimum_slot_utilization: [2, "float"] },
    SequenceState: {
      input_name: [1, "string"],
      output_name: [2, "string"],
      data_type: [3, "DataType"],
      dims: [4, "int64", LIST],
      initial_state: [5, "InitialState", LIST],
      use_same_buffer_for_input_output: [6, "bool"],
      use_growable_memory: [7, "bool"],
    },
    InitialState: {
      data_type: [1, "DataType"],
      dims: [2, "int64", LIST],
      zero_data: [3, "bool", { oneof: "state_data" }],
      data_file: [4, "string", { oneof: "state_data" }],
      name: [5, "string"],
    },
    ControlInput: { name: [1, "string"], control: [2, "Control", LIST] },
    Control: {
      kind: [1, "ControlKind"],
      int32_false_true: [2, "int32", LIST],
      fp32_false_true: [3, "float", LIST],
      bool_false_true: [5, "bool", LIST],
      data_type: [4, "DataType"],
    },
    DynamicBatching: {
      preferred_batch_size: [1, "int32", LIST],
      max_queue_delay_microseconds: [2, "uint64"],
      preserve_ordering: [3, "bool"],
      priority_levels: [4, "uint64"],
      default_priority_level: [5, "uint64"],
      default_queue_policy: [6, "QueuePolicy"],
      priority_queue_policy: [7, "QueuePolicy", { key: "uint64" }],
    },
    QueuePolicy: {
      timeout_action: [1, "TimeoutAction"],
      default_timeout_microseconds: [2, "uint64"],
      allow_timeout_override: [3, "bool"],
      max_queue_size: [4, "uint32"],
    },
    OptimizationPolicy: {
      graph: [1, "Graph"],
      priority: [2, "ModelPriority"],
      cuda: [3, "Cuda"],
      execution_accelerators: [4, "ExecutionAccelerators"],
      input_pinned_memory: [5, "PinnedMemoryBuffer"],
      output_pinned_memory: [6, "PinnedMemoryBuffer"],
      gather_kernel_buffer_threshold: [7, "uint32"],
      eager_batching: [8, "bool"],
    },
    PinnedMemoryBuffer: { enable: [1, "bool"] },
    ExecutionAccelerators: {
      gpu_execution_accelerator: [1, "Accelerator", LIST],
      cpu_execution_accelerator: [2, "Accelerator", LIST],
    },
    Accelerator: { name: [1, "string"], parameters: [2, "string", BY_NAME] },
    Cuda: {
      graphs: [1, "bool"],
      busy_wait_events: [2, "bool"],
      graph_spec: [3, "GraphSpec", LIST],
      output_copy_stream: [4, "bool"],
    },
    GraphSpec: { batch_size: [1, "int32"], input: [2, "GraphShape", BY_NAME], graph_lower_bound: [3, "LowerBound"] },
    LowerBound: { batch_size: [1, "int32"], input: [2, "GraphShape", BY_NAME] },
    GraphShape: { dim: [1, "int64", LIST] },
    Graph: { level: [1, "int32"] },
    VersionPolicy: {
      latest: [1, "LatestVersions", { oneof: "policy_choice" }],
      all: [2, "AllVersions", { oneof: "policy_choice" }],
      specific: [3, "SpecificVersions", { oneof: "policy_choice" }],
    },
    SpecificVersions: { versions: [1, "int64", LIST] },
    AllVersions: {},
    LatestVersions: { num_versions: [1, "uint32"] },
    BatchOutput: { target_name: [1, "string", LIST], kind: [2, "BatchOutputKind"], source_input: [3, "string", LIST] },
    BatchInput: {
      kind: [1, "BatchInputKind"],
      target_name: [2, "string", LIST],
      data_type: [3, "DataType"],
      source_input: [4, "string", LIST],
    },
    ModelOutput: {
      name: [1, "string"],
      data_type: [2, "DataType"],
      dims: [3, "int64", LIST],
      reshape: [5, "TensorReshape"],
      label_filename: [4, "string"],
      is_shape_tensor: [6, "bool"],
      is_non_linear_format_io: [7, "bool"],
    },
    ModelInput: {
      name: [1, "string"],
      data_type: [2, "DataType"],
      format: [3, "InputFormat"],
      dims: [4, "int64", LIST],
      reshape: [5, "TensorReshape"],
      is_shape_tensor: [6, "bool"],
      allow_ragged_batch: [7, "bool"],
      optional: [8, "bool"],
      is_non_linear_format_io: [9, "bool"],
    },
    TensorReshape: { shape: [1, "int64", LIST] },
    InstanceGroup: {
      name: [1, "string"],
      kind: [4, "InstanceKind"],
      count: [2, "int32"],
      rate_limiter: [6, "RateLimiter"],
      gpus: [3, "int32", LIST],
      secondary_devices: [8, "SecondaryDevice", LIST],
      profile: [5, "string", LIST],
      passive: [7, "bool"],
      host_policy: [9, "string"],
    },
    SecondaryDevice: { kind: [1, "SecondaryDeviceKind"], device_id: [2, "int64"] },
    RateLimiter: { resources: [1, "RateResource", LIST], priority: [2, "uint32"] },
    RateResource: { name: [1, "string"], global: [2, "bool"], count: [3, "uint32"] },
  },
} as const satisfies SchemaTable;

/** The same table, for looking up names that are known only at run time. */
export const SCHEMA: SchemaTable = CONFIG_SCHEMA;

type Of<Name> = ValueOf<typeof CONFIG_SCHEMA, Name>;

/**
 * A model's configuration, under the field names of `config.pbtxt`. Scalars, lists and maps are always there, at their
 * defaults if they were not written; a sub-message or a member of a oneof may be absent.
 */
export type ModelConfig = Of<"ModelConfig">;
/** The type of a tensor's elements. */
export type DataType = Of<"DataType">;
/** An item of `input`. */
export type ModelInput = Of<"ModelInput">;
/** An item of `output`. */
export type ModelOutput = Of<"ModelOutput">;
/** An item of `instance_group`. */
export type InstanceGroup = Of<"InstanceGroup">;
/** The `dynamic_batching` block. */
export type DynamicBatching = Of<"DynamicBatching">;
/** The limits on one priority level of a dynamic batcher's queue. */
export type QueuePolicy = Of<"QueuePolicy">;
/** The `sequence_batching` block. */
export type SequenceBatching = Of<"SequenceBatching">;
/** An item of `ensemble_scheduling.step`. */
export type EnsembleStep = Of<"EnsembleStep">;
