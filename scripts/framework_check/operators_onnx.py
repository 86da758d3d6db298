"""Random ONNX operators, on any type, shape and axes. ONNX's backend tests have few of these."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .dice import Choice
from .layer import Array
from .onnx_model import INPUT_NAME

# "qdq" is floats that go through uint8, and "qdq8" through int8.
TYPES = ("float32", "uint8", "qdq", "qdq8", "int32")


class Graph:
    """A draw adds operators on `x`, and returns their result."""

    def __init__(self, seed: int, kind: str) -> None:
        self.random = np.random.default_rng(seed)
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self.kind = kind
        self.shape = tuple(self.pick(2, 3, 4, 5) for _ in range(4))
        self.dtype = "float32" if kind.startswith("qdq") else kind
        self.values = self.draw(self.shape)
        self.x = INPUT_NAME
        # A pool leaves the tensor channels-last in convrun.
        if self.dtype == "float32" and self.pick(0, 1):
            self.x = self.add("MaxPool", self.x, kernel_shape=[1, 1])
        self.x = self.stepped(self.x)

    def pick(self, *choices: Choice) -> Choice:
        return choices[int(self.random.integers(len(choices)))]

    def draw(self, shape: tuple[int, ...]) -> Array:
        """Without zeros, which would be no divisors."""
        signs = 1 if self.dtype == "uint8" else self.random.choice([-1, 1], shape)
        values = self.random.uniform(1, 100, shape) * signs
        return np.asarray(values / 20 if self.dtype == "float32" else values, self.dtype)

    def constant(self, values: object, dtype: str = "int64") -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def other(self, shape: tuple[int, ...]) -> str:
        return self.constant(self.draw(shape), self.dtype)

    def add(self, operator: str, *inputs: str, **attributes: object) -> str:
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output]))
        self.nodes[-1].attribute.extend(helper.make_attribute(*it) for it in attributes.items())
        return output

    def stepped(self, tensor: str, scale: float = 0.047) -> str:
        if not self.kind.startswith("qdq"):
            return tensor
        zero = (121, "uint8") if self.kind == "qdq" else (-3, "int8")
        steps = self.constant(scale, "float32"), self.constant(*zero)
        return self.add("DequantizeLinear", self.add("QuantizeLinear", tensor, *steps), *steps)

    def axis(self) -> int:
        return int(self.random.integers(-4, 4))


def unary(name: str, graph: Graph) -> str:
    return graph.add(name, graph.x)


def binary(name: str, graph: Graph) -> str:
    fields = {"fmod": graph.dtype == "float32" or graph.pick(0, 1)} if name == "Mod" else {}
    other = graph.constant(3, graph.dtype) if name == "Pow" else graph.other(graph.shape[-1:])
    return graph.add(
        name, graph.x, other if name in ("Mod", "Pow") else graph.stepped(other), **fields
    )


def cast(graph: Graph) -> str:
    to = graph.pick(*map(TensorProto.DataType.Value, ("UINT16", "INT8", "BOOL", "INT16", "INT64")))
    whole = graph.add("Cast", graph.x, to=TensorProto.INT32)
    return graph.add("Cast", graph.add("Cast", whole, to=to), to=TensorProto.FLOAT)


def reduction(name: str, graph: Graph) -> str:
    count = 1 if name == "ReduceProd" else graph.pick(1, 2)
    axes = graph.constant(graph.random.choice(4, count, replace=False))
    # So that no product overflows int32.
    x = (
        graph.add("Div", graph.x, graph.constant(2, graph.dtype))
        if name == "ReduceProd"
        else graph.x
    )
    return graph.add(name, x, axes, keepdims=graph.pick(0, 1))


def along_axis(name: str, graph: Graph) -> str:
    return graph.add(name, graph.x, axis=graph.axis())


def gather(name: str, graph: Graph) -> str:
    axis = graph.axis()
    size = graph.shape[axis]
    shape = (30, 2)[: graph.pick(0, 1, 2)] if name == "Gather" else (2, 1, 2, 2)
    indices = graph.constant(graph.random.integers(-size, size, shape))
    if graph.pick(0, 1):
        indices = graph.add("ArgMax", graph.x, axis=axis, keepdims=name != "Gather")
    return graph.add(name, graph.x, indices, axis=axis)


def gather_places(graph: Graph) -> str:
    batch = graph.pick(0, 1, 2)
    sizes = np.array(graph.shape[batch : batch + graph.pick(1, 2)])
    indices = graph.random.integers(-sizes, sizes, (*graph.shape[:batch], 6, len(sizes)))
    return graph.add("GatherND", graph.x, graph.constant(indices), batch_dims=batch)


def scatter_places(graph: Graph) -> str:
    sizes = graph.shape[: graph.pick(1, 2, 4)]
    places = graph.random.permutation(np.array(list(np.ndindex(sizes))))[:2]
    updates = graph.other((2, *graph.shape[len(sizes) :]))
    return graph.add("ScatterND", graph.x, graph.constant(places), updates)


def wrapping_pad(graph: Graph) -> str:
    return graph.add("Pad", graph.x, graph.constant(graph.random.integers(0, 3, 8)), mode="wrap")


def roll(graph: Graph) -> str:
    axis = graph.axis()
    cut = graph.pick(0, 1)
    parts = [
        graph.add("Slice", graph.x, *(graph.constant([it]) for it in (start, end, axis)))
        for start, end in ((cut, 99), (0, cut))
    ]
    return graph.add("Concat", *parts, axis=axis)


def product(name: str, graph: Graph) -> str:
    other = graph.stepped(graph.add("Transpose", graph.x, perm=[0, 1, 3, 2]))
    if graph.pick(0, 1):
        batch = graph.pick((), (1, 1), (graph.shape[0], 1), (2, 1, 1))
        other = graph.stepped(graph.other((*batch, graph.shape[-1], 3)))
    zeros = [graph.other(()), graph.other(())] if name == "MatMulInteger" else []
    return graph.stepped(graph.add(name, graph.x, other, *zeros), 0.31)


def gemm(graph: Graph) -> str:
    rows = graph.add("Flatten", graph.x, axis=2)
    turns = graph.pick(0, 1)
    return graph.add(
        "Gemm", rows, rows, graph.other((1,)), transA=turns, transB=1 - turns, alpha=0.5
    )


def einsum(graph: Graph) -> str:
    equation = graph.pick("bhic,bhjc->bhij", "...ic,...jc", "abcd,aecd->eb", "abcd,efgd->gca")
    return graph.add("Einsum", graph.x, graph.x, equation=equation)


def average_pool(graph: Graph) -> str:
    return graph.stepped(graph.add("AveragePool", graph.x, kernel_shape=[2, graph.pick(1, 2)]))


def dynamic_steps(graph: Graph) -> str:
    graph.nodes.append(helper.make_node("DynamicQuantizeLinear", [graph.x], ["q", "s", "z"]))
    halves = graph.add("Mul", graph.add("DequantizeLinear", "q", "s", "z"), graph.other(()))
    return graph.add("QuantizeLinear", halves, "s", "z")


def named(draw: Callable[[str, Graph], str], names: str) -> dict[str, Callable[[Graph], str]]:
    return {name: partial(draw, name) for name in names.split()}


DRAWS: dict[str, Callable[[Graph], str]] = {
    **named(unary, "Abs Neg Sign Relu"),
    **named(binary, "Add Mul Div Mod Pow Max"),
    **named(reduction, "ReduceSum ReduceMean ReduceMax ReduceProd ReduceL1 ReduceLogSumExp"),
    **named(along_axis, "ArgMin LogSoftmax LpNormalization"),
    **named(gather, "Gather GatherElements"),
    **named(product, "MatMul MatMulInteger"),
    "Cast": cast,
    "GatherND": gather_places,
    "ScatterND": scatter_places,
    "Pad": wrapping_pad,
    "Slice": roll,
    "Gemm": gemm,
    "Einsum": einsum,
    "AveragePool": average_pool,
    "DynamicQuantizeLinear": dynamic_steps,
}


def onnx_case(name: str, kind: str, seed: int) -> tuple[bytes, Array]:
    graph = Graph(seed, kind)
    output = helper.make_empty_tensor_value_info(DRAWS[name](graph))
    element = helper.np_dtype_to_tensor_dtype(graph.values.dtype)
    source = helper.make_tensor_value_info(INPUT_NAME, element, graph.shape)
    body = helper.make_graph(graph.nodes, name, [source], [output], graph.constants)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    return model.SerializeToString(), graph.values
