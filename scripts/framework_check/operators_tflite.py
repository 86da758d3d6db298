"""Random TensorFlow Lite operators, on any type, shape and axes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .int16_tflite import Graph
from .layer import FLOAT32, Array, Encoding
from .tflite_model import ModelBuilder

TYPES = ("float32", "int32", "uint8", "int8")
INT32, BOOL = Encoding("int32"), Encoding("bool")


class TypedGraph(Graph):
    def __init__(self, seed: int, dtype: str) -> None:
        super().__init__(seed, (), has_round_scales=False)
        self.dtype = dtype
        self.shape = tuple(self.pick(2, 3, 4, 5, 12) for _ in range(self.pick(2, 3, 4)))
        self.encoding = self.encoding_near(0.05)
        self.builder = ModelBuilder()
        self.input = self.builder.variable(self.shape, self.encoding)
        self.values = self.draw(self.shape)

    def encoding_near(self, scale: float) -> Encoding:
        if not self.dtype.endswith("int8"):
            return Encoding(self.dtype)
        return Encoding(self.dtype, (self.near(scale),), self.middle + self.pick(-20, 0, 7))

    @property
    def middle(self) -> int:
        return 128 if self.dtype == "uint8" else 0

    def draw(self, shape: tuple[int, ...]) -> Array:
        """Without zeros, which would be no divisors."""
        sizes = self.random.uniform(1, 127, shape) * self.random.choice([-1, 1], shape)
        values = sizes / 20 if self.dtype == "float32" else np.trunc(sizes) + self.middle
        return np.asarray(values, self.dtype)

    def other(self, shape: tuple[int, ...], encoding: Encoding | None = None) -> int:
        return self.builder.constant(self.draw(shape), encoding or self.encoding_near(0.05))

    def reversed(self, source: int | None = None) -> int:
        """A second computed tensor."""
        inputs = [self.input if source is None else source, self.indices([0])]
        return self.add("REVERSE_V2", inputs, self.encoding)

    def axis(self) -> int:
        return self.pick(*range(-len(self.shape), len(self.shape)))


def unary(name: str, graph: TypedGraph) -> int:
    source = graph.input
    if name in ("RSQRT", "LOG", "SQRT"):
        least = np.array(graph.encoding.zero_point + 1, graph.dtype)
        bound = graph.builder.constant(least, graph.encoding)
        source = graph.add("MAXIMUM", [source, bound], graph.encoding)
    return graph.add(name, [source], graph.encoding_near(0.02))


def binary(name: str, graph: TypedGraph) -> int:
    encoding = graph.encoding if name in ("MINIMUM", "MAXIMUM") else graph.encoding_near(0.05)
    scale = 0.2
    if name == "DIV":
        # No divisor is then 0, and no quotient so small that LiteRT's shift overflows.
        encoding, scale = replace(encoding, zero_point=graph.middle), 0.005
    other = graph.other(graph.shape[graph.pick(0, -1) :], encoding)
    return graph.add(name, [graph.input, other], graph.encoding_near(scale))


def selection(name: str, graph: TypedGraph) -> int:
    truth = graph.add(name, [graph.input, graph.other(graph.shape[-1:])], BOOL)
    return graph.add("SELECT_V2", [truth, graph.input, graph.reversed()], graph.encoding)


def reduction(name: str, graph: TypedGraph) -> int:
    axes = graph.indices([graph.axis() for _ in range(graph.pick(1, 2))])
    output = graph.encoding if "_M" in name else graph.encoding_near(0.1)
    return graph.add(name, [graph.input, axes], output, "Reducer", keepDims=graph.pick(0, 1))


def places(graph: TypedGraph, name: str, axis: int) -> int:
    inputs, table = [graph.input, graph.indices(axis)], name.title().replace("_", "")
    return graph.add(name, inputs, INT32, table, outputType=schema.TensorType.INT32)


def gather(graph: TypedGraph) -> int:
    axis = graph.axis() % len(graph.shape)
    batch = graph.pick(*range(axis + 1))
    shape = graph.shape[:batch] + (30, 2)[: graph.pick(0, 1, 2)]
    indices = graph.indices(graph.random.integers(0, graph.shape[axis], shape))
    if graph.pick(0, 1):
        indices, batch = places(graph, "ARG_MAX", axis), graph.pick(0, axis)
    inputs = [graph.input, indices]
    return graph.add("GATHER", inputs, graph.encoding, "Gather", axis=axis, batchDims=batch)


def gather_places(graph: TypedGraph) -> int:
    sizes = graph.shape[: graph.pick(1, 2)]
    indices = graph.indices(graph.random.integers(0, sizes, (5, 3, len(sizes))))
    return graph.add("GATHER_ND", [graph.input, indices], graph.encoding)


def strided_slice(graph: TypedGraph) -> int:
    steps = [graph.pick(1, 2, -1) for _ in graph.shape]
    begin = [graph.pick(0, 1) if step > 0 else graph.pick(-1, 99) for step in steps]
    end = [99 if step > 0 else graph.pick(0, -99) for step in steps]
    masks = {f"{it}Mask": graph.pick(0, 1, 2, 3) for it in ("begin", "end")}
    masks["shrinkAxisMask"] = graph.pick(0, 1) if steps[0] > 0 else 0
    inputs = [graph.input, *map(graph.indices, (begin, end, steps))]
    return graph.add("STRIDED_SLICE", inputs, graph.encoding, "StridedSlice", **masks)


def batch_matmul(graph: TypedGraph) -> int:
    turns = graph.pick(0, 1)
    other, output = graph.reversed(), graph.encoding_near(0.5)
    inputs = [graph.input, other]
    return graph.add("BATCH_MATMUL", inputs, output, "BatchMatMul", adjX=turns, adjY=1 - turns)


def hybrid_matmul(graph: TypedGraph) -> int:
    """With one batch axis: given two, LiteRT's hybrid kernel mixes up the rows' scales."""
    weights = graph.integers((graph.shape[-1], 7), "int8")
    shape = graph.indices([-1, *graph.shape[-2:]])
    inputs = [
        graph.add("RESHAPE", [graph.input, shape], graph.encoding),
        graph.builder.constant(weights, Encoding("int8", (0.01,))),
    ]
    fields = {"asymmetricQuantizeInputs": graph.pick(0, 1)}
    return graph.add("BATCH_MATMUL", inputs, graph.encoding_near(0.5), "BatchMatMul", **fields)


def computed_weights(graph: TypedGraph) -> int:
    if graph.dtype == "int8":
        graph.builder.tensors[graph.input].quantization.zeroPoint = [0]
        graph.encoding = Encoding("int8", graph.encoding.scales)
    rows = graph.add("RESHAPE", [graph.input, graph.indices([-1, graph.shape[-1]])], graph.encoding)
    inputs, output = [rows, graph.reversed(rows), -1], graph.encoding_near(0.5)
    clamp = graph.pick(0, 1)
    return graph.add(
        "FULLY_CONNECTED", inputs, output, "FullyConnected", fusedActivationFunction=clamp
    )


def normalization(graph: TypedGraph) -> int:
    output = Encoding(graph.dtype, (1 / 128,), graph.middle) if graph.encoding.scales else FLOAT32
    return graph.add("L2_NORMALIZATION", [graph.input], output, "L2Norm")


def log_softmax(graph: TypedGraph) -> int:
    top = graph.middle + 127
    output = Encoding(graph.dtype, (1 / 16,), top) if graph.encoding.scales else FLOAT32
    return graph.add("LOG_SOFTMAX", [graph.input], output)


def channel_steps(graph: TypedGraph) -> int:
    axis = graph.axis() % len(graph.shape)
    scales = tuple(graph.near(0.05) for _ in range(graph.shape[axis]))
    stored = graph.add("QUANTIZE", [graph.input], Encoding("int8", scales, 3))
    graph.builder.tensors[stored].quantization.quantizedDimension = axis
    graph.builder.tensors[stored].shape = list(graph.shape)
    return graph.add("DEQUANTIZE", [stored], FLOAT32)


def named(
    draw: Callable[[str, TypedGraph], int], names: str
) -> dict[str, Callable[[TypedGraph], int]]:
    return {name: partial(draw, name) for name in names.split()}


DRAWS: dict[str, Callable[[TypedGraph], int]] = {
    **named(unary, "ABS NEG SIGN EXP LOG SQRT RSQRT ZEROS_LIKE"),
    **named(binary, "DIV FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE MINIMUM MAXIMUM"),
    **named(selection, "LESS EQUAL GREATER_EQUAL"),
    **named(reduction, "SUM MEAN REDUCE_MAX REDUCE_MIN"),
    **named(lambda name, graph: places(graph, name, graph.axis()), "ARG_MAX ARG_MIN"),
    "GATHER": gather,
    "GATHER_ND": gather_places,
    "STRIDED_SLICE": strided_slice,
    "BATCH_MATMUL": batch_matmul,
    "hybrid_BATCH_MATMUL": hybrid_matmul,
    "FULLY_CONNECTED": computed_weights,
    "L2_NORMALIZATION": normalization,
    "LOG_SOFTMAX": log_softmax,
    "QUANTIZE": channel_steps,
}


def tflite_case(name: str, dtype: str, seed: int) -> tuple[bytes, Array]:
    graph = TypedGraph(seed, dtype)
    DRAWS[name](graph)
    return graph.builder.serialize(graph.input), graph.values
