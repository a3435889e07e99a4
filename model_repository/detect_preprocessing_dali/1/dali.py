"""The steps of detect_preprocessing as a DALI pipeline, which the backend serialises when it loads the model."""

from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.plugin.triton import autoserialize

SIDE = 640


@autoserialize
@pipeline_def(batch_size=4, num_threads=1, device_id=0)
def preprocess():
    frames = fn.external_source(name="image", dtype=types.UINT8, ndim=3, layout="HWC").gpu()
    # DALI antialiases unless told not to, and OpenCV's INTER_LINEAR never does.
    resized = fn.resize(frames, resize_x=SIDE, resize_y=SIDE, interp_type=types.INTERP_LINEAR, antialias=False)
    rgb = fn.color_space_conversion(resized, image_type=types.BGR, output_type=types.RGB)
    return fn.crop_mirror_normalize(rgb, dtype=types.FLOAT, output_layout="CHW", mean=0.0, std=255.0)
