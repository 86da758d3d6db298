#!/usr/bin/env python3
"""Times whole networks in convrun and in PyTorch's best form, and checks convrun's outputs.

It needs an NVIDIA GPU, PyTorch, torchvision and onnx.
"""

import argparse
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

# convrun's error against float32 PyTorch, as a multiple of that of PyTorch's own float16.
MOST_ERROR = 2


@dataclass
class Case:
    network: str
    batch: int
    folder: Path
    arguments: argparse.Namespace

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.network}_b{self.batch}{suffix}"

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
    networks.export(model, images, torch.float16, case.file(".onnx"))
    np.save(case.file(".input.npy"), images.half().numpy())
    if "compiled" in case.arguments.forms:
        networks.time_form("compiled", model, images, torch.float16, 1)
    case.convrun("run")


def measure(case: Case) -> tuple[float, bool]:
    """Prints a row. Gives PyTorch's time over convrun's, and whether the output is right."""
    budget = case.arguments.time
    model, images = networks.build(case.network, case.batch)
    _, exact = networks.time_form("eager", model, images, torch.float32, 1)
    forms = {
        f: networks.time_form(f, model, images, torch.float16, budget) for f in case.arguments.forms
    }
    best = min(forms, key=lambda form: forms[form][0])
    peer_us, peer_output = forms[best]
    ours = case.convrun("bench", "--time", str(budget))["networks"][0]
    our_us = ours["time_us"]["median"]
    our_error = torch.dist(torch.from_numpy(np.load(case.file(".npy"))).float(), exact)
    error = float(our_error / torch.dist(peer_output, exact))
    print(
        f"| {case.network} | {case.batch} | {ours['launches']} | {our_us:.0f} | {peer_us:.0f}"
        f" | {best} | {peer_us / our_us:.2f} | {error:.2f} |",
        flush=True,
    )
    return peer_us / our_us, error <= MOST_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/convrun"))
    parser.add_argument(
        "--networks", nargs="+", default=["resnet50", "mobilenet_v2", "efficientnet_b0"]
    )
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32])
    parser.add_argument("--forms", nargs="+", choices=networks.FORMS, default=list(networks.FORMS))
    parser.add_argument("--time", type=float, default=20, help="milliseconds for each measurement")
    parser.add_argument("--keep", type=Path, help="a folder for the models and convrun's reports")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        cases = [
            Case(name, batch, folder, arguments)
            for batch in arguments.batches
            for name in arguments.networks
        ]
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            list(pool.map(prepare, cases))
        print(
            "| network | batch | launches | convrun, us | PyTorch, us | its form | ratio | error |"
        )
        print("|---|---:|---:|---:|---:|---|---:|---:|")
        results = [measure(case) for case in cases]
    for batch in arguments.batches:
        ratios = [r[0] for case, r in zip(cases, results, strict=True) if case.batch == batch]
        print(f"batch {batch}: geometric mean {statistics.geometric_mean(ratios):.2f}")
    return 0 if all(is_right for _, is_right in results) else 1


if __name__ == "__main__":
    sys.exit(main())
