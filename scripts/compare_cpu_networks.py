#!/usr/bin/env python3
"""Times fused networks on the CPU beside ONNX Runtime, and checks convrun's outputs against its.

Exits with 1 if one differs.
"""

import argparse
import logging
import math
import tempfile
from pathlib import Path

import numpy as np

from peer_bench import onnx_networks, results, suites
from peer_bench.onnx_runtime import OnnxRuntime

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument("--time", type=float, default=100, help="milliseconds for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="each side's best round counts")
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    return parser.parse_args()


def measure(arguments: argparse.Namespace, peer: OnnxRuntime, model: Path) -> tuple[float, float]:
    """Our time and the peer's."""
    image, golden = model.with_name("image.npy"), model.with_suffix(".npy")
    options = ["--fuse", "--device", "cpu", "--time", str(arguments.time)]
    options += ["--input", str(image), "--expect", str(golden)]
    our_us = peer_us = math.inf
    for _ in range(max(arguments.rounds, 1)):
        microseconds, output = peer.time_model(model, np.load(image), arguments.time)
        peer_us = min(peer_us, microseconds)
        np.save(golden, output)
        report = suites.bench_convrun(arguments.convrun, model, options)
        our_us = min(our_us, report["networks"][0]["time_us"]["median"])
    return our_us, peer_us


def main() -> None:
    arguments = parse_arguments()
    logging.disable(logging.WARNING)  # the quantizer's advice on models from other sources
    peer = OnnxRuntime()
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        np.save(folder / "image.npy", onnx_networks.image())
        for network in onnx_networks.NETWORKS:
            models = {dtype: folder / f"{network}_{dtype}.onnx" for dtype in peer.dtypes}
            onnx_networks.write_float32(network, models["float32"])
            onnx_networks.write_8bit(models["float32"], models["int8"], onnx_networks.image())
            for dtype, model in models.items():
                rows.append(
                    results.Row(network, "", dtype, *measure(arguments, peer, model), dtype)
                )
    print(f"{peer.name} {peer.version}\n\n{results.layer_table(rows, peer.name)}")


if __name__ == "__main__":
    main()
