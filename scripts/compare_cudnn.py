#!/usr/bin/env python3
"""Times convrun and cuDNN on the same layers in one run, and checks convrun's outputs.

Needs an NVIDIA GPU and PyTorch with CUDA. Writes cudnn.md, cudnn.svg and cudnn.json.
"""

import argparse
import dataclasses
import json
import multiprocessing
from pathlib import Path

from peer_bench import cudnn, results, suites

ROOT = Path(__file__).resolve().parent.parent
DTYPES = ["float16", "int8", "float32"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument(
        "--suites", type=Path, default=ROOT / "configs/bench", help="a folder with TYPE.json"
    )
    parser.add_argument("--types", nargs="+", choices=DTYPES, default=DTYPES)
    parser.add_argument(
        "--time", type=float, default=40, help="milliseconds for each layer, on both sides"
    )
    parser.add_argument(
        "--cudnn-runs", type=int, default=2, help="its autotuner varies, so the best run counts"
    )
    parser.add_argument("--output-dir", type=Path, default=ROOT / "out")
    return parser.parse_args()


def best_cudnn_times(
    layers: list[suites.Layer], arguments: argparse.Namespace
) -> dict[str, dict[str, float]]:
    best: dict[str, dict[str, float]] = {}
    for _ in range(arguments.cudnn_runs):
        # A process of its own, since PyTorch remembers what the autotuner chose.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            times = pool.apply(cudnn.time_layers, (layers, arguments.types, arguments.time))
        for dtype, by_layer in times.items():
            own = best.setdefault(dtype, {})
            own.update({name: min(time, own.get(name, time)) for name, time in by_layer.items()})
    return best


def main() -> None:
    arguments = parse_arguments()
    layers = suites.read_suite(arguments.suites / "float16.json")
    options = ["--device", "nvidia", "--check", "--time", str(arguments.time)]
    reports = {
        dtype: suites.bench_convrun(arguments.convrun, arguments.suites / f"{dtype}.json", options)
        for dtype in arguments.types
    }
    theirs = best_cudnn_times(layers, arguments)

    rows = []
    for dtype, report in reports.items():
        ours = {layer["name"]: layer["time_us"]["median"] for layer in report["layers"]}
        for layer in layers:
            peer = dtype if layer.name in theirs[dtype] else "float16"
            rows.append(
                results.Row(
                    layer.name, layer.group, dtype, ours[layer.name], theirs[peer][layer.name], peer
                )
            )

    device = reports[arguments.types[0]]["device"]
    setting = f"{device['name']}, driver {device['driver']}, {cudnn.version()}"
    tables = f"{setting}\n\n{results.summary_table(rows)}\n{results.layer_table(rows, 'cuDNN')}"
    record = {
        "setting": setting,
        "rows": [dataclasses.asdict(row) for row in rows],
        "reports": reports,
    }
    folder = arguments.output_dir
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cudnn.md").write_text(tables, encoding="utf-8")
    (folder / "cudnn.json").write_text(json.dumps(record), encoding="utf-8")
    title = f"cuDNN's time over convrun's on an {device['name']}: right of 1x, convrun is faster"
    (folder / "cudnn.svg").write_text(results.chart(rows, title), encoding="utf-8")
    print(tables)


if __name__ == "__main__":
    main()
