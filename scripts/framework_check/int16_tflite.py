"""Random TensorFlow Lite operators on int16 tensors."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .layer import Array, Encoding
from .tflite_model import ModelBuilder, set_options

FRACTIONS = 2.0**-15


class Graph:
    """A model of one int16 input. Each draw adds operators on it, and returns their result."""

    def __init__(self, seed: int, shape: tuple[int, ...], *, has_round_scales: bool) -> None:
        self.random = np.random.default_rng(seed)
        self.has_round_scales = has_round_scales
        self.builder = ModelBuilder()
        self.shape = shape
        self.scale = self.near(2.0**-12)
        self.input = self.builder.variable(shape, Encoding("int16", (self.scale,)))
        self.values = self.integers(shape, "int16")

    def near(self, scale: float) -> float:
        exponent = np.log2(scale) + self.random.uniform(-1.5, 1.5)
        return float(np.float32(2 ** (np.round(exponent) if self.has_round_scales else exponent)))

    def pick(self, *choices: int) -> int:
        return int(self.random.choice(choices))

    def integers(self, shape: tuple[int, ...], dtype: str) -> Array:
        most = np.iinfo(dtype).max
        return self.random.integers(-most, most + 1, shape).astype(dtype)

    def indices(self, values: object) -> int:
        return self.builder.constant(np.array(values, np.int32), Encoding("int32"))

    def add(
        self, name: str, inputs: Sequence[int], to: float | Encoding, table: str = "", **of: object
    ) -> int:
        operator = schema.OperatorT()
        encoding = to if isinstance(to, Encoding) else Encoding("int16", (to,))
        operator.inputs, operator.outputs = list(inputs), [self.builder.variable((), encoding)]
        if table:
            set_options(operator, f"{table}Options", **of)
        self.builder.add(name, operator)
        return int(operator.outputs[0])

    def joined(self, results: Sequence[int]) -> int:
        rows = [self.add("RESHAPE", [it, self.indices([-1])], 1.0) for it in results]
        return self.add("CONCATENATION", rows, 1.0, "Concatenation", axis=0)


def weighted(name: str, table: str, graph: Graph) -> int:
    *_, height, width, inputs = graph.shape
    is_depthwise, is_rows = name == "DEPTHWISE_CONV_2D", name == "FULLY_CONNECTED"
    outputs = inputs if is_depthwise else graph.pick(3, 8)
    shape = (outputs, inputs) if is_rows else (1, 3, 3, inputs) if is_depthwise else ()
    shape = shape or (outputs, 3, 3, inputs)
    count = outputs if not is_rows or graph.pick(0, 1) else 1
    scales = tuple(graph.near(2.0**-8) for _ in range(count))
    weights = graph.builder.constant(
        graph.integers(shape, "int8"), Encoding("int8", scales), 3 if is_depthwise else 0
    )
    fields: dict[str, object] = {"fusedActivationFunction": graph.pick(0, 0, 1, 3)}
    kind = "int64" if is_depthwise or graph.pick(0, 1, 1) else "int32"
    if kind == "int32":
        fields["quantizedBiasType"] = schema.TensorType.INT32
    # A rare large bias needs all 64 bits.
    reach = 2**34 if kind == "int64" and graph.pick(0, 0, 1) else 2**21
    bias = graph.builder.constant(
        graph.random.integers(-reach, reach, outputs).astype(kind),
        Encoding(kind, tuple(graph.scale * it for it in scales)),
    )
    scale = graph.near(graph.scale * (4 if reach < 2**31 else 4096))
    operands = [graph.input, weights, bias]
    if not is_rows:
        fields |= {"padding": 0, "strideH": graph.pick(1, 2), "strideW": 1}
    if is_depthwise:
        fields["depthMultiplier"] = 1
    if name == "TRANSPOSE_CONV":
        fields["strideH"] = 2
        size = graph.indices([graph.shape[0], 2 * height, width, outputs])
        operands = [size, weights, graph.input, bias]
    return graph.add(name, operands, scale, table, **fields)


def binary(name: str, graph: Graph) -> int:
    keeps = name in ("MINIMUM", "MAXIMUM")
    scale = graph.scale if keeps else graph.near(graph.scale)
    other = graph.builder.constant(
        graph.integers(graph.shape[graph.pick(0, -1) :], "int16"), Encoding("int16", (scale,))
    )
    if keeps:
        return graph.add(name, [graph.input, other], scale)
    fields: dict[str, object] = {"fusedActivationFunction": graph.pick(0, 0, 1)}
    output = graph.near(graph.scale * scale * 2**14 if name == "MUL" else 2 * graph.scale)
    if name != "MUL":
        is_whole = graph.builder.tensors[other].shape == list(graph.shape)
        fields["potScaleInt16"] = graph.has_round_scales and is_whole
        if fields["potScaleInt16"]:
            output = max(scale, graph.scale)
    return graph.add(name, [graph.input, other], output, name.title(), **fields)


def unary(name: str, graph: Graph) -> int:
    source = graph.input
    if name in ("LOG", "RSQRT"):
        source = graph.add("ABS", [source], graph.scale)
    scale = FRACTIONS if name in ("LOGISTIC", "TANH") else graph.near(graph.scale)
    if name == "LEAKY_RELU":
        return graph.add(name, [source], scale, "LeakyRelu", alpha=graph.random.uniform(0, 1))
    if name == "GELU":
        return graph.add(name, [source], scale, "Gelu", approximate=graph.pick(0, 1))
    return graph.add(name, [source], scale)


def prelu(graph: Graph) -> int:
    encoding = Encoding("int8", (graph.near(2.0**-8),))
    slope = graph.builder.constant(graph.integers(graph.shape[-1:], "int8"), encoding)
    return graph.add("PRELU", [graph.input, slope], graph.near(graph.scale))


def through(dtype: str, graph: Graph) -> int:
    if dtype == "float32":
        middle = graph.add("DEQUANTIZE", [graph.input], Encoding(dtype))
    else:
        encoding = Encoding(dtype, (graph.near(graph.scale * 256),), graph.pick(-9, 0, 20))
        middle = graph.add("QUANTIZE", [graph.input], encoding)
    return graph.add("QUANTIZE", [middle], graph.near(graph.scale))


def pool(name: str, graph: Graph) -> int:
    window = {"filterHeight": graph.pick(2, 3), "filterWidth": graph.pick(1, 3, 4)}
    window |= {"strideH": graph.pick(1, 2), "strideW": 2, "padding": graph.pick(0, 1)}
    window["fusedActivationFunction"] = graph.pick(0, 3)
    return graph.add(name, [graph.input], graph.scale, "Pool2D", **window)


def reduction(name: str, graph: Graph) -> int:
    axes = [[1, 2], [3], [1, 3]][graph.pick(0, 1, 2)]
    gain = {"MEAN": 0.5, "SUM": 8.0}.get(name)
    scale = graph.near(gain * graph.scale) if gain else graph.scale
    if name == "MEAN" and graph.pick(0, 0, 1):
        scale = graph.scale
    operands = [graph.input, graph.indices(axes)]
    return graph.add(name, operands, scale, "Reducer", keepDims=graph.pick(0, 1))


def softmax(graph: Graph) -> int:
    return graph.add("SOFTMAX", [graph.input], FRACTIONS, "Softmax", beta=graph.near(0.7))


def resize(name: str, graph: Graph) -> int:
    form = graph.pick(0, 1, 2)
    operands = [graph.input, graph.indices([graph.pick(3, 8, 11), graph.pick(4, 12)])]
    table = name.title().replace("_", "")
    fields = {"alignCorners": form == 1, "halfPixelCenters": form == 2}
    return graph.add(name, operands, graph.scale, table, **fields)


def pad(graph: Graph) -> int:
    amounts = graph.indices([[0, 0], [1, 2], [0, 1], [0, 0]])
    return graph.add("PAD", [graph.input, amounts], graph.scale)


UNARY = "RELU RELU6 LEAKY_RELU LOGISTIC TANH ABS EXP LOG RSQRT GELU QUANTIZE"
DRAWS: dict[str, Callable[[Graph], int]] = {
    "CONV_2D": partial(weighted, "CONV_2D", "Conv2D"),
    "DEPTHWISE_CONV_2D": partial(weighted, "DEPTHWISE_CONV_2D", "DepthwiseConv2D"),
    "TRANSPOSE_CONV": partial(weighted, "TRANSPOSE_CONV", "TransposeConv"),
    "FULLY_CONNECTED": partial(weighted, "FULLY_CONNECTED", "FullyConnected"),
    **{it: partial(binary, it) for it in ("ADD", "SUB", "MUL", "MINIMUM", "MAXIMUM")},
    **{it: partial(unary, it) for it in UNARY.split()},
    **{it: partial(through, it) for it in ("int8", "float32")},
    **{it: partial(pool, it) for it in ("MAX_POOL_2D", "AVERAGE_POOL_2D")},
    **{it: partial(reduction, it) for it in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")},
    **{it: partial(resize, it) for it in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")},
    "PRELU": prelu,
    "SOFTMAX": softmax,
    "PAD": pad,
}
