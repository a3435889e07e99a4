import time

import triton_python_backend_utils as pb


class TritonPythonModel:
    """Answers with its input, after 20 ms."""

    def execute(self, requests):
        time.sleep(0.02)
        inputs = [pb.get_input_tensor_by_name(request, "IN").as_numpy() for request in requests]
        return [pb.InferenceResponse([pb.Tensor("OUT", one)]) for one in inputs]
