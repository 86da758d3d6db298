"""Draws convolutions and fully connected layers, with accumulators next to rounding ties."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .coverage import Kind
from .dice import Dice, float32, middle_of
from .layer import CLAMP_BOUNDS, Activation, Encoding, Geometry, Layer, Tensor

UNIFORM_BYTE_DEVIATION = 74
OUTPUT_DEVIATION = 35
TIE_REACH = 64


@dataclass(frozen=True)
class Limits:
    channels: int
    taps: int
    extra_cells: int


@dataclass(frozen=True)
class Shapes:
    input: tuple[int, ...]
    weights: tuple[int, ...]
    output_channels: int
    products_per_output: int
    geometry: Geometry | None = None


def draw_fully_connected_shapes(dice: Dice, limits: Limits) -> Shapes:
    depth, outputs = dice.integer(1, 4 * limits.channels), dice.integer(2, 2 * limits.channels)
    return Shapes((dice.integer(2, 6), depth), (outputs, depth), outputs, depth)


def draw_geometry(dice: Dice, kind: Kind, taps: list[int], groups: int) -> Geometry:
    transposed = kind.name.startswith("transpose_")
    strides = tuple(dice.pick((1, 1, 2, 2, 3)) for _ in taps)
    is_direct = kind.convention == "acl" and kind.name == "conv2d"
    can_dilate = kind.is_onnx or not (transposed or is_direct)
    dilations = tuple(dice.pick((1, 1, 2)) if can_dilate else 1 for _ in taps)
    if not kind.is_onnx:
        return Geometry(strides, dilations, dice.pick(("same", "valid")), groups)
    pads = tuple(dice.integer(0, count - 1) for count in taps * 2)
    output_padding = tuple(dice.integer(0, stride - 1) for stride in strides) if transposed else ()
    return Geometry(strides, dilations, pads, groups, output_padding)


def draw_convolution_shapes(dice: Dice, kind: Kind, limits: Limits) -> Shapes:
    rank = int(kind.name[-2])
    transposed = kind.name.startswith("transpose_")
    depthwise = kind.name == "depthwise_conv2d"
    if depthwise:
        groups = dice.integer(2, limits.channels)
        group_inputs, group_outputs = 1, dice.pick((1, 1, 2, 3))
    else:
        has_groups = kind.is_onnx or not (transposed or kind.convention == "acl")
        groups = dice.pick((1, 1, 1, 2, 3)) if has_groups else 1
        most = max(2, limits.channels // groups)
        group_inputs, group_outputs = dice.integer(1, most), dice.integer(2, most)
    inputs, outputs = groups * group_inputs, groups * group_outputs

    taps = [dice.integer(1, limits.taps - rank + 1) for _ in range(rank)]
    geometry = draw_geometry(dice, kind, taps, 1 if depthwise and not kind.is_onnx else groups)
    sizes = [
        (count - 1) * dilation + 1 + dice.integer(0, limits.extra_cells // rank)
        for count, dilation in zip(taps, geometry.dilations, strict=True)
    ]
    batch = dice.integer(2, 3)
    if kind.is_onnx:
        input_shape = (batch, inputs, *sizes)
        channels = (inputs, group_outputs) if transposed else (outputs, group_inputs)
        weights_shape = (*channels, *taps)
    else:
        input_shape = (batch, *sizes, inputs)
        weights_shape = (1, *taps, outputs) if depthwise else (outputs, *taps, group_inputs)
    return Shapes(input_shape, weights_shape, outputs, group_inputs * math.prod(taps), geometry)


def draw_weights(dice: Dice, kind: Kind, shapes: Shapes, scale: float) -> Tensor:
    dtype, reach = kind.dtype, 127
    if kind.is_onnx and dtype == "uint8" and dice.chance(0.3):
        # With more than 7 bits, ONNX Runtime's uint8 by int8 products saturate on AVX2.
        dtype, reach = "int8", 63
    scales = [scale]
    # ONNX has no per-channel axis for the weights of a grouped transposed convolution.
    onnx_transposed = kind.is_onnx and kind.name.startswith("transpose_")
    has_channel_axis = not onnx_transposed or shapes.weights[1] == shapes.output_channels
    if kind.convention == "acl" and kind.name == "conv2d":
        has_channel_axis = False  # its direct convolution has one scale
    if has_channel_axis and (kind.is_onnx or dtype == "int8") and dice.chance(0.5):
        scales += [dice.log_uniform(scale / 2, scale * 2) for _ in range(1, shapes.output_channels)]
    zero_point = middle_of(dtype) + (dice.integer(-20, 20) if dtype == "uint8" else 0)
    encoding = Encoding(dtype, tuple(scales), zero_point)
    return Tensor(dice.around_middle(reach, shapes.weights, dtype), encoding)


def draw_output_scale(dice: Dice, clamp: Activation | None) -> float:
    if clamp is not None and clamp.name != "relu" and dice.chance(0.5):
        # The clamp's bound then falls on a tie as well.
        return float32(CLAMP_BOUNDS[clamp.name][1] / (dice.integer(20, 60) + 0.5))
    return dice.log_uniform(0.02, 0.2)


def accumulator_next_to_tie(dice: Dice, multiplier: float) -> int:
    """An accumulator whose result depends on the last bits of the framework's arithmetic."""
    thresholds = np.arange(TIE_REACH) + 0.5
    if dice.chance(0.5):
        # Rounding twice moves each threshold towards zero, by half a step of the first rounding.
        thresholds -= 2.0 ** (math.frexp(multiplier)[1] - 1)
    accumulators = thresholds / multiplier
    misses = np.abs(accumulators - np.rint(accumulators)) / accumulators
    closest = np.argsort(misses, kind="stable")[dice.integer(0, 2)]
    return dice.pick((-1, 1)) * round(float(accumulators[closest]))


def with_power_of_two_scales(encoding: Encoding) -> Encoding:
    scales = tuple(2.0 ** round(math.log2(scale)) for scale in encoding.scales)
    return replace(encoding, scales=scales)


def draw_weighted(dice: Dice, kind: Kind, limits: Limits) -> Layer:
    if kind.name == "fully_connected":
        shapes = draw_fully_connected_shapes(dice, limits)
    else:
        shapes = draw_convolution_shapes(dice, kind, limits)
    clamp = Activation(dice.pick(list(CLAMP_BOUNDS))) if dice.chance(0.4) else None

    source = dice.encoding(kind.dtype, dice.log_uniform(0.005, 0.05))
    output = dice.encoding(kind.dtype, draw_output_scale(dice, clamp), zero_point_reach=40)
    sum_deviation = UNIFORM_BYTE_DEVIATION**2 * math.sqrt(shapes.products_per_output)
    multiplier = OUTPUT_DEVIATION / sum_deviation * dice.log_uniform(0.2, 1.5)
    weights = draw_weights(dice, kind, shapes, float32(multiplier * output.scale / source.scale))

    # ONNX Runtime has no integer transposed convolution. With these scales its float one is exact.
    if (kind.is_onnx and kind.name.startswith("transpose_")) or dice.chance(0.1):
        source, output = with_power_of_two_scales(source), with_power_of_two_scales(output)
        weights = replace(weights, encoding=with_power_of_two_scales(weights.encoding))

    # The last image of the batch is real zero, so its accumulators are the planted biases.
    values = dice.around_middle(128, shapes.input, kind.dtype)
    values[-1] = source.zero_point
    bias = [
        accumulator_next_to_tie(dice, source.scale * float(scale) / output.scale)
        for scale in np.broadcast_to(weights.encoding.scales, shapes.output_channels)
    ]
    return Layer(
        kind.name,
        Tensor(values, source),
        output,
        weights,
        np.array(bias, np.int32),
        shapes.geometry,
        clamp,
        channels_first=kind.is_onnx,
    )
