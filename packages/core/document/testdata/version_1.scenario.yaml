# A scenario of format version 1 that uses every field, so it holds all four loads, of which a run takes one.
# It must always open: add to it, and never change or remove.
$schema: ../../../../schemas/scenario.schema.json
version: 1
name: Everything
repository: ../../../../model_repository
profile: version_1.profile.yaml
set: [rt-detr.instance_group.count=2]
model: ensemble_python
batchSize: 1
priority: 0
timeoutMs: 500
shape: [720, 1280, 3]
concurrency: [1, 4]
requestRate: 20
distribution: bursty
burstSize: 4
cameras: [2, 4]
fps: 10
cameraTiming: drifting
lateFrames: drop
framesInFlight: 2
arrivals:
  - { arrivalMs: 0 }
  - { arrivalMs: 2.5, model: reid, batchSize: 2, priority: 1, timeoutMs: 50, shape: varying, sequenceId: a }
sequenceLength: 10
sequenceLengthVariation: 0
sequences: 8
mix:
  - { weight: 3 }
  - { model: reid, batchSize: 4, priority: 1, timeoutMs: 50, shape: [3], weight: 1 }
costs: { reid: 1.6+0.4n, detect_preprocessing: 20 }
calls:
  detect_postprocessing_reid: [{ model: reid, rows: 6 }]
host: { gpus: 1, cores: 4 }
overrides:
  models: { rt-detr: { deviceShare: 0.9 } }
rateLimit: true
rateLimitResources: ["memory:4", "bus:2:0"]
cacheHitRate: 0.25
sharedMemory: true
seed: 7
requests: 200
slo: { meanMs: 100, p50Ms: 100, p90Ms: 130, p95Ms: 140, p99Ms: 150, minThroughput: 20, maxDropped: 0.01 }
