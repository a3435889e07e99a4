import json
import time

import triton_python_backend_utils as pb_utils


def keep_busy(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


class TritonPythonModel:
    def initialize(self, args):
        parameters = json.loads(args["model_config"])["parameters"]
        self.base_ms, self.item_ms = (float(parameters[key]["string_value"]) for key in ("base_ms", "item_ms"))
        self.spend = keep_busy if parameters["busy"]["string_value"] == "yes" else time.sleep

    def execute(self, requests):
        inputs = [pb_utils.get_input_tensor_by_name(request, "IN").as_numpy() for request in requests]
        self.spend((self.base_ms + self.item_ms * sum(map(len, inputs))) / 1000)
        return [pb_utils.InferenceResponse([pb_utils.Tensor("OUT", each)]) for each in inputs]
