# The load and the limits that a change to model_repository is held to. Paths are relative to this file.
version: 1
name: four cameras
profile: case_study.profile.yaml
model: ensemble_python
cameras: 4
fps: 10
slo: { p99Ms: 150, maxDropped: 0.01 }
