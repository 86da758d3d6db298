"""Draws activations and conversions. An 8-bit input holds every one of its 256 values."""

from dataclasses import replace

import numpy as np

from .coverage import Kind
from .dice import Dice, float32, middle_of
from .layer import FLOAT32, Activation, Encoding, Layer, Tensor

# Output scales at these multiples of the input's put many results on ties or next to them.
TIE_RATIOS = (0.4, 2 / 3, 1.2, 2, 4, 6)
UNIT_RANGE_FUNCTIONS = ("hard_sigmoid", "logistic", "tanh")
PRELU_CHANNELS = 4
FLOAT_INPUT_COUNT = 200


def lowest_of(dtype: str) -> int:
    return int(np.iinfo(dtype).min)


def every_value(encoding: Encoding) -> Tensor:
    return Tensor((np.arange(256) + lowest_of(encoding.dtype)).astype(encoding.dtype), encoding)


def draw_input_encoding(dice: Dice, kind: Kind) -> Encoding:
    encoding = dice.encoding(kind.dtype, dice.log_uniform(0.01, 0.12))
    if kind.name == "sqrt":
        return replace(encoding, zero_point=lowest_of(kind.dtype))
    return encoding


def draw_output_encoding(dice: Dice, kind: Kind, input_scale: float) -> Encoding:
    if kind.name == "logistic" and not kind.is_onnx:
        return Encoding(kind.dtype, (1 / 256,), lowest_of(kind.dtype))  # TFLite takes no other.
    if kind.name == "tanh" and kind.convention == "acl":
        return Encoding(kind.dtype, (1 / 128,), middle_of(kind.dtype))
    if kind.name in UNIT_RANGE_FUNCTIONS:
        return dice.encoding(kind.dtype, dice.log_uniform(0.006, 0.02))
    ratio = dice.pick(TIE_RATIOS) if dice.chance(0.6) else dice.log_uniform(0.3, 3)
    return dice.encoding(kind.dtype, input_scale * ratio)


def draw_activation(dice: Dice, kind: Kind) -> Layer:
    source = every_value(draw_input_encoding(dice, kind))
    activation = Activation(kind.name)
    if kind.name == "leaky_relu":
        alpha = dice.pick((0.01, 0.1, 0.25, dice.log_uniform(0.001, 2), -dice.log_uniform(0.1, 1)))
        activation = replace(activation, alpha=float32(alpha))
    elif kind.name == "prelu":
        slopes = dice.around_middle(127, [PRELU_CHANNELS], kind.dtype)
        encoding = dice.encoding(kind.dtype, dice.log_uniform(0.002, 0.01))
        activation = replace(activation, slope=Tensor(slopes, encoding))
        source = replace(source, values=source.values.reshape(1, 8, -1, PRELU_CHANNELS))
    output = draw_output_encoding(dice, kind, source.encoding.scale)
    return Layer("activation", source, output, activation=activation)


def draw_float_quantize(dice: Dice, kind: Kind) -> Layer:
    """Every input is a tie or one float32 step from it, and some are out of range."""
    output = dice.encoding(kind.dtype, dice.log_uniform(0.005, 0.2))
    ties = (dice.integers(-140, 140, [FLOAT_INPUT_COUNT], "int32") + 0.5) * output.scale
    nudges = dice.integers(-1, 1, ties.shape, "int32")
    values = (ties.astype(np.float32).view(np.int32) + nudges).view(np.float32)
    return Layer("quantize", Tensor(values, FLOAT32), output)


def draw_elementwise(dice: Dice, kind: Kind) -> Layer:
    if kind.name == "quantize":
        return draw_float_quantize(dice, kind)
    if kind.name == "dequantize":
        return Layer("dequantize", every_value(draw_input_encoding(dice, kind)), FLOAT32)
    if kind.name == "quantize_8bit":
        source = draw_input_encoding(dice, kind)
        output_kind = replace(kind, dtype=dice.pick(("int8", "uint8")))
        output = draw_output_encoding(dice, output_kind, source.scale)
        return Layer("quantize", every_value(source), output)
    return draw_activation(dice, kind)
