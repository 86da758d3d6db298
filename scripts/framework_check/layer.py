"""A layer, described in convrun's terms and independent of the framework that runs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CLAMP_BOUNDS = {"relu": (0.0, np.inf), "relu6": (0.0, 6.0), "clip": (-1.0, 1.0)}


@dataclass(frozen=True)
class Encoding:
    """An element type and its quantization. Weights may have one scale per output channel."""

    dtype: str
    scales: tuple[float, ...] = ()
    zero_point: int = 0

    @property
    def scale(self) -> float:
        (only,) = self.scales
        return only


FLOAT32 = Encoding("float32")


@dataclass(frozen=True)
class Tensor:
    values: Array
    encoding: Encoding


@dataclass(frozen=True)
class Activation:
    """A function by its convrun name. `clip` is to [-1, 1], the only one LiteRT has."""

    name: str
    alpha: float | None = None
    slope: Tensor | None = None


@dataclass(frozen=True)
class Geometry:
    """`pads` is "valid", "same", or all befores followed by all afters."""

    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    pads: str | tuple[int, ...]
    groups: int = 1
    output_padding: tuple[int, ...] = ()
    kernel: tuple[int, ...] = ()  # of a pool


@dataclass(frozen=True)
class Layer:
    """Tensors are in the framework's own layouts, which are also convrun's defaults."""

    op: str
    input: Tensor
    output: Encoding
    weights: Tensor | None = None
    bias: Array | None = None
    geometry: Geometry | None = None
    activation: Activation | None = None
    channels_first: bool = False
    partner: Tensor | None = None  # the second input

    @property
    def is_transposed(self) -> bool:
        return self.op.startswith("transpose_")

    def bias_scales(self) -> NDArray[np.float32]:
        assert self.weights is not None
        weight_scales = np.array(self.weights.encoding.scales, np.float32)
        return weight_scales * np.float32(self.input.encoding.scale)
