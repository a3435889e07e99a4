version: 1
name: Ensemble, Python
repository: ../../model_repository
profile: postprocessing.profile.yaml
model: python
concurrency: 48
set:
  - rt-detr.backend=tensorrt
  - reid.backend=tensorrt
  - detect_preprocessing.instance_group.count=4
  - detect_preprocessing_dali.instance_group.count=4
  - detect_postprocessing_reid.instance_group.count=2
  - rt-detr.max_batch_size=4
