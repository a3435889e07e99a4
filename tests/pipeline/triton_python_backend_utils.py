"""A mock of the little that the repository's models use of Triton's module. A test supplies `callee`."""

import asyncio
from collections import namedtuple

TRITONSERVER_MEMORY_CPU = "cpu"
PreferredMemory = namedtuple("PreferredMemory", "kind device")

# Takes an InferenceRequest and gives an InferenceResponse.
callee = None
in_flight = 0


class Tensor(namedtuple("Tensor", "name values")):
    def as_numpy(self):
        return self.values


class TritonError(namedtuple("TritonError", "text")):
    def message(self):
        return self.text


class InferenceResponse:
    def __init__(self, output_tensors=(), error=None):
        self.tensors, self.failure = output_tensors, error

    def has_error(self):
        return self.failure is not None

    def error(self):
        return self.failure


class InferenceRequest:
    def __init__(self, inputs, model_name=None, requested_output_names=(), preferred_memory=None):
        self.tensors, self.model_name = inputs, model_name

    def exec(self):
        return callee(self)

    def async_exec(self):
        global in_flight
        response = callee(self)
        in_flight += 1

        async def arrive():
            global in_flight
            await asyncio.sleep(0)
            in_flight -= 1
            return response

        return asyncio.ensure_future(arrive())


def get_input_tensor_by_name(holder, name):
    return next(tensor for tensor in holder.tensors if tensor.name == name)


get_output_tensor_by_name = get_input_tensor_by_name
