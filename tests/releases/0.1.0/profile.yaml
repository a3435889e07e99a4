version: 1
host:
  cores: 8
  clientOnHost: true
  origin:
    cores: measured
    clientOnHost: measured
overheads:
  requestMs: 0.3058
  replyMs: 0.3058
  megabyteMs: 1
  cores: 1
  dispatchMs: 0.08
  responseMs: 0.0703
  stepMs: 0.04
  turnaroundMs: 2.556
  spread: 0.3499
  origin:
    requestMs: assumed
    replyMs: assumed
    megabyteMs: assumed
    cores: assumed
    dispatchMs: assumed
    responseMs: assumed
    stepMs: assumed
    turnaroundMs: assumed
    spread: assumed
models:
  preprocess:
    input: 0.0049n
    infer:
      ms: 0.9476+8.528n
      spread: 0.0627
    output: 0.0284n
    cores: 1
    measuredOn: cpu
    origin:
      input: measured
      infer: measured
      output: measured
      cores: assumed
  detector:
    input: 0.0044n
    infer:
      ms: 0.8684+7.816n
      spread: 0.0627
    output: 0.0274n
    cores: 1
    measuredOn: cpu
    origin:
      input: measured
      infer: measured
      output: measured
      cores: assumed
  reid:
    input: 0.001n
    infer:
      ms: 1.165+1.747n
      spread: 0.0627
    output: 0.0056n
    cores: 1
    measuredOn: cpu
    origin:
      input: measured
      infer: measured
      output: measured
      cores: assumed
  postprocess:
    input: 0.0335n
    infer:
      ms: 0.7756+6.981n
      spread: 0.0627
    output: 1.022n
    cores: 1
    calls:
      - model: reid
        rate: 1
        rows: 6
    origin:
      input: measured
      infer: fitted
      output: measured
      cores: assumed
      calls: measured
uncertainty:
  throughput: 0.1461
  latency: 0.1095
  alternatives:
    - reason: the time of preprocess at batches other than 1
      models:
        preprocess:
          infer:
            ms: 9.476n
            spread: 0.0627
    - reason: the time of preprocess at batches other than 1
      models:
        preprocess:
          infer:
            ms: 2.843+6.633n
            spread: 0.0627
    - reason: the cores that preprocess keeps busy
      models:
        preprocess: { cores: 0.5 }
    - reason: the cores that preprocess keeps busy
      models:
        preprocess: { cores: 0.75 }
    - reason: the time of detector at batches other than 1
      models:
        detector:
          infer:
            ms: 8.684n
            spread: 0.0627
    - reason: the time of detector at batches other than 1
      models:
        detector:
          infer:
            ms: 2.605+6.079n
            spread: 0.0627
    - reason: the cores that detector keeps busy
      models:
        detector: { cores: 0.5 }
    - reason: the cores that detector keeps busy
      models:
        detector: { cores: 0.75 }
    - reason: the time of reid at batches other than 6
      models:
        reid:
          infer:
            ms: 1.941n
            spread: 0.0627
    - reason: the time of reid at batches other than 6
      models:
        reid:
          infer:
            ms: 3.494+1.359n
            spread: 0.0627
    - reason: the cores that reid keeps busy
      models:
        reid: { cores: 0.5 }
    - reason: the cores that reid keeps busy
      models:
        reid: { cores: 0.75 }
    - reason: the time of postprocess near batch 1
      models:
        postprocess:
          infer:
            ms: 0.6962+6.266n
            spread: 0.0627
    - reason: the time of postprocess near batch 1
      models:
        postprocess:
          infer:
            ms: 0.8641+7.777n
            spread: 0.0627
    - reason: the time of postprocess at batches other than 1
      models:
        postprocess:
          infer:
            ms: 7.756n
            spread: 0.0627
    - reason: the time of postprocess at batches other than 1
      models:
        postprocess:
          infer:
            ms: 2.327+5.429n
            spread: 0.0627
    - reason: the cores that postprocess keeps busy
      models:
        postprocess: { cores: 0.5 }
    - reason: the cores that postprocess keeps busy
      models:
        postprocess: { cores: 0.75 }
runs:
  - name: printout.txt
    model: pipeline
    batchSize: 1
    configs:
      preprocess: |
        backend: "delay"
        max_batch_size: 8
        input [ { name: "image" data_type: TYPE_FP32 dims: [ 4 ] } ]
        output [ { name: "tensor" data_type: TYPE_FP32 dims: [ 4 ] } ]
        instance_group [ { count: 1 kind: KIND_CPU } ]
        parameters { key: "base_ms" value { string_value: "9" } }
        parameters { key: "per_item_ms" value { string_value: "0" } }
      detector: |
        backend: "delay"
        max_batch_size: 8
        input [ { name: "tensor" data_type: TYPE_FP32 dims: [ 4 ] } ]
        output [ { name: "boxes" data_type: TYPE_FP32 dims: [ 4 ] } ]
        instance_group [ { count: 1 kind: KIND_CPU } ]
        dynamic_batching {}
        parameters { key: "base_ms" value { string_value: "6" } }
        parameters { key: "per_item_ms" value { string_value: "2" } }
      reid: |
        backend: "delay"
        max_batch_size: 64
        input [ { name: "crops" data_type: TYPE_FP32 dims: [ 4 ] } ]
        output [ { name: "descriptors" data_type: TYPE_FP32 dims: [ 4 ] } ]
        instance_group [ { count: 1 kind: KIND_CPU } ]
        dynamic_batching {}
        parameters { key: "base_ms" value { string_value: "8" } }
        parameters { key: "per_item_ms" value { string_value: "0.5" } }
      postprocess: |
        backend: "python"
        max_batch_size: 8
        input [ { name: "boxes" data_type: TYPE_FP32 dims: [ 4 ] } ]
        output [ { name: "descriptors" data_type: TYPE_FP32 dims: [ 4 ] } ]
        instance_group [ { count: 1 kind: KIND_CPU } ]
      pipeline: |
        platform: "ensemble"
        max_batch_size: 8
        input [ { name: "image" data_type: TYPE_FP32 dims: [ 4 ] } ]
        output [ { name: "descriptors" data_type: TYPE_FP32 dims: [ 4 ] } ]
        ensemble_scheduling {
          step [
            {
              model_name: "preprocess"
              model_version: -1
              input_map { key: "image" value: "image" }
              output_map { key: "tensor" value: "tensor" }
            },
            {
              model_name: "detector"
              model_version: -1
              input_map { key: "tensor" value: "tensor" }
              output_map { key: "boxes" value: "boxes" }
            },
            {
              model_name: "postprocess"
              model_version: -1
              input_map { key: "boxes" value: "boxes" }
              output_map { key: "descriptors" value: "descriptors" }
            }
          ]
        }
    points:
      - concurrency: 8
        throughput: 51.247
        latencyMs: { mean: 153.844, p50: 154.023, p90: 166.895, p95: 169.662, p99: 175.695 }
