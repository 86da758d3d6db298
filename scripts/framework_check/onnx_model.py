"""Turns a layer into an ONNX model in QDQ form: a float operator on dequantized operands."""

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .layer import CLAMP_BOUNDS, Activation, Array, Encoding, Layer, Tensor

INPUT_NAME = "input"
OPSET = 21
IR_VERSION = 10

ACTIVATION_OPERATORS = {
    "abs": "Abs",
    "elu": "Elu",
    "gelu": "Gelu",
    "hard_sigmoid": "HardSigmoid",
    "hard_swish": "HardSwish",
    "leaky_relu": "LeakyRelu",
    "logistic": "Sigmoid",
    "mish": "Mish",
    "relu": "Relu",
    "softplus": "Softplus",
    "sqrt": "Sqrt",
    "tanh": "Tanh",
}


class GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: Array) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def node(self, operator: str, inputs: list[str], **attributes: object) -> str:
        name = f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name]))
        self.nodes[-1].attribute.extend(
            helper.make_attribute(key, value)
            for key, value in attributes.items()
            if value is not None
        )
        return name

    def convert(self, operator: str, value: str, encoding: Encoding, axis: int = 0) -> str:
        if not encoding.scales:
            return value
        scales = np.array(encoding.scales, np.float32).squeeze()
        zero_points = np.full(scales.shape, encoding.zero_point, encoding.dtype)
        operands = [value, self.constant(scales), self.constant(zero_points)]
        return self.node(operator, operands, axis=axis)

    def quantize(self, value: str, encoding: Encoding) -> str:
        return self.convert("QuantizeLinear", value, encoding)

    def dequantize(self, value: str, encoding: Encoding, axis: int = 0) -> str:
        return self.convert("DequantizeLinear", value, encoding, axis)

    def dequantized_constant(self, tensor: Tensor, axis: int = 0) -> str:
        return self.dequantize(self.constant(tensor.values), tensor.encoding, axis)


def add_activation(graph: GraphBuilder, value: str, activation: Activation) -> str:
    if activation.slope is not None:
        return graph.node("PRelu", [value, graph.dequantized_constant(activation.slope)])
    if activation.name == "gelu_tanh":
        return graph.node("Gelu", [value], approximate="tanh")
    if activation.name in ACTIVATION_OPERATORS:
        return graph.node(ACTIVATION_OPERATORS[activation.name], [value], alpha=activation.alpha)
    bounds = [graph.constant(np.array(end, np.float32)) for end in CLAMP_BOUNDS[activation.name]]
    return graph.node("Clip", [value, *bounds])


def add_weighted(graph: GraphBuilder, value: str, layer: Layer) -> str:
    assert layer.weights is not None and layer.bias is not None
    bias = Tensor(layer.bias, Encoding("int32", tuple(layer.bias_scales().tolist())))
    operands = [
        value,
        graph.dequantized_constant(layer.weights, axis=1 if layer.is_transposed else 0),
        graph.dequantized_constant(bias),
    ]
    if layer.geometry is None:
        return graph.node("Gemm", operands, transB=1)
    return graph.node(
        "ConvTranspose" if layer.is_transposed else "Conv",
        operands,
        strides=layer.geometry.strides,
        dilations=layer.geometry.dilations,
        pads=layer.geometry.pads,
        group=layer.geometry.groups,
        output_padding=layer.geometry.output_padding or None,
    )


def element_type(encoding: Encoding) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(encoding.dtype))


def onnx_model(layer: Layer) -> bytes:
    graph = GraphBuilder()
    value = graph.dequantize(INPUT_NAME, layer.input.encoding)
    if layer.weights is not None:
        value = add_weighted(graph, value, layer)
        if layer.activation is not None:
            # With a clamp directly after it, ONNX Runtime would run the operator in floats.
            value = graph.dequantize(graph.quantize(value, layer.output), layer.output)
    if layer.activation is not None:
        value = add_activation(graph, value, layer.activation)
    value = graph.quantize(value, layer.output)

    model_input = helper.make_tensor_value_info(
        INPUT_NAME, element_type(layer.input.encoding), layer.input.values.shape
    )
    model_output = helper.make_tensor_value_info(value, element_type(layer.output), None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, layer.op, [model_input], [model_output], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    return bytes(model.SerializeToString())
