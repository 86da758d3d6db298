"""Chooses the layers of a run or of the stored goldens, and gets the frameworks' answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from .coverage import ARITHMETIC, POOLS, Kind, has_exact_answer, kinds_of
from .dice import Dice
from .draw_between import draw_arithmetic, draw_pool
from .draw_elementwise import draw_elementwise
from .draw_weighted import Limits, draw_weighted
from .frameworks import Framework
from .layer import Array, Layer

RUN_LIMITS = Limits(channels=40, taps=5, extra_cells=16)
GOLDEN_LIMITS = Limits(channels=7, taps=4, extra_cells=6)
# Weighted layers have far more ways to go wrong than a 256-entry table has.
WEIGHTED_REPEATS = 4
GOLDEN_CANDIDATES = 30


@dataclass(frozen=True)
class Case:
    name: str
    kind: Kind
    layer: Layer
    answer: Array
    comment: str


def draw_layer(dice: Dice, kind: Kind, limits: Limits) -> Layer:
    while True:
        if kind.is_weighted:
            layer = draw_weighted(dice, kind, limits)
        elif kind.name in ARITHMETIC + POOLS:
            layer = (draw_pool if kind.name in POOLS else draw_arithmetic)(dice, kind)
        else:
            layer = draw_elementwise(dice, kind)
        if has_exact_answer(kind.convention, layer):
            return layer


def answered(name: str, kind: Kind, layer: Layer, framework: Framework) -> Case:
    return Case(name, kind, layer, framework.run(layer), f"Answer from {framework.description}.")


def random_cases(
    frameworks: Mapping[str, Framework], kinds: Sequence[Kind], count: int, seed: int
) -> Iterator[Case]:
    """Goes round the kinds in a shuffled order, so a long enough run has every one."""
    deck = [kind for kind in kinds for _ in range(WEIGHTED_REPEATS if kind.is_weighted else 1)]
    order = Dice(seed, "order").generator.permutation(len(deck))
    for index, kind in enumerate(islice(cycle(deck[place] for place in order), count)):
        name = f"{index:04}_{kind.convention}_{kind.name}_{kind.dtype}"
        layer = draw_layer(Dice(seed, name), kind, RUN_LIMITS)
        yield answered(name, kind, layer, frameworks[kind.convention])


def conventions_that_differ(case: Case, frameworks: Mapping[str, Framework]) -> list[str]:
    """Among those that run the same model file, which leaves out ONNX Runtime and ACL."""
    return [
        rival
        for rival, framework in frameworks.items()
        if {"onnx", "acl"}.isdisjoint([rival, case.kind.convention])
        and replace(case.kind, convention=rival) in kinds_of(rival)
        and has_exact_answer(rival, case.layer)
        and not np.array_equal(framework.run(case.layer), case.answer)
    ]


def most_telling_case(frameworks: Mapping[str, Framework], kind: Kind, seed: int) -> Case:
    """Of several random layers, the one that most conventions differ on, then the most varied."""
    name = f"{kind.convention}_{kind.name}_{kind.dtype}"
    dice = Dice(seed, name)
    # ACL compiles a program for each layer.
    candidates = [
        answered(name, kind, draw_layer(dice, kind, GOLDEN_LIMITS), frameworks[kind.convention])
        for _ in range(1 if kind.convention == "acl" else GOLDEN_CANDIDATES)
    ]
    best = max(
        candidates,
        key=lambda case: (
            len(conventions_that_differ(case, frameworks)),
            np.unique(case.answer).size,
        ),
    )
    if rivals := conventions_that_differ(best, frameworks):
        return replace(best, comment=f"{best.comment} It differs under {' and '.join(rivals)}.")
    return best


def golden_cases(
    frameworks: Mapping[str, Framework], conventions: Iterable[str], seed: int
) -> Iterator[Case]:
    """Every weighted op, sum and pool in both types, and everything else in one."""
    for convention in conventions:
        dice = Dice(seed, convention)
        by_name: dict[str, list[Kind]] = {}
        for kind in kinds_of(convention):
            by_name.setdefault(kind.name, []).append(kind)
        for kinds in by_name.values():
            in_both = kinds[0].is_weighted or kinds[0].name in ARITHMETIC + POOLS
            for kind in kinds if in_both else [dice.pick(kinds)]:
                yield most_telling_case(frameworks, kind, seed)
