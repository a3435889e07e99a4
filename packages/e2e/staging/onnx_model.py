"""Runs the model.onnx beside it on one CPU thread, for a Triton that has the Python backend but not ONNX Runtime's."""

from pathlib import Path

import numpy as np
import onnxruntime
import triton_python_backend_utils as pb_utils


class TritonPythonModel:
    def initialize(self, args):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        path = str(Path(__file__).with_name("model.onnx"))
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.input = self.session.get_inputs()[0].name
        self.outputs = [output.name for output in self.session.get_outputs()]

    def execute(self, requests):
        parts = [pb_utils.get_input_tensor_by_name(request, self.input).as_numpy() for request in requests]
        results = self.session.run(self.outputs, {self.input: np.concatenate(parts) if len(parts) > 1 else parts[0]})
        cuts = np.cumsum([len(part) for part in parts[:-1]], dtype=int)
        return [
            pb_utils.InferenceResponse([pb_utils.Tensor(*output) for output in zip(self.outputs, own, strict=True)])
            for own in zip(*(np.split(result, cuts) for result in results), strict=True)
        ]
