"""Seeded random choices, as plain Python values."""

import zlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .layer import Array, Encoding

Choice = TypeVar("Choice")


def float32(value: float) -> float:
    """The nearest float32, which is what the frameworks store."""
    return float(np.float32(value))


def middle_of(dtype: str) -> int:
    return 128 if dtype == "uint8" else 0


class Dice:
    def __init__(self, seed: int, stream: str) -> None:
        self.generator = np.random.default_rng([seed, zlib.crc32(stream.encode())])

    def integer(self, lowest: int, highest: int) -> int:
        return int(self.generator.integers(lowest, highest, endpoint=True))

    def chance(self, probability: float) -> bool:
        return bool(self.generator.random() < probability)

    def pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[self.integer(0, len(choices) - 1)]

    def log_uniform(self, lowest: float, highest: float) -> float:
        return float32(lowest * (highest / lowest) ** self.generator.random())

    def integers(self, lowest: int, highest: int, shape: Sequence[int], dtype: str) -> Array:
        return self.generator.integers(lowest, highest, shape, endpoint=True).astype(dtype)

    def around_middle(self, reach: int, shape: Sequence[int], dtype: str) -> Array:
        middle = middle_of(dtype)
        return self.integers(middle - reach, middle + min(reach, 127), shape, dtype)

    def encoding(self, dtype: str, scale: float, zero_point_reach: int = 60) -> Encoding:
        zero_point = middle_of(dtype) + self.integer(-zero_point_reach, zero_point_reach)
        return Encoding(dtype, (float32(scale),), zero_point)
