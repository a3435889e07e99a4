# yaml-language-server: $schema=../../schemas/profile.schema.json
version: 1
description: The detector on an imagined small machine. Every number is assumed, and none was measured.
origin: assumed
host: { gpus: 1, cores: 4, gpuMemoryMb: 16000 }
models:
  rt-detr:
    input: 0.9n
    infer: { ms: 2.5+8.5n, spread: 0.03 }
    deviceShare: 0.95
    instanceMemoryMb: 350+90n
uncertainty: { throughput: 0.05, latency: 0.1 }
