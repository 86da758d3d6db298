#!/usr/bin/env python3
"""Checks that the JSON Schema accepts the project's configs and refuses wrong ones."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

REPOSITORY = Path(__file__).resolve().parent.parent
SCHEMA = REPOSITORY / "configs" / "schema" / "convrun.schema.json"
CONFIG_FOLDERS = ("configs", "configs/bench", "configs/bench/networks", "test/goldens")

CONVOLUTION = {"op": "conv2d", "input": "x.npy", "weights": "w.npy"}
REQUANTIZE = {"op": "requantize", "input": "x.npy", "stage": "scale", "multiplier": 3}
RESIZE = {"op": "resize", "input": "x.npy", "size": [8, 8]}
BASE_LAYERS: tuple[dict[str, Any], ...] = (CONVOLUTION, REQUANTIZE, RESIZE)

# Each is one mistake away from a layer above, so that mistake is why it is refused.
WRONG_CONFIGS: dict[str, dict[str, Any]] = {
    "an unknown key": CONVOLUTION | {"stride": 2},
    "an unknown op": CONVOLUTION | {"op": "conv4d"},
    "an unknown rounding": CONVOLUTION | {"rounding": "nearest"},
    "an unknown tensor key": CONVOLUTION | {"input": {"file": "x.npy", "zeropoint": 1}},
    "another op's key": CONVOLUTION | {"output_padding": 1},
    "another rank's layout": CONVOLUTION | {"layout": "ndhwc"},
    "another activation's parameter": CONVOLUTION | {"activation": {"type": "relu", "alpha": 1}},
    "bounded_relu without its bound": CONVOLUTION | {"activation": "bounded_relu"},
    "a zero stride": CONVOLUTION | {"strides": 0},
    "three pads for two axes": CONVOLUTION | {"pads": [1, 1, 1]},
    "two sources for a tensor": CONVOLUTION | {"input": {"file": "x.npy", "values": [1]}},
    "no source for a tensor": CONVOLUTION | {"input": {"dtype": "int8"}},
    "a repeated weight axis": CONVOLUTION | {"weights": {"file": "w.npy", "layout": "ohhi"}},
    "a negative scale": CONVOLUTION | {"output": {"scale": -1}},
    "a golden without a file": CONVOLUTION | {"expect": {"atol": 1}},
    "no weights": {"op": "conv2d", "input": "x.npy"},
    "no input for the first layer": {"layers": [{"op": "conv2d", "weights": "w.npy"}]},
    "no layers": {"layers": []},
    "a left shift in the scale stage": REQUANTIZE | {"shift": -1},
    "a fractional integer multiplier": REQUANTIZE | {"multiplier": 0.5},
    "negative pads on a convolution": CONVOLUTION | {"pads": [-1, 0]},
    "both a size and scales": RESIZE | {"scales": 2},
    "another op's mode": RESIZE | {"mode": "reflect"},
}


def config_problems(validator: Draft202012Validator, path: Path) -> list[str]:
    try:
        config = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as unreadable:
        return [f"{path}: {unreadable}"]
    error = best_match(validator.iter_errors(config))
    return [f"{path}: {error.json_path}: {error.message}"] if error else []


def strictness_problems(validator: Draft202012Validator) -> list[str]:
    refused = [layer for layer in BASE_LAYERS if not validator.is_valid(layer)]
    accepted = [mistake for mistake, config in WRONG_CONFIGS.items() if validator.is_valid(config)]
    return [f"the schema refuses {layer}" for layer in refused] + [
        f"the schema accepts {mistake}" for mistake in accepted
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="check these folders instead")
    folders: list[Path] = parser.parse_args().folders or [
        REPOSITORY / name for name in CONFIG_FOLDERS
    ]

    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)

    problems = strictness_problems(validator)
    config_count = 0
    for folder in folders:
        paths = sorted(folder.glob("*.json"))
        if not paths:
            problems.append(f"{folder}: no configs")
        config_count += len(paths)
        for path in paths:
            problems += config_problems(validator, path)

    for problem in problems:
        print(problem, file=sys.stderr)
    print(f"{config_count} configs, {len(WRONG_CONFIGS)} wrong ones: {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
