#!/usr/bin/env python3
"""Measures convrun's time and peak memory at a usual size, and at ten times that.

Prints a Markdown table. Each case is run once to fill the caches, and the fastest of the further
runs counts. Outputs are fetched and written to /dev/null.
"""

import argparse
import json
import os
import struct
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MIB = 1 << 20

Config = dict[str, Any]
# Takes the factor and a folder for its files. Gives a config and the bytes of its tensors.
Case = Callable[[int, Path], tuple[Config, int]]


def tensor(shape: list[int], dtype: str) -> Config:
    return {"shape": shape, "dtype": dtype} | ({"scale": 0.02} if dtype == "int8" else {})


def convolution(dtype: str, layout: str) -> Case:
    def case(factor: int, _folder: Path) -> tuple[Config, int]:
        batch = 32 * factor
        shape = [batch, 112, 112, 32] if layout == "nhwc" else [batch, 32, 112, 112]
        weights = tensor([32, 3, 3, 32], dtype) | {"layout": "ohwi"}
        config = {"op": "conv2d", "layout": layout, "pads": 1, "weights": weights}
        size = 2 * batch * 112 * 112 * 32 * (1 if dtype == "int8" else 4)
        return config | {"input": tensor(shape, dtype)}, size

    return case


def fully_connected(factor: int, _folder: Path) -> tuple[Config, int]:
    rows = 4096 * factor
    weights = tensor([rows, 8192], "int8")
    config = {"op": "fully_connected", "input": tensor([1, 8192], "int8"), "weights": weights}
    return config, rows * 8192


def relu_of(source: Config | str) -> Config:
    return {"op": "activation", "activation": "relu", "input": source}


def fortran_doubles(factor: int, folder: Path) -> tuple[Config, int]:
    rows = 1000 * factor
    header = f"{{'descr': '>f8', 'fortran_order': True, 'shape': ({rows}, 4096)}}\n".encode()
    with (folder / "x.npy").open("wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
        for _ in range(rows):
            file.write(struct.pack(">d", 1.5) * 4096)
    return relu_of("x.npy"), 2 * rows * 4096 * 4


def photograph(factor: int, folder: Path) -> tuple[Config, int]:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    width, height = 2048, 1024 * factor
    packer = zlib.compressobj()
    rows = [packer.compress(b"\0" + bytes(range(256)) * 24) for _ in range(height)]
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + b"".join(rows) + packer.flush(), b"IEND"]
    (folder / "x.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    return relu_of("x.png"), 2 * width * height * 3


def inline_values(factor: int, _folder: Path) -> tuple[Config, int]:
    count = 200_000 * factor
    return relu_of({"values": [0.5] * count}), 2 * count * 4


def long_chain(factor: int, _folder: Path) -> tuple[Config, int]:
    first = relu_of({"shape": [1024]})
    rest = [{"op": "activation", "activation": "relu"}] * (1000 * factor - 1)
    return {"layers": [first, *rest]}, 2 * 1024 * 4


CASES: dict[str, Case] = {
    "float32 3x3 on [32,32,112,112], NCHW": convolution("float32", "nchw"),
    "int8 3x3 on [32,112,112,32]": convolution("int8", "nhwc"),
    "int8 fully connected, [4096,8192]": fully_connected,
    "big-endian float64 .npy in Fortran order, [1000,4096]": fortran_doubles,
    "PNG of 2048x1024": photograph,
    "200,000 `values` in a config": inline_values,
    "a chain of 1,000 small layers": long_chain,
}


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds from start to exit, and peak resident MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=int, default=2, help="after the first")
    parser.add_argument("--check", action="store_true", help="also run the reference")
    arguments = parser.parse_args()
    print("| case | seconds | ten times | tensors, MiB | peak MiB | ten times |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, case in CASES.items():
        best, sizes = [], []
        for factor in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                config, size = case(factor, Path(folder))
                path = Path(folder) / "layer.json"
                path.write_text(json.dumps(config))
                command = [str(arguments.convrun), "run", str(path), "-o", "/dev/null"]
                command += ["--device", arguments.device] + ["--check"] * arguments.check
                best.append(min([measure(command) for _ in range(arguments.runs + 1)][1:]))
                sizes.append(size / MIB)
        (seconds, peak), (more_seconds, more_peak) = best
        cells = [f"{seconds:.2f}", f"{more_seconds:.2f}", f"{sizes[0]:.0f}, {sizes[1]:.0f}"]
        print(f"| {name} | {' | '.join(cells)} | {peak:.0f} | {more_peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
