"""Answers the tests' questions with real OpenCV, Pillow, NumPy and ONNX Runtime: one JSON line in, one out."""

import asyncio
import base64
import hashlib
import inspect
import json
import runpy
import sys
import traceback
from pathlib import Path

import cv2
import numpy as np
import triton_python_backend_utils as pb_utils


def opencv_resize(pixels, width, height):
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def pillow_resize(pixels, width, height):
    from PIL import Image

    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.BILINEAR))


def opencv_decode(file):
    return cv2.imdecode(file, cv2.IMREAD_COLOR)


@np.errstate(over="ignore")
def fp16(values):
    return values.astype(np.float16).astype(np.float32)


def load(folder):
    """Starts a model as Triton does, with its version folder on the path, and forgets the modules it brought."""
    path = list(sys.path)
    sys.path.append(str(Path(folder, "1")))
    try:
        model = runpy.run_path(str(Path(folder, "1", "model.py")))["TritonPythonModel"]()
    finally:
        sys.path[:] = path
        sys.modules.pop("postprocess", None)
    if hasattr(model, "initialize"):
        model.initialize({})
    return model


def execute(folder, requests, gain=1, failing_call=None):
    """Runs one batch through a model. Its calls get `gain` times the sums of 128 equal parts of each crop."""
    calls = []

    def reid(request):
        crops = pb_utils.get_input_tensor_by_name(request, "crops").as_numpy()
        digest = hashlib.sha256(crops.tobytes()).hexdigest()
        calls.append(dict(model=request.model_name, shape=crops.shape, digest=digest, beside=pb_utils.in_flight))
        if len(calls) - 1 == failing_call:
            return pb_utils.InferenceResponse(error=pb_utils.TritonError("reid is not ready"))
        sums = gain * crops.reshape(len(crops), 128, -1).sum(axis=2, dtype=np.float64)
        return pb_utils.InferenceResponse([pb_utils.Tensor("descriptors", sums.astype(np.float32))])

    pb_utils.callee = reid
    batch = [pb_utils.InferenceRequest([pb_utils.Tensor(*item) for item in inputs.items()]) for inputs in requests]
    responses = load(folder).execute(batch)
    if inspect.iscoroutine(responses):
        responses = asyncio.run(responses)
    responses = [{"error": each.error().message()} if each.has_error() else dict(each.tensors) for each in responses]
    return {"responses": responses, "calls": calls}


def decode_array(value):
    if "base64" not in value:
        return value
    return np.frombuffer(base64.b64decode(value["base64"]), value["type"]).reshape(value["shape"])


def encode_array(array):
    return {"shape": array.shape, "type": array.dtype.name, "base64": base64.b64encode(array.tobytes()).decode()}


FUNCTIONS = {each.__name__: each for each in (opencv_resize, pillow_resize, opencv_decode, fp16, execute)}

for line in sys.stdin:
    name, arguments = json.loads(line, object_hook=decode_array)
    try:
        reply = {"result": FUNCTIONS[name](**arguments)}
    except Exception:
        reply = {"raised": traceback.format_exc()}
    print(json.dumps(reply, default=encode_array), flush=True)
