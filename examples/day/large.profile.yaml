# yaml-language-server: $schema=../../schemas/profile.schema.json
version: 1
description: The detector on an imagined large machine. Every number is assumed, and none was measured.
origin: assumed
host: { gpus: 1, cores: 8, gpuMemoryMb: 24000 }
models:
  rt-detr:
    input: 0.5n
    infer: { ms: 2+3n, spread: 0.03 }
    deviceShare: 0.95
    instanceMemoryMb: 350+90n
uncertainty: { throughput: 0.05, latency: 0.1 }
