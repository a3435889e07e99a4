# yaml-language-server: $schema=../schemas/scenario.schema.json
version: 1
name: Cameras that drop late frames
repository: ../model_repository
profile: case_study.profile.yaml
model: ensemble_python
set:
  - detect_postprocessing_reid.instance_group.count=3
cameras: [4, 6, 8]
fps: 10
cameraTiming: drifting
lateFrames: drop
framesInFlight: 2
