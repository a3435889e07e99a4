"""Prints the median ms that the repository's own preprocessing takes for the BGR frame on standard input."""

import runpy
import statistics
import sys
import timeit
import types
from pathlib import Path

import cv2
import numpy as np

width, height, repeats = map(int, sys.argv[1:])
# Only Triton has this module, and the function that is timed does not use it.
sys.modules["triton_python_backend_utils"] = types.ModuleType("absent")
model = runpy.run_path(str(Path(__file__).parents[1] / "model_repository/detect_preprocessing/1/model.py"))
cv2.setNumThreads(1)
frames = np.frombuffer(sys.stdin.buffer.read(), np.uint8).reshape(1, height, width, 3)
print(1000 * statistics.median(timeit.repeat(lambda: model["preprocess"](frames), number=1, repeat=repeats)))
