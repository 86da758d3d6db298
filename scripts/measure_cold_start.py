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
    parser.add_argument("--convrun", action="append", type=Path, help="repeat it to compare builds")
    parser.add_argument("--rounds", type=int, default=3, help="each program's best round counts")
    options = parser.parse_args()
    programs = options.convrun or [ROOT / "build/convrun"]
    print("| model | " + " | ".join(map(str, programs)) + " |")
    for model in options.models:
        for flags in (["--fuse"], []):
            best = dict.fromkeys(programs, math.inf)
            for program in programs * options.rounds:
                command = [str(program.resolve()), "run", str(model), "--device", "cpu", *flags]
                best[program] = min(best[program], cold_seconds(command))
            times = " | ".join(f"{seconds:.1f} s" for seconds in best.values())
            print(f"| {' '.join([model.stem, *flags])} | {times} |", flush=True)


if __name__ == "__main__":
    main()
