#!/usr/bin/env python3
"""Times `convrun run` on the CPU from start to exit, with its own cache and PoCL's both empty."""

import argparse
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cold_seconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        caches = {"CONVRUN_CACHE_DIR": cache, "POCL_CACHE_DIR": f"{cache}/pocl"}
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | caches)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--convrun", type=Path, default=ROOT / "build/convrun")
    parser.add_argument("--release", type=Path, help="an earlier convrun, which runs unfused")
    parser.add_argument("--rounds", type=int, default=3, help="each column's best round counts")
    options = parser.parse_args()
    ours = [str(options.convrun.resolve()), "run"]
    commands = {"unfused": ours, "fused": [*ours, "--fuse"]}
    if options.release:
        commands["release"] = [str(options.release.resolve()), "run"]
    print(f"| model | {' | '.join(commands)} |")
    for model in options.models:
        best = dict.fromkeys(commands, math.inf)
        for name in list(commands) * options.rounds:
            seconds = cold_seconds([*commands[name], str(model), "--device", "cpu"])
            best[name] = min(best[name], seconds)
        times = " | ".join(f"{seconds:.1f} s" for seconds in best.values())
        print(f"| {model.stem} | {times} |", flush=True)


if __name__ == "__main__":
    main()
