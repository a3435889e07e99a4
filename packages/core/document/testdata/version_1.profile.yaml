# A profile of format version 1 that uses every field. It must always open: add to it, and never change or remove.
$schema: ../../../../schemas/profile.schema.json
version: 1
description: Made up, for the tests.
origin: assumed
host:
  gpus: 2
  cores: 8
  gpu: A made-up card
  gpuMemoryMb: 16000
  baseMemoryMb: 400
  memoryHeadroom: 0.1
  gpuSharing: interleaved
  gpuSwitchCost: 0.05
  linkGbps: 10
  clientOnHost: true
  origin: { cores: measured }
overheads:
  requestMs: 0.4
  replyMs: 0.3
  megabyteMs: 0.7
  cores: 0.5
  dispatchMs: 0.1
  responseMs: 0.1
  stepMs: 0.05
  turnaroundMs: 0.2
  spread: 0.3
  origin: { requestMs: fitted }
models:
  rt-detr:
    input: 0.9n
    infer: { ms: { 1: 10, 4: 34, 8: 66 }, spread: 0.03, distribution: lognormal, steps: true }
    output: 0.1
    deviceShare: { 1: 0.8, 8: 0.95 }
    cores: 1
    responseMs: 0.2
    inputsConsumed: 0.3
    onCpu: { input: 0.1, infer: { ms: 200n, distribution: exponential }, output: 0.1 }
    measuredOn: gpu
    cache: { hitRate: 0.1, hitMs: 0.5 }
    instanceMemoryMb: 350+90n
    inputBytes: 4915200
    outputBytes: 100800
    origin: { infer: measured, deviceShare: fitted, cores: assumed }
  reid: { infer: { 1: 2, 16: 8 } }
  detect_preprocessing: { infer: 1+22n }
  detect_postprocessing_reid:
    infer: 0.5+6n
    beforeCalls: 0.9
    calls:
      - { model: reid, rate: 0.8, rows: { poisson: 6 }, overlapped: true, callMs: 0.5, rowMs: 1.2 }
      - { model: reid, rows: { weights: { 0: 9, 2: 1 } } }
  ensemble_python:
    stepRows: { rt-detr: 1 }
pipelines:
  single:
    threads: 4
    steps:
      - work: 22n
      - { model: rt-detr, rate: 1, rows: 1, callMs: 0.1, rowMs: 0.1 }
uncertainty:
  throughput: 0.02
  latency: 0.05
  alternatives:
    - reason: how instances overlap
      host: { gpuSwitchCost: 0.2 }
      overheads: { stepMs: 0.1 }
      models: { rt-detr: { deviceShare: 1 } }
      pipelines: { single: { steps: [{ model: rt-detr }] } }
runs:
  - name: first
    model: reid
    batchSize: 1
    configs:
      reid: |
        max_batch_size: 16
    points:
      - { concurrency: 1, throughput: 400, latencyMs: { mean: 2.5, p50: 2.4, p90: 2.7, p95: 2.8, p99: 3 } }
      - { requestRate: 100, throughput: 100, latencyMs: {} }
