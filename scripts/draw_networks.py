#!/usr/bin/env python3
"""Draws docs/networks.svg from the float16 rows of the table in docs/networks.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
# A name, launches, then our time, PyTorch's and their ratio for each batch.
ROW = re.compile(r"\| ([\w -]+) \| float16 \| \d+" + r" \| (\d+) \| (\d+) \| [\d.]+" * 2)
BATCHES = (1, 32)
INK = "#768390"  # legible on light pages and on dark ones
OURS = "#2f81f7"


def main() -> None:
    rows = ROW.findall((DOCS / "networks.md").read_text(encoding="utf-8"))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "convrun", "text.color": INK})
    figure, panels = plt.subplots(1, 2, figsize=(9, 2.4), sharey=True, layout="constrained")
    for index, (batch, panel) in enumerate(zip(BATCHES, panels, strict=True)):
        for side, (label, colour) in enumerate([("convrun", OURS), ("PyTorch's best", INK)]):
            times = [int(row[1 + 2 * index + side]) for row in rows]
            places = [place + 0.38 * (side - 0.5) for place in range(len(rows))]
            bars = panel.barh(places, times, 0.36, color=colour, label=label)
            panel.bar_label(bars, fmt="%d µs", padding=3)
        panel.set_title(f"batch {batch}, float16, H100", loc="left", fontsize=11)
        panel.set_yticks(range(len(rows)), [row[0] for row in rows], color=INK)
        panel.tick_params(left=False, bottom=False, labelbottom=False)
        panel.margins(x=0.18)
        panel.set_frame_on(False)
    panels[0].invert_yaxis()
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(DOCS / "networks.svg", transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    main()
