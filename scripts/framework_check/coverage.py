"""Which 8-bit layers each convention's framework can run."""

from dataclasses import dataclass

from .approximations import depends_on_approximation
from .layer import Layer

TFLITE_WEIGHTED = ("conv2d", "depthwise_conv2d", "transpose_conv2d", "fully_connected")
ONNX_WEIGHTED = (*TFLITE_WEIGHTED, "conv1d", "conv3d", "transpose_conv1d", "transpose_conv3d")
CONVERSIONS = ("quantize", "quantize_8bit", "dequantize")

TFLITE_ACTIVATIONS = (
    *("relu", "relu6", "clip", "leaky_relu", "prelu", "abs"),
    *("hard_swish", "logistic", "tanh", "gelu", "gelu_tanh"),
)
LITERT_ACTIVATIONS = (*TFLITE_ACTIVATIONS, "elu", "sqrt")
ONNX_ACTIVATIONS = (*LITERT_ACTIVATIONS, "hard_sigmoid", "softplus", "mish")
ACL_ACTIVATIONS = ("relu", "relu6", "clip", "leaky_relu", "hard_swish", "logistic", "tanh")
ARITHMETIC = ("add", "sub", "mul")
POOLS = ("max_pool", "average_pool")
INT8_ONLY_IN_TFLITE = ("abs", "elu", "sqrt")

KIND_NAMES = {
    "tflite": TFLITE_WEIGHTED + TFLITE_ACTIVATIONS + CONVERSIONS,
    "litert": TFLITE_WEIGHTED + LITERT_ACTIVATIONS + CONVERSIONS,
    "xnnpack": TFLITE_WEIGHTED + LITERT_ACTIVATIONS + CONVERSIONS,
    "onnx": ONNX_WEIGHTED + ONNX_ACTIVATIONS + CONVERSIONS,
    "acl": TFLITE_WEIGHTED[:2] + ACL_ACTIVATIONS + CONVERSIONS + ARITHMETIC + POOLS,
}


@dataclass(frozen=True)
class Kind:
    """An op or an activation function, on one 8-bit type, under one convention."""

    convention: str
    name: str
    dtype: str

    @property
    def is_weighted(self) -> bool:
        return self.name in ONNX_WEIGHTED

    @property
    def is_onnx(self) -> bool:
        return self.convention == "onnx"


def kinds_of(convention: str) -> list[Kind]:
    return [
        Kind(convention, name, dtype)
        for name in KIND_NAMES[convention]
        for dtype in ("int8", "uint8")
        if dtype == "int8" or convention == "onnx" or name not in INT8_ONLY_IN_TFLITE
    ]


def has_gaps_between_windows(layer: Layer) -> bool:
    assert layer.geometry is not None and layer.weights is not None
    axes = zip(layer.weights.values.shape[1:3], layer.geometry.strides, strict=True)
    return any(stride > taps for taps, stride in axes)


def has_exact_answer(convention: str, layer: Layer) -> bool:
    if convention == "onnx":
        return not depends_on_approximation(layer)
    if convention == "xnnpack" and layer.is_transposed:
        # The delegate declines some of these, and LiteRT's optimized kernel rounds its own way.
        return not has_gaps_between_windows(layer)
    return True
