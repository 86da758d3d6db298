#!/usr/bin/env python3
"""Times convrun and cuDNN on the same layers in one run, and checks convrun's outputs.

Needs an NVIDIA GPU, PyTorch with CUDA, and nvidia-cudnn-frontend with cuDNN on LD_LIBRARY_PATH.
Writes cudnn.md, cudnn.svg and cudnn.json.
"""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import Any

from peer_bench import cudnn, results, suites

ROOT = Path(__file__).resolve().parent.parent
DTYPES = ["float16", "int8", "float32"]
SHORT_US = 15  # well over what the host needs for a layer's launches


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument(
        "--suites", type=Path, default=ROOT / "configs/bench", help="a folder with TYPE.json"
    )
    parser.add_argument("--types", nargs="+", choices=DTYPES, default=DTYPES)
    parser.add_argument(
        "--time", type=float, default=20, help="milliseconds for each layer, on both sides"
    )
    parser.add_argument(
        "--cudnn-runs", type=int, default=2, help="its autotuner varies, so the best run counts"
    )
    parser.add_argument("--output-dir", type=Path, default=ROOT / "out")
    return parser.parse_args()


def medians(report: dict[str, Any]) -> dict[str, float]:
    return {layer["name"]: layer["time_us"]["median"] for layer in report["layers"]}


def with_host(
    program: Path, suite: Path, options: list[str], times: dict[str, float]
) -> dict[str, float]:
    """The same times, with the short layers timed again as the host's calls."""
    filters = [word for name, us in times.items() if us < SHORT_US for word in ("--filter", name)]
    if not filters:
        return times
    report = suites.bench_convrun(program, suite, [*options, "--with-host", *filters])
    return times | medians(report)


def main() -> None:
    arguments = parse_arguments()
    layers = suites.read_suite(arguments.suites / "float16.json")
    files = {dtype: arguments.suites / f"{dtype}.json" for dtype in arguments.types}
    device_option = ["--device", "nvidia"]
    suites.check_convrun(arguments.convrun, list(files.values()), device_option)
    options = [*device_option, "--time", str(arguments.time)]
    reports = {
        dtype: suites.bench_convrun(arguments.convrun, file, options)
        for dtype, file in files.items()
    }
    hosted = {
        dtype: with_host(arguments.convrun, files[dtype], options, medians(report))
        for dtype, report in reports.items()
    }
    theirs = cudnn.time_layers(layers, arguments.types, arguments.time, arguments.cudnn_runs)

    rows = []
    for dtype, report in reports.items():
        ours = medians(report)
        for layer in layers:
            forms = [dtype, "float16"] if dtype == "int8" else [dtype]
            time, form = min((theirs[form][layer.name], form) for form in forms)
            rows.append(results.Row(layer.name, layer.group, dtype, ours[layer.name], time, form))
    hosted_rows = [dataclasses.replace(row, ours_us=hosted[row.dtype][row.layer]) for row in rows]

    device = reports[arguments.types[0]]["device"]
    setting = f"{device['name']}, driver {device['driver']}, {cudnn.version()}"
    parts = [
        f"{setting}\n",
        results.summary_table(rows),
        "With convrun's short layers timed as the host's calls:\n",
        results.summary_table(hosted_rows),
        results.layer_table(rows, "cuDNN"),
    ]
    tables = "\n".join(parts)
    record = {
        "setting": setting,
        "rows": [dataclasses.asdict(row) for row in rows],
        "with_host_us": hosted,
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
