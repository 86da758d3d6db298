"""The benchmark suites of configs/bench, and convrun's times on them."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Layer:
    """A convolution in the terms that PyTorch and cuDNN use."""

    name: str
    group: str
    batch: int
    size: list[int]
    inputs: int
    outputs: int
    kernel: list[int]
    strides: list[int]
    pads: list[int]
    dilations: list[int]
    groups: int
    transposed: bool
    channels_first: bool

    def at_least_2d(self) -> "Layer":
        if len(self.size) > 1:
            return self
        return replace(
            self,
            size=[1, *self.size],
            kernel=[1, *self.kernel],
            strides=[1, *self.strides],
            pads=[0, *self.pads],
            dilations=[1, *self.dilations],
        )

    @property
    def output_size(self) -> list[int]:
        """Of a forward convolution."""
        axes = zip(self.size, self.kernel, self.strides, self.pads, self.dilations, strict=True)
        return [(size + 2 * p - (k - 1) * d - 1) // s + 1 for size, k, s, p, d in axes]


def _layer_of(config: dict[str, Any]) -> Layer:
    channels_first = config.get("layout", "").startswith("nc")
    batch, *size = config["input"]["shape"]
    inputs = size.pop(0 if channels_first else -1)
    first, *kernel, last = config["weights"]["shape"]
    depthwise = config["op"] == "depthwise_conv2d"

    def per_axis(key: str, default: int) -> list[int]:
        value = config.get(key, default)
        return list(value) if isinstance(value, list) else [value] * len(size)

    return Layer(
        name=config["name"],
        group=config.get("comment", ""),
        batch=batch,
        size=size,
        inputs=inputs,
        outputs=last if depthwise else first,
        kernel=kernel,
        strides=per_axis("strides", 1),
        pads=per_axis("pads", 0),
        dilations=per_axis("dilations", 1),
        groups=inputs if depthwise else config.get("groups", 1),
        transposed=config["op"].startswith("transpose"),
        channels_first=channels_first,
    )


def read_suite(path: Path) -> list[Layer]:
    return [_layer_of(config) for config in json.loads(path.read_text())["layers"]]


def bench_convrun(program: Path, suite: Path, options: list[str]) -> dict[str, Any]:
    """The JSON report of the default kernels. A layer that fails, or fails its check, ends it."""
    return _report(program, "bench", suite, options)


def check_convrun(program: Path, suites: list[Path], options: list[str]) -> None:
    """Compares every layer with the reference. Nothing is timed, so processes share the layers."""
    parts = max((os.cpu_count() or 1) // len(suites), 1)

    def check(suite: Path, layers: list[Layer]) -> None:
        filters = [word for layer in layers for word in ("--filter", layer.name)]
        _report(program, "run", suite, ["--check", *options, *filters])

    jobs = [(suite, read_suite(suite)[part::parts]) for suite in suites for part in range(parts)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for job in [pool.submit(check, suite, layers) for suite, layers in jobs if layers]:
            job.result()


def _report(program: Path, verb: str, suite: Path, options: list[str]) -> dict[str, Any]:
    command = [str(program.resolve()), verb, str(suite), "--json", *options]
    # An empty cache holds no tuning.
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "CONVRUN_CACHE_DIR": cache}
        finished = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=False, env=environment
        )
    report: dict[str, Any] = json.loads(finished.stdout or "{}")
    if finished.returncode != 0:
        failed = [layer["name"] for layer in report.get("layers", []) if layer["status"] != "ok"]
        raise SystemExit(f"{suite}: convrun exited with {finished.returncode}: {', '.join(failed)}")
    return report
