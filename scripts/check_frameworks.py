#!/usr/bin/env python3
"""Checks that convrun reproduces real frameworks' 8-bit arithmetic, element for element.

Draws random layers with accumulators next to rounding ties, runs each in a framework, and runs
convrun on the same layer with that framework's `rounding`. Exits with 1 if any layer differs or
fails, and with 2 if the check could not be made.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from framework_check.acl import ArmComputeLibrary
from framework_check.cases import golden_cases, random_cases
from framework_check.comparison import ConvrunError, compare
from framework_check.config_writer import write_config
from framework_check.coverage import KIND_NAMES, kinds_of
from framework_check.frameworks import Framework, FrameworkError, available_frameworks

REPOSITORY = Path(__file__).resolve().parent.parent
GOLDENS = REPOSITORY / "test" / "goldens"


class UsageError(Exception):
    """The options ask for something that cannot be done."""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--convrun", type=Path, default=REPOSITORY / "build" / "convrun", help="the program")
    add("--device", help="passed to convrun")
    add("--kernel", help="passed to convrun; use --op to draw only what that kernel serves")
    add("--count", type=int, default=500, help="layers to draw (default: %(default)s)")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--convention", action="append", choices=KIND_NAMES, help="only this one; repeatable")
    add(
        "--op",
        action="append",
        choices=sorted({*KIND_NAMES["onnx"], *KIND_NAMES["acl"]}),
        metavar="OP",
        help="only this one; repeatable: %(choices)s",
    )
    add("--keep", type=Path, metavar="FOLDER", help="leave the configs in this new folder")
    add(
        "--tensorflow-python",
        type=Path,
        metavar="PYTHON",
        help="a Python that has TensorFlow 2.19, to check the tflite convention too",
    )
    add(
        "--acl", type=Path, metavar="FILE", help="what scripts/acl/build.sh makes, to check acl too"
    )
    add(
        "--write-goldens",
        action="store_true",
        help="replace those in test/goldens/, and check nothing",
    )
    options = parser.parse_args()
    if options.count < 1 or options.seed < 0:
        parser.error("--count must be positive, and --seed must not be negative")
    if "tflite" in (options.convention or []) and options.tensorflow_python is None:
        parser.error("the tflite convention needs --tensorflow-python")
    if "acl" in (options.convention or []) and options.acl is None:
        parser.error("the acl convention needs --acl")
    if not options.write_goldens and shutil.which(options.convrun.absolute()) is None:
        parser.error(f"no program at {options.convrun}: build it, or give --convrun")
    return options


def write_goldens(frameworks: Mapping[str, Framework], options: argparse.Namespace) -> None:
    conventions = options.convention or list(frameworks)
    cases = list(golden_cases(frameworks, conventions, options.seed))
    for convention in conventions:
        for stale in list(GOLDENS.rglob(f"{convention}_*")):
            stale.unlink()
    for case in cases:
        write_config(GOLDENS, case)
    print(f"wrote {len(cases)} layers to {GOLDENS}")


def check(frameworks: Mapping[str, Framework], options: argparse.Namespace, folder: Path) -> bool:
    kinds = [
        kind
        for convention in options.convention or frameworks
        for kind in kinds_of(convention)
        if options.op is None or kind.name in options.op
    ]
    if not kinds:
        raise UsageError("no chosen convention has any of the chosen ops")
    folder.mkdir(parents=True)
    cases = list(random_cases(frameworks, kinds, options.count, options.seed))
    for case in cases:
        write_config(folder, case)

    command: list[str | Path] = [options.convrun.absolute(), "run", folder]
    for flag, value in (("--device", options.device), ("--kernel", options.kernel)):
        if value is not None:
            command += [flag, value]
    return compare(cases, command)


def main() -> int:
    options = parse_options()
    try:
        frameworks: dict[str, Framework] = {**available_frameworks(options.tensorflow_python)}
        if options.acl is not None:
            frameworks["acl"] = ArmComputeLibrary(options.acl)
        for convention, framework in frameworks.items():
            print(f"{convention}: {framework.description}")
        if options.write_goldens:
            write_goldens(frameworks, options)
            return 0
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if check(frameworks, options, options.keep or Path(scratch) / "cases") else 1
    except (ConvrunError, FrameworkError, OSError, UsageError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
