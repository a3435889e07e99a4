"""Decodes detections and describes their crops. A batch's calls to reid are in flight together, to be merged."""

import asyncio
import sys
from pathlib import Path

import triton_python_backend_utils as pb_utils

sys.path.append(str(Path(__file__).parents[2] / "detect_postprocessing_reid" / "1"))
from postprocess import Detections  # noqa: E402


class TritonPythonModel:
    async def execute(self, requests):
        return list(await asyncio.gather(*(self.respond(request) for request in requests)))

    async def respond(self, request):
        detections = Detections(request)
        # Each call starts when it is made, so reid works while the next request's crops are cut.
        calls = [pb_utils.InferenceRequest(model_name="reid", **call).async_exec() for call in detections.reid_calls()]
        return detections.respond(await asyncio.gather(*calls))
