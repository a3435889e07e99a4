"""Answers the tests' questions with the real OpenCV, Pillow, NumPy, torchvision and Ultralytics."""

import json
import os
import tempfile

import cv2
import numpy as np
import triton_python_backend_utils as pb_utils

# On import, Ultralytics would look for a network and write its settings to the home folder.
SETTINGS = tempfile.TemporaryDirectory()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=SETTINGS.name)


def opencv_resize(pixels, width, height):
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def pillow_resize(pixels, width, height):
    from PIL import Image

    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.BILINEAR))


def opencv_decode(file):
    return cv2.imdecode(file, cv2.IMREAD_COLOR)


@np.errstate(over="ignore")
def fp16(values):
    return values.astype(np.float16)


def opencv_nms(rows, iou):
    boxes = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    return np.array(cv2.dnn.NMSBoxes(boxes.tolist(), rows[:, 4].tolist(), 0, iou), np.int32).ravel()


def torchvision_nms(rows, iou, agnostic):
    import torch
    from torchvision.ops import batched_nms, nms

    boxes, scores, labels = (torch.from_numpy(part) for part in (rows[:, :4], rows[:, 4], rows[:, 5]))
    return (nms(boxes, scores, iou) if agnostic else batched_nms(boxes, scores, labels, iou)).numpy()


def torchvision_input(pixels, width, height, side, mean, std):
    from PIL import Image
    from torchvision import transforms as t

    steps = [t.Resize(side), t.CenterCrop((height, width)), t.ToTensor(), t.Normalize(mean, std)]
    return t.Compose(steps)(Image.fromarray(pixels)).numpy()


def ultralytics_letterbox(pixels, width, height):
    from ultralytics.data.augment import LetterBox

    return LetterBox((height, width))(image=pixels)


def ultralytics_scale_boxes(boxes, size, frame):
    from ultralytics.utils.ops import scale_boxes

    return scale_boxes((size["height"], size["width"]), boxes, (frame["height"], frame["width"]))


def ultralytics_detect(head, confidence, iou, agnostic, v5):
    import torch
    from ultralytics.utils.nms import non_max_suppression

    if v5:
        # The package reads only heads with no objectness. YOLOv5 multiplies the classes' scores by it.
        head = np.hstack([head[:, :4], head[:, 5:] * head[:, 4:5]]).T
    return non_max_suppression(torch.from_numpy(head)[None], confidence, iou, agnostic=agnostic)[0].numpy()


class TritonPythonModel:
    def execute(self, requests):
        inputs = {tensor.name(): tensor.as_numpy() for tensor in requests[0].inputs()}
        name, shape, keywords = json.loads(inputs.pop("call")[0])
        result = globals()[name](inputs.popitem()[1].reshape(shape), **keywords)
        return [pb_utils.InferenceResponse([pb_utils.Tensor("result", result)])]
