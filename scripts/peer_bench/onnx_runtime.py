"""ONNX Runtime's float32 Conv on the CPU, with every optimisation and its own layout."""

import os

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from peer_bench import timing
from peer_bench.suites import Layer


def _model(layer: Layer) -> bytes:
    shape = (layer.outputs, layer.inputs // layer.groups, *layer.kernel)
    weights = np.random.default_rng(1).standard_normal(shape, dtype=np.float32)
    node = helper.make_node(
        "Conv",
        ["x", "w"],
        ["y"],
        strides=layer.strides,
        pads=layer.pads * 2,
        dilations=layer.dilations,
        group=layer.groups,
    )
    input_shape = [layer.batch, layer.inputs, *layer.size]
    graph = helper.make_graph(
        [node],
        layer.name,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return bytes(model.SerializeToString())


class OnnxRuntime:
    def __init__(self) -> None:
        self.threads = len(os.sched_getaffinity(0))
        self.name = "ONNX Runtime"
        self.version = f"{onnxruntime.__version__} on {self.threads} threads"

    def time_us(self, layer: Layer, budget_ms: float) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(_model(layer), options, ["CPUExecutionProvider"])
        shape = (layer.batch, layer.inputs, *layer.size)
        image = np.random.default_rng(2).standard_normal(shape, dtype=np.float32)
        output = np.empty((layer.batch, layer.outputs, *layer.output_size), np.float32)
        # Bound tensors are neither copied nor allocated by a run.
        binding = session.io_binding()
        binding.bind_cpu_input("x", image)
        binding.bind_output("y", "cpu", 0, np.float32, output.shape, output.ctypes.data)

        def run(count: int) -> None:
            for _ in range(count):
                session.run_with_iobinding(binding)

        return timing.median_us(run, budget_ms)
