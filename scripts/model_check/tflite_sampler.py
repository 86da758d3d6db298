"""A .tflite model whose operators branch off one input, with random weights and scales."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Quantization = tuple[float, int]
SAME, VALID = 0, 1
RELU, RELU6 = 1, 3


class Sampler:
    def __init__(self, dtype: str, random: np.random.Generator) -> None:
        self.dtype, self.random = dtype, random
        self.model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()])
        self.graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0], outputs=[])
        self.model.subgraphs = [self.graph]
        self.quantization: dict[int, Quantization] = {}
        self.lowest = -128 if dtype == "int8" else 0

    def draw(self, scale: float) -> Quantization:
        """Round scales put many results on ties."""
        factors = [self.random.uniform(0.7, 1.4), self.random.choice([0.5, 1, 1.5])]
        zero_point = self.lowest + int(self.random.integers(100, 156))
        return float(np.float32(scale * self.random.choice(factors))), zero_point

    def tensor(self, shape: list[int], dtype: str, quantization: Quantization | None) -> int:
        index = len(self.graph.tensors)
        tensor = schema.TensorT(name=f"t{index}", shape=shape)
        tensor.type = getattr(schema.TensorType, dtype.upper())
        if quantization and not dtype.startswith("float"):
            scale, zero_point = quantization
            tensor.quantization = schema.QuantizationParametersT(
                scale=[scale], zeroPoint=[zero_point]
            )
        self.quantization[index] = quantization or (1, 0)
        self.graph.tensors.append(tensor)
        return index

    def constant(self, values: NDArray[Any], quantization: Quantization | None = None) -> int:
        index = self.tensor(list(values.shape), values.dtype.name, quantization)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return index

    def integers(self, *values: object) -> int:
        return self.constant(np.array(values, np.int32))

    def data(self, *shape: int) -> NDArray[Any]:
        if self.dtype == "float32":
            return self.random.uniform(-1, 1, shape).astype(np.float32)
        return self.random.integers(self.lowest + 1, self.lowest + 256, shape).astype(self.dtype)

    def op(
        self,
        code: str,
        inputs: list[int],
        options: object = None,
        output: Quantization | None = None,
        dtype: str | None = None,
    ) -> int:
        """The output has the first input's scale unless it is given. Its shape is inferred."""
        number = getattr(schema.BuiltinOperator, code)
        quantization = None if dtype else output or self.quantization[inputs[0]]
        result = self.tensor([1], dtype or self.dtype, quantization)
        operator = schema.OperatorT(len(self.model.operatorCodes), inputs, [result])
        if options is not None:
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__[:-1]
            )
            operator.builtinOptions = options
        self.model.operatorCodes.append(schema.OperatorCodeT(min(number, 127), builtinCode=number))
        self.graph.operators.append(operator)
        self.graph.outputs = [index for index in self.graph.outputs if index not in inputs]
        self.graph.outputs.append(result)
        return result

    def weights(self, source: int, shape: list[int], axis: int) -> list[int]:
        """With their bias. Floats are stored as float16, and int8 has a scale for each output."""
        if self.dtype == "float32":
            halves = self.constant(self.data(*shape).astype(np.float16))
            return [self.op("DEQUANTIZE", [halves]), self.constant(self.data(shape[axis]))]
        quantization = self.draw(0.002)
        weights = self.constant(self.data(*shape), quantization)
        bias = self.constant(
            self.random.integers(-999, 999, shape[axis]).astype(np.int32),
            (self.quantization[source][0] * quantization[0], 0),
        )
        if self.dtype == "int8":
            scales = np.array([self.draw(0.002)[0] for _ in range(shape[axis])])
            for index, factor, along in (
                (weights, 1, axis),
                (bias, self.quantization[source][0], 0),
            ):
                self.graph.tensors[index].quantization = schema.QuantizationParametersT(
                    scale=list(scales * factor),
                    zeroPoint=[0] * len(scales),
                    quantizedDimension=along,
                )
        return [weights, bias]

    def serialize(self) -> bytes:
        builder = flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def sample_tflite(dtype: str, side: int, random: np.random.Generator) -> tuple[bytes, NDArray[Any]]:
    """The model, and an input for it."""
    s = Sampler(dtype, random)
    shape = [1, side, side + 1, 4]
    x = s.tensor(shape, dtype, s.draw(0.04))

    conv = schema.Conv2DOptionsT(SAME, 1, 1, dilationWFactor=2)
    y = s.op("CONV_2D", [x, *s.weights(x, [4, 3, 2, 4], 0)], conv, s.draw(0.04))
    depthwise = schema.DepthwiseConv2DOptionsT(SAME, 2, 1, 2, RELU6)
    s.op("DEPTHWISE_CONV_2D", [y, *s.weights(y, [1, 3, 3, 8], 3)], depthwise, s.draw(0.02))
    weights, bias = s.weights(x, [1, 3, 4, 4], 0)
    size = s.integers(1, 2 * side - 1, 2 * side + 2, 1)
    s.op(
        "TRANSPOSE_CONV",
        [size, weights, x, bias],
        schema.TransposeConvOptionsT(SAME, 2, 2),
        s.draw(0.04),
    )

    s.op("ADD", [x, y], schema.AddOptionsT(RELU), s.draw(0.06))
    mean = s.op("MEAN", [y, s.integers(1, 2)], schema.ReducerOptionsT(True), s.draw(0.02))
    s.op("SUB", [mean, x], schema.SubOptionsT(), s.draw(0.06))
    s.op("MUL", [x, y], schema.MulOptionsT(), s.draw(0.08))
    rows = s.op("MEAN", [x, s.integers(2)], schema.ReducerOptionsT(False))
    dense = schema.FullyConnectedOptionsT(keepNumDims=True)
    s.op("FULLY_CONNECTED", [rows, *s.weights(rows, [5, 4], 0)], dense, s.draw(0.01))
    s.op("SOFTMAX", [x], schema.SoftmaxOptionsT(0.7), (1 / 256, s.lowest))
    s.op("MAX_POOL_2D", [x], schema.Pool2DOptionsT(SAME, 2, 2, 3, 2, RELU6))
    pooled = s.op("AVERAGE_POOL_2D", [x], schema.Pool2DOptionsT(SAME, 2, 2, 2, 3))

    # Only uint8 has a concatenation that rescales.
    parts = [x, y if dtype != "int8" else x]
    s.op("CONCATENATION", parts, schema.ConcatenationOptionsT(-1), s.quantization[parts[1]])
    pads = s.integers([0, 0], [1, 2], [2, 0], [0, 0])
    s.op("PAD", [pooled, pads])
    s.op("MIRROR_PAD", [pooled, pads], schema.MirrorPadOptionsT(int(random.integers(2))))
    s.op("DEPTH_TO_SPACE", [pooled], schema.DepthToSpaceOptionsT(2))
    size = s.integers(side + 1, side // 2 + 2)
    for corners, centres in ((False, False), (True, False), (False, True)):
        s.op("RESIZE_BILINEAR", [pooled, size], schema.ResizeBilinearOptionsT(corners, centres))
        nearest = schema.ResizeNearestNeighborOptionsT(corners, centres)
        s.op("RESIZE_NEAREST_NEIGHBOR", [pooled, size], nearest)

    turned = s.op("TRANSPOSE", [pooled, s.integers(0, 3, 1, 2)])
    sizes = s.op("SHAPE", [turned], schema.ShapeOptionsT(schema.TensorType.INT32), dtype="int32")
    cut = schema.StridedSliceOptionsT(shrinkAxisMask=1)
    channels = s.op(
        "STRIDED_SLICE", [sizes, s.integers(1), s.integers(2), s.integers(1)], cut, dtype="int32"
    )
    rest = s.constant(np.array(-1, np.int32))
    flat = s.op("PACK", [channels, rest], schema.PackOptionsT(2), dtype="int32")
    s.op("RESHAPE", [turned, flat])
    slope = s.constant(s.data(1, 1, 4), s.draw(0.004))
    s.op("PRELU", [pooled, slope], output=s.draw(0.03))
    return s.serialize(), s.data(*shape)
