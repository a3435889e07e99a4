version: 1
name: Cameras on the example pipeline
repository: ../../../examples/explain/model_repository
profile: profile.yaml
model: pipeline
set: [postprocess.instance_group.count=2]
cameras: [1, 2]
fps: 5
cameraTiming: drifting
lateFrames: drop
host: { cores: 8, gpuSharing: turns }
overrides:
  overheads: { cores: 1, turnaroundMs: 0.1 }
slo: { p99Ms: 1000, maxDropped: 0.05 }
