import numpy as np
import triton_python_backend_utils as pb_utils


class TritonPythonModel:
    def initialize(self, args):
        self.texts = {}

    def answer(self, request):
        word = pb_utils.get_input_tensor_by_name(request, "WORD").as_numpy().item()
        started = request.flags() & pb_utils.TRITONSERVER_REQUEST_FLAG_SEQUENCE_START
        text = (b"" if started else self.texts.pop(request.correlation_id())) + word
        if not request.flags() & pb_utils.TRITONSERVER_REQUEST_FLAG_SEQUENCE_END:
            self.texts[request.correlation_id()] = text
        return pb_utils.InferenceResponse([pb_utils.Tensor("SO_FAR", np.array([[text]], dtype=object))])

    def execute(self, requests):
        return [self.answer(request) for request in requests]
