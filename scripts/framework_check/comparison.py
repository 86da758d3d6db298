"""Runs convrun on written cases, and tabulates how its outputs differ from the frameworks'."""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Case

COLUMNS = ("layers", "elements", "differences", "failed")


class ConvrunError(Exception):
    """convrun gave no report."""


def run_convrun(command: Sequence[str | Path]) -> dict[str, Any]:
    finished = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, text=True, check=False)
    try:
        return dict(json.loads(finished.stdout))
    except ValueError:
        raise ConvrunError(f"convrun exited with {finished.returncode} and no report") from None


def tally(case: Case, reported: dict[str, Any]) -> Counter[str]:
    """Counts differences from the output file, so as not to rest on convrun's own comparison."""
    counts = Counter(layers=1)
    problem = reported.get("error", reported["status"]) if reported["status"] != "ok" else None
    if output_file := reported.get("output", {}).get("file"):
        output = np.load(output_file)
        counts["elements"] = case.answer.size
        if (output.shape, output.dtype) != (case.answer.shape, case.answer.dtype):
            counts["differences"] = case.answer.size
            problem = f"{output.dtype}{output.shape}, not {case.answer.dtype}{case.answer.shape}"
        elif differences := int(np.count_nonzero(output != case.answer)):
            counts["differences"] = differences
            problem = f"{differences} of {case.answer.size} elements differ"
    elif problem is None:
        problem = "no output was written"
    if problem is not None:
        counts["failed"] = 1
        print(f"{case.name}: {problem}", file=sys.stderr)
    return counts


def print_row(convention: str, op: str, cells: Sequence[object]) -> None:
    print(f"{convention:<12}{op:<18}" + "".join(f"{cell:>13}" for cell in cells))


def compare(cases: Sequence[Case], command: Sequence[str | Path]) -> bool:
    """Runs a `convrun run` command on the cases, prints the table, and says if all were exact."""
    rows: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as outputs:
        report = run_convrun([*command, "--output-dir", outputs])
        reported = {layer["name"]: layer for layer in report["layers"]}
        for case in cases:
            layer = reported.get(case.name, {"status": "missing from the report"})
            rows[case.kind.convention, case.kind.name].update(tally(case, layer))

    print(f"device: {report['device']['name']}\n")
    print_row("convention", "op", COLUMNS)
    for (convention, op), counts in sorted(rows.items()):
        print_row(convention, op, [counts[column] for column in COLUMNS])
    total = sum(rows.values(), Counter[str]())
    print_row("all", "", [total[column] for column in COLUMNS])
    return total["failed"] == 0
