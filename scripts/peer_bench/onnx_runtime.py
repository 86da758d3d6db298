"""ONNX Runtime on the CPU, with every optimisation."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from peer_bench import timing
from peer_bench.suites import Layer


def _model(layer: Layer, image: NDArray[Any]) -> bytes:
    shape = (layer.outputs, layer.inputs // layer.groups, *layer.kernel)
    random = np.random.default_rng(1)
    attributes: dict[str, Any] = {
        "strides": layer.strides,
        "pads": layer.pads * 2,
        "dilations": layer.dilations,
        "group": layer.groups,
    }
    constants: dict[str, Any]
    if image.dtype == np.float32:
        constants = {"w": random.standard_normal(shape, dtype=np.float32)}
        node = helper.make_node("Conv", ["x", *constants], ["y"], **attributes)
    else:
        constants = {
            "x_scale": np.float32(0.02),
            "x_zero": np.uint8(123),
            "w": random.integers(-127, 128, shape, np.int8),
            "w_scale": np.float32(0.01),
            "w_zero": np.int8(0),
            "y_scale": np.float32(1),
            "y_zero": np.uint8(131),
        }
        # The form that its optimiser gives a layer within a network.
        attributes |= {"domain": "com.microsoft", "channels_last": 1}
        node = helper.make_node("QLinearConv", ["x", *constants], ["y"], **attributes)
    element = helper.np_dtype_to_tensor_dtype(image.dtype)
    graph = helper.make_graph(
        [node],
        layer.name,
        [helper.make_tensor_value_info("x", element, image.shape)],
        [helper.make_tensor_value_info("y", element, None)],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


class OnnxRuntime:
    def __init__(self) -> None:
        self.threads = len(os.sched_getaffinity(0))
        self.name = "ONNX Runtime"
        self.version = f"{onnxruntime.__version__} on {self.threads} threads"
        self.dtypes = ["float32", "int8"]

    def time_us(self, layer: Layer, dtype: str, budget_ms: float) -> float:
        """int8 stands for its fastest 8-bit form: uint8 inputs by int8 weights."""
        random = np.random.default_rng(2)
        image: NDArray[Any]
        if dtype == "float32":
            image = random.standard_normal((layer.batch, layer.inputs, *layer.size), np.float32)
        else:
            image = random.integers(0, 256, (layer.batch, *layer.size, layer.inputs), np.uint8)
        return self.time_model(_model(layer, image), image, budget_ms)[0]

    def time_model(
        self, model: bytes | Path, image: NDArray[Any], budget_ms: float
    ) -> tuple[float, NDArray[Any]]:
        """The microseconds of a pass, and its output."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        (output,) = session.run(None, {"x": image})
        # Bound tensors are neither copied nor allocated by a run.
        binding = session.io_binding()
        binding.bind_cpu_input("x", image)
        name = session.get_outputs()[0].name
        binding.bind_output(name, "cpu", 0, output.dtype, output.shape, output.ctypes.data)

        def run(count: int) -> None:
            for _ in range(count):
                session.run_with_iobinding(binding)

        return timing.median_us(run, budget_ms), output
