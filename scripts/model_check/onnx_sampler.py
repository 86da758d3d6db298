"""An .onnx model of many operators, in floats or as ONNX Runtime quantizes it."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

FORMS = {
    "qdq": (quantization.QuantFormat.QDQ, quantization.QuantType.QInt8),
    "qlinear": (quantization.QuantFormat.QOperator, quantization.QuantType.QUInt8),
}


class Sampler:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape: int, low: float = -1) -> str:
        return self.constant(self.random.uniform(low, 1, shape).astype(np.float32))

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], f"n{output}", **attributes))
        return output

    def model(self, shape: list[int | str]) -> onnx.ModelProto:
        used = {name for node in self.nodes for name in node.input}
        ends = [node.output[0] for node in self.nodes if node.output[0] not in used]
        graph = helper.make_graph(
            self.nodes,
            "sample",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in ends],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def float_model(random: np.random.Generator, is_quantized: bool) -> onnx.ModelProto:
    s = Sampler(random)
    y = s.op("Conv", "x", s.weights(4, 3, 3, 2), s.weights(4), auto_pad="SAME_LOWER")
    statistics = [s.weights(4), s.weights(4), s.weights(4), s.weights(4, low=0.5)]
    y = s.op("Relu", s.op("BatchNormalization", y, *statistics))
    z = s.op("Conv", y, s.weights(4, 1, 3, 3), group=4, pads=[1, 1, 1, 1])
    gate = s.op("Conv", s.op("GlobalAveragePool", z), s.weights(4, 4, 1, 1), s.weights(4))
    total = s.op("Add", s.op("Mul", z, s.op("Sigmoid", gate)), y)
    pooled = s.op("AveragePool", total, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1])
    largest = s.op("MaxPool", z, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1])
    joined = s.op("Concat", pooled, s.op("LeakyRelu", largest, alpha=0.2), axis=1)
    s.op("Conv", joined, s.weights(2, 4, 1, 1), group=2)

    sizes = s.op("Shape", joined)
    doubled = s.op("Mul", s.op("Slice", sizes, s.integers(2), s.integers(4)), s.integers(2, 2))
    kept = s.op("Gather", sizes, s.integers(0, 1))
    s.op("Resize", joined, "", "", s.op("Concat", kept, doubled, axis=0))
    rows = s.op("Reshape", s.op("Transpose", joined, perm=[0, 2, 3, 1]), s.integers(0, -1, 8))
    s.op("MatMul", rows, s.weights(8, 3))
    features = s.op("Flatten", s.op("GlobalAveragePool", joined))
    scores = s.op("Gemm", features, s.weights(5, 8), s.weights(5), transB=1)
    # ONNX Runtime has no integer kernels for these.
    if not is_quantized:
        s.op("Softmax", scores)
        s.op("ConvTranspose", pooled, s.weights(4, 1, 3, 3), strides=[2, 2], group=2)
        padded = s.op("Pad", largest, s.integers(0, 0, 1, 0, 0, 0, 0, 2), mode="reflect")
        s.op("DepthToSpace", s.op("PRelu", padded, s.weights(4, 1, 1)), blocksize=2, mode="CRD")
        s.op("ReduceMean", s.op("Softmax", z, axis=1), axes=[2], keepdims=0)
    return s.model(["batch", 3, "height", "width"])


class OneInput(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, data: NDArray[Any]) -> None:
        self.feeds = iter([{"x": data}])

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self.feeds, None)


def sample_onnx(form: str, side: int, random: np.random.Generator, path: Path) -> NDArray[Any]:
    """Writes the model, and returns an input for it."""
    data = random.uniform(-2, 2, (1, 3, side, side + 1)).astype(np.float32)
    model = float_model(random, form in FORMS)
    if form not in FORMS:
        location = path.with_suffix(".data")
        location.unlink(missing_ok=True)
        onnx.save(
            model, path, save_as_external_data=True, location=location.name, size_threshold=99
        )
        return data
    onnx.save(model, path)
    layout, weight_type = FORMS[form]
    logging.disable(logging.WARNING)  # Its advice is about accuracy.
    quantization.quantize_static(
        path,
        path,
        OneInput(data),
        quant_format=layout,
        per_channel=form == "qdq",
        activation_type=weight_type,
        weight_type=weight_type,
    )
    return data
