#!/usr/bin/env python3
"""Draws small models, and compares each of their tensors in convrun with the framework's.

With `--keep test/models/data`, it writes the models and goldens of the tests instead.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from model_check.onnx_sampler import sample_onnx
from model_check.tflite_sampler import sample_tflite

MODELS = ["int8.tflite", "uint8.tflite", "float32.tflite", "float.onnx", "qdq.onnx", "qlinear.onnx"]
DUMP = Path(__file__).with_name("dump_tensors.py")


def write_case(model: Path, side: int, seed: int, arguments: argparse.Namespace) -> list[str]:
    """Writes the model, its input and its tensors. Returns the flags that compare them."""
    random = np.random.default_rng(seed)
    if model.suffix == ".onnx":
        data = sample_onnx(model.stem, side, random, model)
    else:
        contents, data = sample_tflite(model.stem, side, random)
        model.write_bytes(contents)
    input_file, goldens = model.with_suffix(".npy"), model.with_suffix("")
    np.save(input_file, data)
    shutil.rmtree(goldens, ignore_errors=True)

    flags = [str(model), "--input", str(input_file)]
    dump = [sys.executable, str(DUMP)]
    rounding = [] if model.suffix == ".onnx" else ["--rounding", "litert"]
    if rounding and arguments.tensorflow_python:
        dump, rounding = [arguments.tensorflow_python, str(DUMP), "--tensorflow"], []
    command = [*dump, *flags, "--convrun", arguments.convrun, "-o", str(goldens)]
    dumped = subprocess.run(command, capture_output=True, text=True, check=False)
    if dumped.returncode != 0:
        sys.exit(f"{model.name}, seed {seed}: {dumped.stderr}")
    return [*flags, *rounding, "--expect-dir", str(goldens)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help=f"of {', '.join(MODELS)}")
    parser.add_argument("--convrun", default="build/convrun")
    parser.add_argument("--seeds", type=int, default=20, help="models of each kind")
    parser.add_argument("--tensorflow-python", help="a Python with TensorFlow, in place of LiteRT")
    parser.add_argument("--keep", type=Path, help="write one small case of each kind here")
    arguments = parser.parse_args()
    if arguments.keep:
        for name in arguments.models:
            write_case(arguments.keep / name, 5, 0, arguments)
        return 0

    compared = 0
    differing: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.models:
            for seed in range(arguments.seeds):
                flags = write_case(Path(folder) / name, 20 + seed % 20, seed, arguments)
                command = [arguments.convrun, "run", "--json", *flags]
                report = json.loads(
                    subprocess.run(command, capture_output=True, check=False).stdout
                )
                for layer in report["layers"]:
                    compared += "tensor" in layer
                    if layer["status"] != "ok":
                        differing[f"{name} {layer['name']}"] += 1
    for place, count in differing.items():
        print(f"{place}: differs in {count} of {arguments.seeds} models")
    print(f"{compared} tensors compared, {differing.total()} differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
