#!/usr/bin/env python3
"""Times convrun beside a peer in one run, and checks convrun's outputs.

onnxruntime: on the CPU, in float32 and 8 bits. Needs onnx and onnxruntime.
clblast: --kernel portable on any OpenCL device, over the plain 2-D layers. Needs only numpy.
"""

import argparse
import fnmatch
import itertools
import math
from pathlib import Path
from typing import Protocol

from peer_bench import results, suites

ROOT = Path(__file__).resolve().parent.parent
DTYPES = ["float32", "float16", "int8"]


class Peer(Protocol):
    name: str
    version: str
    dtypes: list[str]  # its float32 stands in for any other

    def time_us(self, layer: suites.Layer, dtype: str, budget_ms: float) -> float: ...


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", choices=["onnxruntime", "clblast"])
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument("--device", default="", help="for clblast, as convrun's --device")
    parser.add_argument("--library", default="libclblast.so.1", help="CLBlast's shared library")
    parser.add_argument("--filter", default="*", metavar="GLOB", help="only these layers")
    parser.add_argument("--types", nargs="+", choices=DTYPES, default=DTYPES, help="convrun's")
    parser.add_argument("--time", type=float, default=100, help="milliseconds for each layer")
    parser.add_argument("--rounds", type=int, default=1, help="each side's best round counts")
    parser.add_argument("--no-check", action="store_true", help="skip the slow reference")
    return parser.parse_args()


def chosen_layers(arguments: argparse.Namespace) -> list[suites.Layer]:
    layers = [
        layer
        for layer in suites.read_suite(ROOT / "configs/bench/float32.json")
        if fnmatch.fnmatchcase(layer.name, arguments.filter)
        and layer.group != "wide"  # too long for a CPU, and of forms that these peers lack
        and (arguments.peer != "clblast" or (len(layer.size) == 2 and layer.groups == 1))
    ]
    if not layers:
        raise SystemExit(f"--filter {arguments.filter} matches no layer that the peer computes")
    return layers


def open_peer(arguments: argparse.Namespace, device_name: str) -> Peer:
    # Imported here, so that neither peer needs the other's packages.
    if arguments.peer == "clblast":
        from peer_bench.clblast import Clblast

        return Clblast(arguments.library, device_name)
    from peer_bench.onnx_runtime import OnnxRuntime

    return OnnxRuntime()


def main() -> None:
    arguments = parse_arguments()
    layers = chosen_layers(arguments)
    options = ["--kernel", "portable", "--time", str(arguments.time)]
    options += ["--device", arguments.device if arguments.peer == "clblast" else "cpu"]
    options += [word for layer in layers for word in ("--filter", layer.name)]
    best: dict[tuple[str, str], float] = {}

    def keep(side: str, layer: str, microseconds: float) -> None:
        best[side, layer] = min(microseconds, best.get((side, layer), math.inf))

    peer = None
    for turn in range(max(arguments.rounds, 1)):
        check = [] if turn > 0 or arguments.no_check else ["--check"]
        for dtype in arguments.types:
            suite = ROOT / f"configs/bench/{dtype}.json"
            report = suites.bench_convrun(arguments.convrun, suite, options + check)
            for entry in report["layers"]:
                keep(dtype, entry["name"], entry["time_us"]["median"])
        peer = peer or open_peer(arguments, report["device"]["name"])
        forms = {dtype: dtype if dtype in peer.dtypes else "float32" for dtype in arguments.types}
        for form, layer in itertools.product(set(forms.values()), layers):
            keep(f"peer {form}", layer.name, peer.time_us(layer, form, arguments.time))

    assert peer is not None
    rows = [
        results.Row(
            it.name, it.group, dtype, best[dtype, it.name], best[f"peer {form}", it.name], form
        )
        for dtype, form in forms.items()
        for it in layers
    ]
    device = report["device"]
    print(f"{device['name']}, driver {device['driver']}; {peer.name} {peer.version}")
    print("A star marks the peer's float32, where it lacks the type.\n")
    print(f"{results.summary_table(rows)}\n{results.layer_table(rows, peer.name)}")


if __name__ == "__main__":
    main()
