"""Random ONNX operators between 16-bit QuantizeLinear and DequantizeLinear pairs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .layer import Array
from .onnx_model import INPUT_NAME

OPERATORS = ["Conv", "ConvTranspose", "MatMul", "Add", "Mul", "Relu", "MaxPool", "AveragePool"]


def qdq_model(operator: str, seed: int) -> tuple[bytes, Array]:
    """The model and its input. Its output is the last pair's integers, as int32."""
    random = np.random.default_rng(seed)
    dtype = ["int16", "uint16"][seed % 2]
    values = random.uniform(-1, 1, (2, 16, 12, 16)).astype(np.float32)
    constants: dict[str, Array] = {}
    nodes = []

    def scaled(kind: str, source: str, name: str, scale: Array, zero: Array, axis: int = 0) -> None:
        constants.update({f"{name}_scale": np.asarray(scale, np.float32), f"{name}_zero": zero})
        operands = [source, f"{name}_scale", f"{name}_zero"]
        nodes.append(helper.make_node(f"{kind}Linear", operands, [name], axis=axis))

    def steps(reach: float) -> tuple[Array, Array]:
        zero = np.iinfo(dtype).min + 32768 + random.integers(-3000, 3000)
        return np.array(reach * random.uniform(1, 2) / 32768), np.array(zero, dtype)

    scale, zero = steps(1)
    scaled("Quantize", INPUT_NAME, "stored", scale, zero)
    scaled("Dequantize", "stored", "real", scale, zero)
    operands = ["real"]
    if operator in OPERATORS[:3]:
        axis = 0 if operator == "Conv" else 1
        shape = (16, 16) if operator == "MatMul" else (16, 16, 3, 3)
        scales = random.uniform(0.001, 0.003, 16).astype(np.float32)
        constants["w"] = random.integers(-127, 128, shape).astype(np.int8)
        scaled("Dequantize", "w", "weights", scales, np.zeros(16, np.int8), axis)
        operands.append("weights")
        if operator != "MatMul":
            constants["b"] = random.integers(-(2**22), 2**22, 16).astype(np.int32)
            scaled("Dequantize", "b", "bias", np.float32(scale) * scales, np.zeros(16, np.int32))
            operands.append("bias")
    elif operator in ("Add", "Mul"):
        limits = np.iinfo(dtype)
        constants["c"] = random.integers(limits.min, limits.max, (16, 1, 16)).astype(dtype)
        scaled("Dequantize", "c", "other", *steps(1))
        operands.append("other")
    nodes.append(helper.make_node(operator, operands, ["result"]))
    if operator.endswith("Pool"):
        nodes[-1].attribute.append(helper.make_attribute("kernel_shape", [3, 2]))
    scaled("Quantize", "result", "last", *steps(2))
    nodes.append(helper.make_node("Cast", ["last"], ["y"], to=TensorProto.INT32))
    graph = helper.make_graph(
        nodes,
        operator,
        [helper.make_tensor_value_info(INPUT_NAME, TensorProto.FLOAT, values.shape)],
        [helper.make_tensor_value_info("y", TensorProto.INT32, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return bytes(model.SerializeToString()), values
