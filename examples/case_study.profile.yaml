# yaml-language-server: $schema=../schemas/profile.schema.json
version: 1
description: >-
  Costs for model_repository on one small workstation GPU, with 1280x720 frames. Every number is assumed: none was
  measured. They are of the size that gives the 70 to 75 FPS of Triton server issue 8740. Run tritonsim calibrate on your
  own measurements before you act on a prediction.
origin: assumed

host: { gpus: 1, cores: 8, gpuMemoryMb: 6000, baseMemoryMb: 400, clientOnHost: true }

overheads:
  protocol: grpc
  requestMs: 0.4
  replyMs: 0.3
  megabyteMs: 0.7
  cores: 1
  dispatchMs: 0.1
  responseMs: 0.1
  stepMs: 0.05
  spread: 0.3

# Times are milliseconds for n items.
models:
  detect_preprocessing:
    input: 0.8n
    infer: { ms: 1+22n, spread: 0.1 }
    output: 2.5n
  detect_preprocessing_dali:
    input: 0.6n
    infer: { ms: 1+0.9n, spread: 0.05 }
    deviceShare: 0.5
    instanceMemoryMb: 300+15n
  rt-detr:
    input: 0.9n
    infer: { ms: 2.5+8.5n, spread: 0.03 }
    output: 0.1n
    deviceShare: 0.95
    instanceMemoryMb: 350+90n
  reid:
    input: 0.08n
    infer: { ms: 1.6+0.4n, spread: 0.03 }
    deviceShare: 0.8
    instanceMemoryMb: 150+4n
  detect_postprocessing_reid:
    input: 0.9n
    infer: { ms: 0.5+6n, spread: 0.1 }
    output: 0.2n
    beforeCalls: 0.9
    calls:
      - { model: reid, rows: { poisson: 6 }, callMs: 0.5, rowMs: 1.2 }
  detect_postprocessing_reid_overlapped:
    input: 0.9n
    infer: { ms: 0.5+6n, spread: 0.1 }
    output: 0.2n
    beforeCalls: 0.9
    calls:
      - { model: reid, rows: { poisson: 6 }, callMs: 0.5, rowMs: 1.2, overlapped: true }
  ensemble_python: { inputBytes: 2764800 }
  ensemble_overlapped: { inputBytes: 2764800 }
  ensemble_dali: { inputBytes: 2764800 }
  ensemble_client: { inputBytes: 7680000 }

# Clients that work between their calls. Name one with -m, as you would a model.
pipelines:
  single:
    threads: 4
    steps:
      - work: { ms: 22n, spread: 0.1 }
      - model: rt-detr
      - work: { ms: 6n, spread: 0.1 }
      - { model: reid, rows: { poisson: 6 }, rowMs: 1.2 }
  client_preprocessing:
    threads: 4
    steps:
      - work: { ms: 22n, spread: 0.1 }
      - model: ensemble_client

uncertainty: { throughput: 0.2, latency: 0.25 }
