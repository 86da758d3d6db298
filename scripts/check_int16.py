#!/usr/bin/env python3
"""Checks convrun's int16 arithmetic against the frameworks, on random models of one operator.

TensorFlow Lite's results must be equal. ONNX Runtime sums in floats, so those of its operators that
sum may differ by one step. Exits with 1 if a model differs or is refused.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from framework_check.frameworks import Convrun, LiteRt, ModelFramework, OnnxRuntime, TensorFlowLite
from framework_check.int16_onnx import OPERATORS, qdq_model
from framework_check.int16_tflite import DRAWS, Graph
from framework_check.layer import Array

REPOSITORY = Path(__file__).resolve().parent.parent
# TensorFlow 2.19 has no int16 kernels for these.
ONLY_IN_LITERT = {"GELU", "PRELU", "SUM", "int8"}
SUMMED_IN_FLOATS = {"Conv", "ConvTranspose", "MatMul", "AveragePool"}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--convrun", type=Path, default=REPOSITORY / "build" / "convrun", help="the program")
    add("--device", default="reference", help="passed to convrun (default: %(default)s)")
    add("--count", type=int, default=12, help="models of each operator (default: %(default)s)")
    add("--op", action="append", help="only this operator; repeatable")
    add("--tensorflow-python", type=Path, help="a Python that has TensorFlow 2.19")
    add("--write-goldens", action="store_true", help="replace test/int16/, and check nothing")
    return parser.parse_args()


def operators_of(convention: str) -> list[str]:
    if convention == "onnx":
        return OPERATORS
    return [name for name in DRAWS if convention == "litert" or name not in ONLY_IN_LITERT]


def models_of(convention: str, operator: str, count: int) -> Iterator[tuple[bytes, Array]]:
    for seed in range(count):
        if convention == "onnx":
            yield qdq_model(operator, seed)
            continue
        graph = Graph(seed, (4, 9, 14, 40), has_round_scales=seed % 3 == 2)
        DRAWS[operator](graph)
        yield graph.builder.serialize(graph.input), graph.values


def check(options: argparse.Namespace, convention: str, framework: ModelFramework) -> bool:
    print(f"{convention}: {framework.description}")
    ours = Convrun(options.convrun, options.device, convention)
    is_right = True
    for operator in operators_of(convention):
        if options.op and operator not in options.op:
            continue
        errors = np.concatenate(
            [
                np.abs(ours.run_model(*case) - expected).ravel()
                for case in models_of(convention, operator, options.count)
                for expected in [framework.run_model(*case).astype(np.int64)]
            ]
        )
        differing = np.count_nonzero(errors)
        print(f"  {operator}: {differing} of {errors.size} differ, by up to {errors.max()}")
        is_right &= errors.max() <= (operator in SUMMED_IN_FLOATS)
    return is_right


def write_goldens(convention: str, framework: ModelFramework) -> None:
    graph = Graph(5, (1, 5, 6, 8), has_round_scales=False)
    graph.joined([DRAWS[operator](graph) for operator in operators_of(convention)])
    model = graph.builder.serialize(graph.input)
    folder = REPOSITORY / "test" / "int16"
    (folder / f"{convention}.tflite").write_bytes(model)
    np.save(folder / "input.npy", graph.values)
    np.save(folder / f"{convention}.npy", framework.run_model(model, graph.values))


def main() -> int:
    options = parse_options()
    frameworks: dict[str, ModelFramework] = {"litert": LiteRt(use_xnnpack=False)}
    if options.tensorflow_python:
        frameworks["tflite"] = TensorFlowLite(options.tensorflow_python)
    if options.write_goldens:
        for convention, framework in frameworks.items():
            write_goldens(convention, framework)
        return 0
    frameworks["onnx"] = OnnxRuntime()
    verdicts = [check(options, *entry) for entry in frameworks.items()]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
