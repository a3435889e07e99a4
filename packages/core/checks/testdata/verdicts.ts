/**
 * Small repositories, each with the rule under which model "m" is refused, or null if it loads. Every verdict was
 * confirmed on a CPU build of Triton 2.66.0, with a backend that accepts any config in place of "identity". For a
 * bad initial_state or metric tag that server does not answer at all: it crashes.
 */
const tensor = (name, rest = "data_type: TYPE_INT32 dims: [1]") => `{ name: "${name}" ${rest} }`;
const IO = `input ${tensor("IN")}\noutput ${tensor("OUT")}\n`;
const model = (rest = "", most = 8) => `backend: "identity"\nmax_batch_size: ${most}\n${IO}${rest}`;
const input = (rest, most = 8) => model(`input ${tensor("X", rest)}`, most);
const typed = (rest, most = 8) => input(`data_type: TYPE_FP32 ${rest}`, most);
const dynamic = (rest) => model(`dynamic_batching { ${rest} }`);
const sequence = (rest) => model(`sequence_batching { ${rest} }`);
const control = (name, rest) => `control_input { name: "${name}" control { ${rest} } }`;
const state = (initial, dims = "[-1]") =>
  sequence(`state { input_name: "S" output_name: "T" data_type: TYPE_INT32 dims: ${dims} ${initial} }`);
const initial = (rest) => `initial_state { name: "i" data_type: TYPE_INT32 ${rest} }`;
const warmup = (rest, size = 1) => model(`model_warmup { name: "w" batch_size: ${size} ${rest} }`);
const sample = (rest, name = "IN") => `inputs { key: "${name}" value { ${rest} } }`;
const ZEROS = "data_type: TYPE_INT32 dims: [1] zero_data: true";
const pairs = (map, entries) =>
  Object.entries(entries)
    .map(([key, value]) => `${map} { key: "${key}" value: "${value}" }`)
    .join(" ");
const step = (name, inputs, outputs, version = "model_version: -1") =>
  `step { model_name: "${name}" ${version} ${pairs("input_map", inputs)} ${pairs("output_map", outputs)} }\n`;
const ensemble = (steps, rest = IO) =>
  `platform: "ensemble"\nmax_batch_size: 4\n${rest}ensemble_scheduling {\n${steps}}\n`;
const ONE_STEP = step("a", { IN: "IN" }, { OUT: "OUT" });
const CHAIN = step("a", { IN: "IN" }, { OUT: "t" }) + step("b", { IN: "t" }, { OUT: "OUT" });
const DECOUPLED = model("model_transaction_policy { decoupled: true }");
const TWO_INPUTS = model(`input ${tensor("X")}`);
const versioned = (version) => ({ m: ensemble(step("a", { IN: "IN" }, { OUT: "OUT" }, version)), a: model() });

const [SYNTAX, LAYOUT, BACKEND, FIELD] = ["config-syntax", "model-layout", "model-backend", "field-invalid"];
const [TENSOR, BATCHER, WIRING] = ["tensor-or-device-invalid", "batcher-invalid", "ensemble-wiring"];
const [MISSING, MISMATCH, ENSEMBLE] = ["ensemble-missing-model", "ensemble-tensor-mismatch", "ensemble-invalid-field"];

export const VERDICTS: [name: string, rule: string | null, configs: string | Record<string, string>][] = [
  ["a scalar set to its default and then again", null, `max_batch_size: 0 ${model()}`],
  ["a scalar set and then set to its default", SYNTAX, model("max_batch_size: 0")],
  ["an empty string set and then again", null, model('name: "" name: ""')],
  [
    "a oneof scalar set twice",
    SYNTAX,
    warmup(sample("data_type: TYPE_INT32 dims: [1] zero_data: false zero_data: true")),
  ],
  ["two members of a oneof", SYNTAX, warmup(sample(`${ZEROS} random_data: true`))],
  ["a list on a single message", SYNTAX, model("dynamic_batching [ {} ]")],
  ["an empty list on a single message", SYNTAX, model("dynamic_batching: []")],
  ["an empty list of messages", null, model("instance_group []")],
  ["a list of scalars with no colon", SYNTAX, typed("dims [1]")],
  ["a list with no commas", SYNTAX, model("instance_group [ {} {} ]")],
  ["mismatched brackets", SYNTAX, model("dynamic_batching { >")],
  ["two separators", SYNTAX, model("dynamic_batching {},;")],
  ["a leading separator", SYNTAX, `;${model()}`],
  ["a minus apart from its number", null, typed("dims: [- # why\n 1]")],
  ["a plus sign", SYNTAX, typed("dims: [+1]")],
  ["minus zero for an unsigned field", SYNTAX, dynamic("max_queue_delay_microseconds: -0")],
  ["the largest unsigned number", null, dynamic("max_queue_delay_microseconds: 18446744073709551615")],
  ["one past the largest unsigned number", SYNTAX, dynamic("max_queue_delay_microseconds: 18446744073709551616")],
  ["an octal number with an 8", SYNTAX, model("", "08")],
  ["a number run into a name", SYNTAX, typed("dims: 1optional: true")],
  ["a number with underscores", SYNTAX, dynamic("max_queue_delay_microseconds: 1_000")],
  ["booleans in every spelling", null, typed("dims: 1 optional: t allow_ragged_batch: 0x1 is_shape_tensor: False")],
  ["a boolean in capitals", SYNTAX, typed("dims: 1 optional: TRUE")],
  ["a boolean of 2", SYNTAX, typed("dims: 1 optional: 2")],
  ["a float with a suffix", null, sequence("direct { minimum_slot_utilization: .5f }")],
  ["a float that ends in a dot", null, sequence("direct { minimum_slot_utilization: 1. }")],
  ["a float in hexadecimal", SYNTAX, sequence("direct { minimum_slot_utilization: 0x1 }")],
  ["a float that rounds to 1", null, sequence("direct { minimum_slot_utilization: 1.00000001 }")],
  ["an infinite share", BATCHER, sequence("direct { minimum_slot_utilization: inf }")],
  ["an unknown escape", SYNTAX, model('default_model_filename: "a\\qb"')],
  ["a capital X escape", SYNTAX, model('default_model_filename: "\\X41"')],
  ["Unicode escapes", null, model('default_model_filename: "\\u00e9\\U0001F600\\303\\251\\?"')],
  ["a string over two lines", SYNTAX, model('default_model_filename: "a\nb"')],
  ["a form feed between fields", null, model("\f\vdynamic_batching {}")],
  ["a zero byte in a comment", SYNTAX, model("# a\0b\n")],
  ["a comment at the very end", null, model("# é")],
  ["a map entry with nothing in it", null, model("cc_model_filenames {}")],
  ["a map entry with two keys", SYNTAX, model('cc_model_filenames { key: "a" key: "b" }')],
  ["a kind by an unknown number", SYNTAX, model("instance_group { kind: 7 }")],
  ["a type by an unknown number", null, input("data_type: 99 dims: 1")],
  ["a format by an unknown number", null, typed("format: 9 dims: 1")],
  ["a priority by a negative number", null, model("optimization { priority: -1 }")],

  ["a backend's name as the platform", BACKEND, `platform: "python"\n${IO}`],
  ["any platform beside another backend", null, model('platform: "mine"')],
  ["the platform of another backend", BACKEND, `backend: "onnxruntime" platform: "tensorrt_plan"\n${IO}`],
  ["a file name that implies no backend", BACKEND, `default_model_filename: "a.bin"\n${IO}`],
  ["the latest 0 versions", LAYOUT, model("version_policy { latest {} }")],
  ["no specific version", LAYOUT, model("version_policy { specific {} }")],
  ["an empty version policy", null, model("version_policy {}")],
  ["one of two specific versions", null, model("version_policy { specific { versions: [1, 2] } }")],
  [
    "an absent label file",
    LAYOUT,
    model(`output ${tensor("L", 'data_type: TYPE_FP32 dims: 1 label_filename: "l.txt"')}`),
  ],
  [
    "a label file outside",
    TENSOR,
    model(`output ${tensor("L", 'data_type: TYPE_FP32 dims: 1 label_filename: "../x"')}`),
  ],

  ["a reshape around variable dimensions", null, typed("dims: [2, 4, -1, 6] reshape { shape: [8, -1, 1, 6] }")],
  ["a reshape across a variable dimension", TENSOR, typed("dims: [2, -1] reshape { shape: [-1, 2] }")],
  ["a reshape that drops a variable dimension", TENSOR, typed("dims: [-1, -1] reshape { shape: [-1] }")],
  ["a scalar from a variable dimension", TENSOR, typed("dims: [-1] reshape {}")],
  ["a scalar from two ones", null, typed("dims: [1, 1] reshape {}")],
  ["a scalar with no batch", TENSOR, typed("dims: [1] reshape {}", 0)],
  ["a zero in a reshape", TENSOR, typed("dims: [1] reshape { shape: [0] }")],
  ["an image format with three dims", null, typed("dims: [3, 2, 2] format: FORMAT_NCHW")],
  ["a non-linear format outside TensorRT", TENSOR, typed("dims: [3, 2, 2] is_non_linear_format_io: true")],
  ["an output with no dims", TENSOR, model('output { name: "Y" data_type: TYPE_FP32 }')],
  ["a batch input", null, model('batch_input { target_name: "N" data_type: TYPE_FP32 source_input: "IN" }')],
  [
    "a batch input of the wrong type",
    TENSOR,
    model('batch_input { target_name: "N" data_type: TYPE_INT64 source_input: "IN" }'),
  ],
  ["a batch input with no source", TENSOR, model('batch_input { target_name: "N" data_type: TYPE_FP32 }')],
  ["a batch input from an unknown source", TENSOR, model('batch_input { data_type: TYPE_FP32 source_input: "Z" }')],
  ["a batch output", null, model('batch_output { target_name: "OUT" source_input: "IN" }')],
  ["a batch output to an unknown target", TENSOR, model('batch_output { target_name: "Z" source_input: "IN" }')],
  [
    "a batch output to one target twice",
    TENSOR,
    model('batch_output { target_name: ["OUT", "OUT"] source_input: "IN" }'),
  ],
  ["a negative count", null, model("instance_group { count: -1 kind: KIND_CPU }")],
  ["a negative GPU", TENSOR, model("instance_group { gpus: -1 }")],
  ["two groups of one name", null, model('instance_group [ { name: "g" }, { name: "g" } ]')],
  ["a passive group alone", null, model("instance_group { passive: true }")],
  [
    "a resource both global and not, with no limiter",
    null,
    model(
      'instance_group { rate_limiter { resources [ { name: "r" global: true count: 1 }, { name: "r" count: 1 } ] } }',
    ),
  ],

  ["a preferred size with no batch", BATCHER, model("dynamic_batching { preferred_batch_size: 1 }", 0)],
  ["a default priority with no levels", null, dynamic("default_priority_level: 3 priority_queue_policy { key: 5 }")],
  ["a default priority past the levels", BATCHER, dynamic("priority_levels: 2 default_priority_level: 3")],
  ["a policy for level 0", BATCHER, dynamic("priority_levels: 2 default_priority_level: 1 priority_queue_policy {}")],
  ["ordering with one level", null, dynamic("preserve_ordering: true priority_levels: 1 default_priority_level: 1")],
  [
    "ordering with DELAY and no timeout",
    null,
    dynamic("preserve_ordering: true default_queue_policy { timeout_action: DELAY }"),
  ],
  [
    "ordering with DELAY at a level",
    BATCHER,
    dynamic(
      "preserve_ordering: true priority_queue_policy { key: 1 value { timeout_action: DELAY default_timeout_microseconds: 1 } }",
    ),
  ],
  ["a cache that the server lacks", null, model("response_cache { enable: true }")],
  ["a cache with sequences", BATCHER, model("sequence_batching {} response_cache { enable: true }")],
  ["a preferred size too large for oldest", BATCHER, sequence("oldest { preferred_batch_size: 9 }")],
  ["oldest with negative candidates", null, sequence("oldest { max_candidate_sequences: -1 }")],
  ["both strategies", SYNTAX, sequence("direct {} oldest {}")],
  ["sequences on passive instances", null, model("sequence_batching {} instance_group { passive: true }")],
  [
    "a batching strategy with sequences",
    BATCHER,
    model('sequence_batching {} parameters { key: "TRITON_BATCH_STRATEGY_PATH" }'),
  ],
  ["a start control", null, sequence(control("S", "int32_false_true: [0, 1]"))],
  ["a control input with no control", null, sequence('control_input { name: "S" }')],
  ["a control with no name", BATCHER, sequence(control("", "int32_false_true: [0, 1]"))],
  ["a control with no values", BATCHER, sequence(control("S", "kind: CONTROL_SEQUENCE_END"))],
  ["a control with one value", BATCHER, sequence(control("S", "bool_false_true: true"))],
  ["a control with two lists", BATCHER, sequence(control("S", "int32_false_true: [0, 1] fp32_false_true: [0, 1]"))],
  [
    "two start controls",
    BATCHER,
    sequence(control("S", "int32_false_true: [0, 1]") + control("T", "int32_false_true: [0, 1]")),
  ],
  [
    "two controls of one name",
    BATCHER,
    sequence(`${control("S", "int32_false_true: [0, 1]")} control_input { name: "S" }`),
  ],
  ["a string correlation id", null, sequence(control("C", "kind: CONTROL_SEQUENCE_CORRID data_type: TYPE_STRING"))],
  ["a float correlation id", BATCHER, sequence(control("C", "kind: CONTROL_SEQUENCE_CORRID data_type: TYPE_FP32"))],
  [
    "a correlation id with values",
    BATCHER,
    sequence(control("C", "kind: CONTROL_SEQUENCE_CORRID data_type: TYPE_INT32 int32_false_true: [0, 1]")),
  ],
  ["a state with nothing in it", null, sequence("state {}")],
  ["an initial state", null, state(initial("dims: [2] zero_data: true"))],
  ["an initial state with zero_data off", null, state(initial("dims: [2] zero_data: false"))],
  ["an initial state with no data", BATCHER, state(initial("dims: [2]"))],
  ["an initial state of variable size", BATCHER, state(initial("dims: [-1] zero_data: true"))],
  ["an initial state of another size", BATCHER, state(initial("dims: [2] zero_data: true"), "[3]")],
  ["an initial state from an absent file", LAYOUT, state(initial('dims: [2] data_file: "f"'))],
  [
    "an initial state of another type",
    BATCHER,
    state('initial_state { name: "i" data_type: TYPE_FP32 dims: 2 zero_data: true }'),
  ],
  ["an initial state with no name", BATCHER, state("initial_state { data_type: TYPE_INT32 dims: 2 zero_data: true }")],
  ["two initial states", BATCHER, state(initial("dims: [2] zero_data: true").repeat(2))],

  ["a warm-up sample", null, warmup(sample(ZEROS), 8)],
  ["a warm-up of batch 0 with nothing in it", null, warmup("", 0)],
  ["a warm-up with an extra input", null, warmup(sample(ZEROS) + sample(ZEROS, "START"))],
  ["a warm-up that lacks an input", FIELD, warmup(sample(ZEROS, "OTHER"))],
  ["a warm-up of variable size", FIELD, warmup(sample("data_type: TYPE_INT32 dims: [-1] zero_data: true"))],
  ["a warm-up with the batch in its dims", FIELD, warmup(sample("data_type: TYPE_INT32 dims: [1, 1] zero_data: true"))],
  ["a warm-up of another type", FIELD, warmup(sample("data_type: TYPE_FP32 dims: [1] zero_data: true"))],
  ["a warm-up with no data", FIELD, warmup(sample("data_type: TYPE_INT32 dims: [1]"))],
  ["a warm-up from an absent file", LAYOUT, warmup(sample('data_type: TYPE_INT32 dims: [1] input_data_file: "f"'))],
  ["metric tags that are empty or start with a digit", null, model('metric_tags [ {}, { key: "1_a" value: "é-" } ]')],
  ["a metric tag with a hyphen", FIELD, model('metric_tags { key: "a-b" value: "c" }')],
  ["a metric tag that starts with an underscore", FIELD, model('metric_tags { key: "_a" value: "c" }')],
  ["a metric with no name", FIELD, model("model_metrics { metric_control { histogram_options { buckets: 1 } } }")],
  ["a metric with no buckets", FIELD, model('model_metrics { metric_control { metric_identifier { family: "f" } } }')],

  ["a step with no version", MISSING, versioned("")],
  ["a step with the version that exists", null, versioned("model_version: 1")],
  ["a step with an absent version", MISSING, versioned("model_version: 2")],
  ["a step with version -2", MISSING, versioned("model_version: -2")],
  ["a step with a namespace", null, versioned('model_version: -1 model_namespace: "x"')],
  ["a step with no outputs", ENSEMBLE, { m: ensemble(ONE_STEP + step("a", { IN: "IN" }, {})), a: model() }],
  ["an ensemble with no steps", ENSEMBLE, ensemble("")],
  ["an ensemble with a backend", ENSEMBLE, { m: `backend: "identity" ${ensemble(ONE_STEP)}`, a: model() }],
  [
    "an ensemble with a file name that implies one",
    ENSEMBLE,
    { m: `default_model_filename: "model.py" ${ensemble(ONE_STEP)}`, a: model() },
  ],
  ["an ensemble with an empty optimization", ENSEMBLE, { m: `optimization {} ${ensemble(ONE_STEP)}`, a: model() }],
  ["an ensemble with a cache", null, { m: `response_cache { enable: true } ${ensemble(ONE_STEP)}`, a: model() }],
  ["an ensemble whose step is refused", BATCHER, { m: ensemble(ONE_STEP), a: dynamic("preferred_batch_size: 9") }],
  [
    "an ensemble whose step lists no inputs",
    WIRING,
    { m: ensemble(ONE_STEP), a: `backend: "identity" output ${tensor("OUT")}` },
  ],
  ["a step's output listed twice", WIRING, { m: ensemble(ONE_STEP), a: model(`output ${tensor("OUT")}`) }],
  ["a step's input listed twice", null, { m: ensemble(ONE_STEP), a: model(`input ${tensor("IN")}`) }],
  ["an input that is also an output", null, { m: ensemble(ONE_STEP, `${IO}output ${tensor("IN")}`), a: model() }],
  [
    "a step that writes an input",
    null,
    { m: ensemble(ONE_STEP + step("a", { IN: "OUT" }, { OUT: "IN" })), a: model() },
  ],
  [
    "one tensor into two inputs",
    null,
    { m: ensemble(step("a", { IN: "IN", X: "IN" }, { OUT: "OUT" })), a: TWO_INPUTS },
  ],
  [
    "an ensemble input reshaped to fit",
    null,
    {
      m: ensemble(
        ONE_STEP,
        `input ${tensor("IN", "data_type: TYPE_INT32 dims: [1, 1] reshape { shape: 1 }")} output ${tensor("OUT")}`,
      ),
      a: model(),
    },
  ],
  [
    "an ensemble input reshaped to a scalar",
    MISMATCH,
    {
      m: ensemble(
        ONE_STEP,
        `input ${tensor("IN", "data_type: TYPE_INT32 dims: 1 reshape {}")} output ${tensor("OUT")}`,
      ),
      a: model(),
    },
  ],
  [
    "ensembles inside each other",
    WIRING,
    { m: ensemble(ONE_STEP), a: ensemble(step("m", { IN: "IN" }, { OUT: "OUT" })) },
  ],
  ["a decoupled step in a chain", null, { m: ensemble(CHAIN), a: DECOUPLED, b: DECOUPLED }],
  [
    "a decoupled step with a cache",
    BATCHER,
    { m: `response_cache { enable: true } ${ensemble(CHAIN)}`, a: DECOUPLED, b: model() },
  ],
  [
    "a decoupled stream joined with an input",
    WIRING,
    {
      m: ensemble(step("a", { IN: "IN" }, { OUT: "t" }) + step("b", { IN: "t", X: "IN" }, { OUT: "OUT" })),
      a: DECOUPLED,
      b: TWO_INPUTS,
    },
  ],
  [
    "outputs from two streams",
    WIRING,
    {
      m: ensemble(ONE_STEP + step("b", { IN: "IN" }, { OUT: "Y" }), `${IO}output ${tensor("Y")}`),
      a: DECOUPLED,
      b: model(),
    },
  ],
];
