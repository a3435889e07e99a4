# yaml-language-server: $schema=../schemas/scenario.schema.json
version: 1
name: 120 cameras
repository: ../model_repository
profile: case_study.profile.yaml
model: ensemble_python
cameras: 120
fps: 10
slo: { p99Ms: 250 }
