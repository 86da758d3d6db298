"""Turns a layer into a .tflite model of one operator."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .layer import Activation, Array, Encoding, Layer

ACTIVATION_OPERATORS = {
    "abs": "ABS",
    "clip": "RELU_N1_TO_1",
    "elu": "ELU",
    "gelu": "GELU",
    "gelu_tanh": "GELU",
    "hard_swish": "HARD_SWISH",
    "leaky_relu": "LEAKY_RELU",
    "logistic": "LOGISTIC",
    "prelu": "PRELU",
    "relu": "RELU",
    "relu6": "RELU6",
    "sqrt": "SQRT",
    "tanh": "TANH",
}
OTHER_OPERATORS = {
    "conv2d": "CONV_2D",
    "depthwise_conv2d": "DEPTHWISE_CONV_2D",
    "dequantize": "DEQUANTIZE",
    "fully_connected": "FULLY_CONNECTED",
    "quantize": "QUANTIZE",
    "transpose_conv2d": "TRANSPOSE_CONV",
}
SCHEMA_VERSION = 3


class ModelBuilder:
    def __init__(self) -> None:
        self.tensors: list[schema.TensorT] = []
        self.codes: list[schema.OperatorCodeT] = []
        self.operators: list[schema.OperatorT] = []
        self.buffers = [schema.BufferT()]  # Buffer 0 is empty, and stands for "no data".

    def variable(self, shape: tuple[int, ...], encoding: Encoding, scale_axis: int = 0) -> int:
        tensor = schema.TensorT()
        tensor.name = f"tensor_{len(self.tensors)}"
        tensor.shape = list(shape)
        tensor.type = getattr(schema.TensorType, encoding.dtype.upper())
        if encoding.scales:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = list(encoding.scales)
            tensor.quantization.zeroPoint = [encoding.zero_point] * len(encoding.scales)
        if len(encoding.scales) > 1:
            tensor.quantization.quantizedDimension = scale_axis
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def constant(self, values: Array, encoding: Encoding, scale_axis: int = 0) -> int:
        index = self.variable(values.shape, encoding, scale_axis)
        self.tensors[index].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT())
        self.buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        return index

    def add(self, name: str, operator: schema.OperatorT) -> None:
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(
            code.builtinCode, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
        )
        operator.opcodeIndex = len(self.codes)
        self.codes.append(code)
        self.operators.append(operator)

    def serialize(self, model_input: int) -> bytes:
        """The last operator gives the output."""
        graph = schema.SubGraphT()
        graph.tensors, graph.operators = self.tensors, self.operators
        graph.inputs, graph.outputs = [model_input], self.operators[-1].outputs
        model = schema.ModelT()
        model.version, model.operatorCodes = SCHEMA_VERSION, self.codes
        model.subgraphs, model.buffers = [graph], self.buffers
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def set_options(operator: schema.OperatorT, table: str, **fields: object) -> None:
    operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
    operator.builtinOptions = getattr(schema, f"{table}T")()
    for name, value in fields.items():
        setattr(operator.builtinOptions, name, value)


def set_activation_options(operator: schema.OperatorT, activation: Activation) -> None:
    if activation.name == "leaky_relu":
        set_options(operator, "LeakyReluOptions", alpha=activation.alpha)
    elif activation.name in ("gelu", "gelu_tanh"):
        set_options(operator, "GeluOptions", approximate=activation.name == "gelu_tanh")


def set_weighted_options(operator: schema.OperatorT, layer: Layer) -> None:
    assert layer.weights is not None
    clamp = ACTIVATION_OPERATORS[layer.activation.name] if layer.activation else "NONE"
    fields = {"fusedActivationFunction": getattr(schema.ActivationFunctionType, clamp)}
    if layer.geometry is None:
        set_options(operator, "FullyConnectedOptions", **fields)
        return

    fields["padding"] = getattr(schema.Padding, str(layer.geometry.pads).upper())
    fields["strideH"], fields["strideW"] = layer.geometry.strides
    if layer.is_transposed:
        set_options(operator, "TransposeConvOptions", **fields)
        return

    fields["dilationHFactor"], fields["dilationWFactor"] = layer.geometry.dilations
    if layer.op == "depthwise_conv2d":
        multiplier = layer.weights.values.shape[-1] // layer.input.values.shape[-1]
        set_options(operator, "DepthwiseConv2DOptions", depthMultiplier=multiplier, **fields)
    else:
        set_options(operator, "Conv2DOptions", **fields)


def output_shape(layer: Layer) -> tuple[int, ...]:
    if layer.weights is None:
        return layer.input.values.shape
    weights_shape = layer.weights.values.shape
    if layer.geometry is None:
        return (layer.input.values.size // weights_shape[1], weights_shape[0])

    def extent(size: int, taps: int, stride: int, dilation: int) -> int:
        assert layer.geometry is not None
        span = (taps - 1) * dilation + 1
        if layer.geometry.pads == "same":
            return size * stride if layer.is_transposed else -(-size // stride)
        return (size - 1) * stride + span if layer.is_transposed else (size - span) // stride + 1

    batch, *sizes, _ = layer.input.values.shape
    extents = map(
        extent, sizes, weights_shape[1:3], layer.geometry.strides, layer.geometry.dilations
    )
    return (batch, *extents, weights_shape[output_channel_axis(layer)])


def output_channel_axis(layer: Layer) -> int:
    return 3 if layer.op == "depthwise_conv2d" else 0


def weighted_inputs(builder: ModelBuilder, layer: Layer, model_input: int) -> list[int]:
    assert layer.weights is not None and layer.bias is not None
    scale_axis = output_channel_axis(layer)
    weights = builder.constant(layer.weights.values, layer.weights.encoding, scale_axis)
    bias = builder.constant(layer.bias, Encoding("int32", tuple(layer.bias_scales().tolist())))
    if layer.is_transposed:
        shape = builder.constant(np.array(output_shape(layer), np.int32), Encoding("int32"))
        return [shape, weights, model_input, bias]
    return [model_input, weights, bias]


def tflite_model(layer: Layer) -> bytes:
    builder = ModelBuilder()
    model_input = builder.variable(layer.input.values.shape, layer.input.encoding)
    operator = schema.OperatorT()
    operator.inputs = [model_input]
    operator.outputs = [builder.variable(output_shape(layer), layer.output)]

    if layer.op == "activation":
        assert layer.activation is not None
        set_activation_options(operator, layer.activation)
        if slope := layer.activation.slope:
            operator.inputs.append(builder.constant(slope.values, slope.encoding))
        builder.add(ACTIVATION_OPERATORS[layer.activation.name], operator)
        return builder.serialize(model_input)

    if layer.weights is not None:
        operator.inputs = weighted_inputs(builder, layer, model_input)
        set_weighted_options(operator, layer)
    builder.add(OTHER_OPERATORS[layer.op], operator)
    return builder.serialize(model_input)
