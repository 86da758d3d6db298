#!/usr/bin/env python3
"""Checks TensorFlow Lite's hybrid layers, of float inputs and 8-bit weights, against LiteRT.

One input that is quantized to another step shows as an error of about 1e-3 of the largest output,
and the floats' own rounding as 1e-6. Exits with 1 if an error passes 1e-5.
"""

import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from framework_check.frameworks import Convrun, LiteRt
from framework_check.layer import Array, Encoding
from framework_check.tflite_model import ModelBuilder, set_options

REPOSITORY = Path(__file__).resolve().parent.parent
MOST_ERROR = 1e-5
SHAPE = (2, 7, 9, 16)
CHANNELS = SHAPE[-1]
WINDOW = {"padding": 0, "strideH": 1, "strideW": 1}

# The operator, its options, its weights' shape, and the axis of their scales if they have several.
FORMS: list[tuple[str, str, dict[str, object], tuple[int, ...], int | None]] = [
    ("CONV_2D", "Conv2D", {**WINDOW}, (CHANNELS, 3, 3, CHANNELS), None),
    ("CONV_2D", "Conv2D", {**WINDOW}, (CHANNELS, 3, 3, CHANNELS), 0),
    ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", {**WINDOW}, (1, 3, 3, CHANNELS), 3),
    ("TRANSPOSE_CONV", "TransposeConv", {**WINDOW}, (CHANNELS, 3, 3, CHANNELS), 0),
]
FORMS += [
    ("FULLY_CONNECTED", "FullyConnected", {"asymmetricQuantizeInputs": it}, (16, 144), axis)
    for it, axis in itertools.product((False, True), (None, 0))
]

# Pictures put many values on ties.
INPUTS: dict[str, Callable[[np.random.Generator], Array]] = {
    "normal": lambda random: random.standard_normal(SHAPE),
    "rectified": lambda random: np.maximum(random.standard_normal(SHAPE), 0),
    "pixels / 255": lambda random: random.integers(0, 256, SHAPE) / 255,
    "pixels / 127.5 - 1": lambda random: random.integers(0, 256, SHAPE) / 127.5 - 1,
    "halves": lambda random: random.integers(-254, 255, SHAPE) / 2,
    "zeros": lambda _: np.zeros(SHAPE),
}


def hybrid_model(form: int, random: np.random.Generator) -> bytes:
    name, table, fields, shape, axis = FORMS[form]
    builder, floats = ModelBuilder(), Encoding("float32")
    x = builder.variable(SHAPE, floats)
    scales = tuple(random.uniform(0.001, 0.003, 1 if axis is None else CHANNELS))
    stored = random.integers(-127, 128, shape, np.int8)
    weights = builder.constant(stored, Encoding("int8", scales), axis or 0)
    bias = builder.constant(random.standard_normal(CHANNELS, np.float32), floats)
    operator = schema.OperatorT()
    operator.inputs, operator.outputs = [x, weights, bias], [builder.variable((), floats)]
    if name == "TRANSPOSE_CONV":
        size = builder.constant(np.array(SHAPE, np.int32), Encoding("int32"))
        operator.inputs = [size, weights, x, bias]
    set_options(operator, f"{table}Options", **fields)
    builder.add(name, operator)
    return builder.serialize(x)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--convrun", type=Path, default=REPOSITORY / "build" / "convrun", help="the program")
    add("--device", default="reference", help="passed to convrun (default: %(default)s)")
    add("--seed", type=int, default=0, help="of the weights and inputs (default: %(default)s)")
    options = parser.parse_args()
    ours = Convrun(options.convrun, options.device, "litert")
    theirs = LiteRt(use_xnnpack=False)
    random = np.random.default_rng(options.seed)
    is_right = True
    for form, (name, _, fields, _, axis) in enumerate(FORMS):
        print(f"{name}, {'one scale' if axis is None else 'a scale a channel'}, {fields}")
        model = hybrid_model(form, random)
        for kind, draw in INPUTS.items():
            values = draw(random).astype(np.float32)
            expected = theirs.run_model(model, values)
            error = np.abs(ours.run_model(model, values) - expected).max() / np.abs(expected).max()
            print(f"  {kind}: {error:.1e}")
            is_right &= error <= MOST_ERROR
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
