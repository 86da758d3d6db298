#!/usr/bin/env python3
"""Times whole networks in convrun and in PyTorch's best form, and checks convrun's outputs.

It needs an NVIDIA GPU, PyTorch, torchvision, onnx and ONNX Runtime, which judges int8.
"""

import argparse
import functools
import itertools
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from peer_bench import networks

# convrun's error against PyTorch in a wider type, as a multiple of PyTorch's own.
MOST_ERROR = 2
# PyTorch has no 8-bit convolutions on a GPU, so its float16 stands in.
PEER_TYPES = {"float16": torch.float16, "float32": torch.float32, "int8": torch.float16}
WIDER_TYPES = {torch.float16: torch.float32, torch.float32: torch.float64}


@dataclass
class Case:
    network: str
    batch: int
    dtype: str
    folder: Path
    arguments: argparse.Namespace

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.network}_b{self.batch}_{self.dtype}{suffix}"

    def convrun(self, command: str, *flags: str) -> dict[str, Any]:
        """The JSON report."""
        words = [self.arguments.program, command, self.file(".onnx"), "--fuse", "--json", *flags]
        words += ["--device", "gpu", "--input", self.file(".input.npy"), "-o", self.file(".npy")]
        text = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
        self.file(".json").write_text(text)
        return dict(json.loads(text))


def prepare(case: Case) -> None:
    """Writes the files, and fills both sides' caches of compiled kernels."""
    torch.set_num_threads(2)
    model, images = networks.build(case.network, case.batch)
    file_type = torch.float16 if case.dtype == "float16" else torch.float32
    networks.export(model, images, file_type, case.file(".onnx"))
    data = images.to(file_type).numpy()
    np.save(case.file(".input.npy"), data)
    if case.dtype == "int8":
        np.save(case.file(".golden.npy"), networks.quantize(case.file(".onnx"), data))
    elif "compiled" in case.arguments.forms:
        networks.time_form("compiled", model, images, file_type, 1)
    case.convrun("run")


@functools.cache
def best_form(
    network: str, batch: int, dtype: torch.dtype, forms: tuple[str, ...], budget_ms: float
) -> tuple[str, float, torch.Tensor, torch.Tensor]:
    """Its name, its time and its output, and the output in a wider type."""
    model, images = networks.build(network, batch)
    _, exact = networks.time_form("eager", model, images, WIDER_TYPES[dtype], 1)
    timed = {form: networks.time_form(form, model, images, dtype, budget_ms) for form in forms}
    best = min(timed, key=lambda form: timed[form][0])
    return best, *timed[best], exact


def measure(case: Case) -> tuple[float, bool]:
    """Prints a row. Gives PyTorch's time over convrun's, and whether the output is right."""
    budget, forms = case.arguments.time, tuple(case.arguments.forms)
    form, peer_us, peer_output, exact = best_form(
        case.network, case.batch, PEER_TYPES[case.dtype], forms, budget
    )
    ours = case.convrun("bench", "--time", str(budget))["networks"][0]
    our_us, output = ours["time_us"]["median"], np.load(case.file(".npy"))
    if case.dtype == "int8":
        differing = np.count_nonzero(output != np.load(case.file(".golden.npy")))
        error, is_right = f"{differing} differ", differing == 0
    else:
        our_error = torch.dist(torch.from_numpy(output).double(), exact)
        multiple = float(our_error / torch.dist(peer_output, exact))
        error, is_right = f"{multiple:.2f}", multiple <= MOST_ERROR
    print(
        f"| {case.network} | {case.dtype} | {case.batch} | {ours['launches']} | {our_us:.0f}"
        f" | {peer_us:.0f} | {form} | {peer_us / our_us:.2f} | {error} |",
        flush=True,
    )
    return peer_us / our_us, is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/convrun"))
    parser.add_argument(
        "--networks", nargs="+", default=["resnet50", "mobilenet_v2", "efficientnet_b0"]
    )
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32])
    parser.add_argument("--types", nargs="+", choices=PEER_TYPES, default=["float16"])
    parser.add_argument("--forms", nargs="+", choices=networks.FORMS, default=list(networks.FORMS))
    parser.add_argument("--time", type=float, default=20, help="milliseconds for each measurement")
    parser.add_argument("--keep", type=Path, help="a folder for the models and convrun's reports")
    arguments = parser.parse_args()

    groups = list(itertools.product(arguments.types, arguments.batches))
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        cases = [
            Case(name, batch, dtype, folder, arguments)
            for dtype, batch in groups
            for name in arguments.networks
        ]
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            list(pool.map(prepare, cases))
        print("| network | type | batch | launches | convrun | PyTorch | form | ratio | error |")
        print("|---|---|---:|---:|---:|---:|---|---:|---:|")
        results = [measure(case) for case in cases]
    for dtype, batch in groups:
        mean = statistics.geometric_mean(
            ratio
            for case, (ratio, _) in zip(cases, results, strict=True)
            if (case.dtype, case.batch) == (dtype, batch)
        )
        print(f"{dtype}, batch {batch}: geometric mean {mean:.2f}")
    return 0 if all(is_right for _, is_right in results) else 1


if __name__ == "__main__":
    sys.exit(main())
