"""Finds the activation layers whose answer in ONNX Runtime depends on its approximations.

It computes these functions with polynomials of its own, which convrun does not reproduce. They
round to the same 8 bits as the true function, except within a few float32 steps of a tie.
"""

import math
from collections.abc import Callable

from .layer import Layer

APPROXIMATION_ERROR = 1e-6


def softplus(x: float) -> float:
    return math.log1p(math.exp(x))


def gelu_tanh(x: float) -> float:
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


APPROXIMATED_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "elu": lambda x: math.expm1(x) if x < 0 else x,
    "gelu": lambda x: x / 2 * math.erfc(-x / math.sqrt(2)),
    "gelu_tanh": gelu_tanh,
    "logistic": lambda x: 1 / (1 + math.exp(-x)),
    "mish": lambda x: x * math.tanh(softplus(x)),
    "softplus": softplus,
    "tanh": math.tanh,
}


def depends_on_approximation(layer: Layer) -> bool:
    if layer.activation is None or layer.activation.name not in APPROXIMATED_FUNCTIONS:
        return False
    function = APPROXIMATED_FUNCTIONS[layer.activation.name]
    source, step = layer.input.encoding, layer.output.scale

    def is_next_to_tie(x: float) -> bool:
        return abs(function(x) % step - step / 2) < APPROXIMATION_ERROR * max(1, abs(x))

    values = layer.input.values.ravel().tolist()
    return any(is_next_to_tie((value - source.zero_point) * source.scale) for value in values)
