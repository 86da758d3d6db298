"""Draws arithmetic on two tensors, and pools."""

from .coverage import Kind
from .dice import Dice
from .draw_elementwise import draw_input_encoding, draw_output_encoding
from .layer import Geometry, Layer, Tensor


def draw_tensor(dice: Dice, kind: Kind, shape: list[int]) -> Tensor:
    return Tensor(dice.around_middle(128, shape, kind.dtype), draw_input_encoding(dice, kind))


def draw_arithmetic(dice: Dice, kind: Kind) -> Layer:
    first, second = (draw_tensor(dice, kind, [32, 32]) for _ in range(2))
    scale = first.encoding.scale * (60 * second.encoding.scale if kind.name == "mul" else 1)
    return Layer(kind.name, first, draw_output_encoding(dice, kind, scale), partner=second)


def draw_pool(dice: Dice, kind: Kind) -> Layer:
    source = draw_tensor(dice, kind, [2, dice.integer(4, 9), dice.integer(4, 9), 8])
    geometry = Geometry(
        (dice.integer(1, 2), dice.integer(1, 2)),
        (1, 1),
        dice.pick(("same", "valid")),
        kernel=(dice.integer(2, 4), dice.integer(1, 3)),
    )
    output = source.encoding
    if kind.name == "average_pool" and dice.chance(0.5):
        output = draw_output_encoding(dice, kind, output.scale / 2)
    return Layer(kind.name, source, output, geometry=geometry)
