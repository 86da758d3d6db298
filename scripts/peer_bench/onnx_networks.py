"""MobileNet v2 and ResNet-18 as ONNX files, with random weights and BatchNorm folded."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

SHAPE = (1, 3, 224, 224)
CLASSES = 1000

Attribute = int | list[int]


def image() -> NDArray[np.float32]:
    return np.random.default_rng(2).standard_normal(SHAPE, dtype=np.float32)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.channels = {"x": SHAPE[1]}
        self.random = np.random.default_rng(1)

    def constant(self, values: ArrayLike) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def add(self, op: str, *inputs: str, **attributes: Attribute) -> str:
        name = f"{op.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name))
        self.nodes[-1].attribute.extend(helper.make_attribute(*it) for it in attributes.items())
        self.channels[name] = self.channels[inputs[0]]
        return name

    def weighted(self, op: str, x: str, shape: tuple[int, ...], **attributes: Attribute) -> str:
        # This deviation lets the values neither fade nor grow.
        weights = self.random.normal(0, math.sqrt(1.5 / math.prod(shape[1:])), shape)
        bias = self.random.normal(0, 0.1, shape[0])
        y = self.add(op, x, self.constant(weights), self.constant(bias), **attributes)
        self.channels[y] = shape[0]
        return y

    def conv(self, x: str, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> str:
        shape = (outputs, self.channels[x] // groups, kernel, kernel)
        pads = [kernel // 2] * 4
        return self.weighted("Conv", x, shape, strides=[stride] * 2, pads=pads, group=groups)

    def relu6(self, x: str) -> str:
        return self.add("Clip", x, self.constant(0), self.constant(6))


def _mobilenet_v2(graph: _Graph) -> str:
    x = graph.relu6(graph.conv("x", 32, 3, 2))
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (outputs, blocks, stride) in enumerate(stages):
        for block in range(blocks):
            y = graph.relu6(graph.conv(x, 6 * graph.channels[x], 1)) if stage > 0 else x
            width = graph.channels[y]
            y = graph.relu6(graph.conv(y, width, 3, 1 if block else stride, groups=width))
            y = graph.conv(y, outputs, 1)
            x = graph.add("Add", x, y) if block else y
    return graph.relu6(graph.conv(x, 1280, 1))


def _resnet18(graph: _Graph) -> str:
    x = graph.add("Relu", graph.conv("x", 64, 7, 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // graph.channels[x]
        y = graph.conv(graph.add("Relu", graph.conv(x, outputs, 3, stride)), outputs, 3)
        shortcut = graph.conv(x, outputs, 1, stride) if stride > 1 else x
        x = graph.add("Relu", graph.add("Add", y, shortcut))
    return x


NETWORKS: dict[str, Callable[[_Graph], str]] = {
    "mobilenet_v2": _mobilenet_v2,
    "resnet18": _resnet18,
}


def write_float32(network: str, path: Path) -> None:
    graph = _Graph()
    x = graph.add("Flatten", graph.add("GlobalAveragePool", NETWORKS[network](graph)))
    y = graph.weighted("Gemm", x, (CLASSES, graph.channels[x]), transB=1)
    whole = helper.make_graph(
        graph.nodes,
        network,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, SHAPE)],
        [helper.make_tensor_value_info(y, TensorProto.FLOAT, (1, CLASSES))],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(whole, opset_imports=opsets, ir_version=8), path)


class _OneBatch:
    def __init__(self, images: NDArray[np.float32]) -> None:
        self.feeds = iter([{"x": images}])

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self.feeds, None)


def write_8bit(float32_path: Path, path: Path, images: NDArray[np.float32]) -> None:
    """QDQ with uint8 activations and int8 weights, which is ONNX Runtime's fastest on x86-64."""
    quantization.quantize_static(
        float32_path,
        path,
        _OneBatch(images),
        per_channel=True,
        reduce_range=True,  # or its sums saturate on AVX2, and the outputs cannot be compared
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )
