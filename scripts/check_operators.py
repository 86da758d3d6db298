#!/usr/bin/env python3
"""Checks the importers against LiteRT's reference kernels and ONNX Runtime's default options.

It draws small models of one operator, in each type that the framework takes for it. Integers must
be equal, and floats within 1e-4 of the largest. Exits with 1 if a model differs or is refused.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from framework_check import operators_onnx, operators_tflite
from framework_check.frameworks import Convrun, LiteRt, ModelFramework, OnnxRuntime
from framework_check.layer import Array

REPOSITORY = Path(__file__).resolve().parent.parent
GOLDENS = REPOSITORY / "test" / "operators"
# convrun computes these in floats, so a result next to a tie may be a step away.
IN_FLOATS = {"DIV", "LOG_SOFTMAX", "L2_NORMALIZATION"}
# The frameworks take these in other types too, where convrun refuses them.
ONLY_ON_FLOATS = {"QUANTIZE", "ReduceLogSumExp"}


class Case(NamedTuple):
    convention: str
    operator: str
    dtype: str
    model: bytes
    values: Array
    expected: Array


def cases_of(options: argparse.Namespace) -> Iterator[Case]:
    judges: dict[str, ModelFramework] = {"litert": LiteRt(use_xnnpack=False), "onnx": OnnxRuntime()}
    for convention, draw, operators, types in [
        ("litert", operators_tflite.tflite_case, [*operators_tflite.DRAWS], operators_tflite.TYPES),
        ("onnx", operators_onnx.onnx_case, [*operators_onnx.DRAWS], operators_onnx.TYPES),
    ]:
        for operator, dtype, seed in product(operators, types, range(options.count)):
            is_refused = operator in ONLY_ON_FLOATS and dtype != "float32"
            if is_refused or (options.op and operator not in options.op):
                continue
            model, values = draw(operator, dtype, options.seed + seed)
            expected = None
            with suppress(Exception):  # ONNX Runtime's refusals share no other class
                expected = judges[convention].run_model(model, values)
            if expected is not None:
                yield Case(convention, operator, dtype, model, values, expected)


def problem_with(case: Case, options: argparse.Namespace) -> str:
    try:
        output = Convrun(options.convrun, options.device, case.convention).run_model(
            case.model, case.values
        )
    except subprocess.CalledProcessError:
        return "refused"
    if output.shape != case.expected.shape:
        return f"the shape is {output.shape}, not {case.expected.shape}"
    errors = np.abs(output.astype(float) - case.expected)
    is_float = case.expected.dtype.kind == "f"
    allowed = 1e-4 * np.abs(case.expected).max() if is_float else case.operator in IN_FLOATS
    wrong = np.count_nonzero(~(errors <= allowed))
    return f"{wrong} of {errors.size} differ, by up to {errors.max()}" if wrong else ""


def write_goldens(cases: Iterator[Case]) -> None:
    """Of each operator, the last type that its framework takes."""
    for stale in list(GOLDENS.glob("*_*.*")):
        stale.unlink()
    kept = (it for it in cases if (it.operator, it.dtype) != ("MatMul", "int32"))
    for case in {it.operator: it for it in kept}.values():
        suffix = "onnx" if case.convention == "onnx" else "tflite"
        path = GOLDENS / f"{case.operator.lower()}_{case.dtype}.{suffix}"
        path.write_bytes(case.model)
        np.savez_compressed(f"{path}.npz", x=case.values, y=case.expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--convrun", type=Path, default=REPOSITORY / "build" / "convrun", help="the program")
    add("--device", default="reference", help="passed to convrun (default: %(default)s)")
    add("--count", type=int, default=6, help="of each operator and type (default: %(default)s)")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--op", action="append", help="only this operator; repeatable")
    add("--write-goldens", action="store_true", help="replace test/operators/, and check nothing")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    if options.write_goldens:
        write_goldens(cases_of(options))
        return 0
    verdicts = []
    for case in cases_of(options):
        if problem := problem_with(case, options):
            print(
                f"{case.operator} on {case.dtype}{list(case.values.shape)}: {problem}", flush=True
            )
        verdicts.append(not problem)
    print(f"{sum(verdicts)} of {len(verdicts)} models agree")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
