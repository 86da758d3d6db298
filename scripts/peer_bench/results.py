"""Times side by side, as a Markdown table and an SVG chart."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from xml.sax.saxutils import escape

# Each summary's column, and the layers that it takes by their group.
SUMMED: dict[str, Callable[[str], bool]] = {
    "common": lambda group: group != "wide",
    "dense": lambda group: group == "dense",
    "wide": lambda group: group == "wide",
}
COLOURS = {"float16": "#1f77b4", "int8": "#e07b00", "float32": "#2c9a4b"}


@dataclass(frozen=True)
class Row:
    layer: str
    group: str
    dtype: str
    ours_us: float
    peer_us: float
    peer_dtype: str  # another, where the peer lacks ours or is slower in it

    @property
    def speedup(self) -> float:
        return self.peer_us / self.ours_us


def _markdown(header: list[str], lines: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *lines))


def _distinct(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))


def summary_table(rows: list[Row]) -> str:
    """The peer's time over ours, as geometric means."""
    groups = [name for name, takes in SUMMED.items() if len({takes(row.group) for row in rows}) > 1]
    lines = []
    for dtype in _distinct([row.dtype for row in rows]):
        own = [row for row in rows if row.dtype == dtype]
        sets = [own, *([row for row in own if SUMMED[name](row.group)] for name in groups)]
        means = [f"{statistics.geometric_mean(row.speedup for row in some):.2f}x" for some in sets]
        worst = min(own, key=lambda row: row.speedup)
        lines.append([dtype, *means, f"{worst.speedup:.2f}x ({worst.layer})"])
    return _markdown(["type", "all", *groups, "worst layer"], lines)


def layer_table(rows: list[Row], peer: str) -> str:
    """Microseconds. A layer that we lose is in bold, and a star marks a peer's other type."""
    dtypes = _distinct([row.dtype for row in rows])
    lines = {row.layer: [row.layer] for row in rows}
    for row in rows:
        ratio = f"{row.speedup:.2f}"
        star = "" if row.peer_dtype == row.dtype else "\\*"
        lines[row.layer] += [
            f"{row.ours_us:.1f}",
            f"{row.peer_us:.1f}{star}",
            f"**{ratio}**" if row.speedup < 1 else ratio,
        ]
    return _markdown(
        ["layer", *(title for dtype in dtypes for title in (dtype, peer, "ratio"))],
        list(lines.values()),
    )


def chart(rows: list[Row], title: str) -> str:
    """A bar for each layer and type, from 1 to its speed-up on a logarithmic axis."""
    layers, dtypes = _distinct([row.layer for row in rows]), _distinct([row.dtype for row in rows])
    left, width, top, bar = 190, 760, 62, 5
    pitch = bar * len(dtypes) + 5
    bottom = top + pitch * len(layers)
    powers = [math.log2(row.speedup) for row in rows]
    low, high = min(math.floor(min(powers)), -1), max(math.ceil(max(powers)), 1)

    def x_of(power: float) -> float:
        return left + (width - left - 25) * (power - low) / (high - low)

    def text(x: float, y: float, words: str, style: str) -> str:
        return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'

    parts = [
        f'<rect width="{width}" height="{bottom + 25}" fill="white"/>',
        text(10, 22, title, 'font-size="14"'),
    ]
    for index, dtype in enumerate(dtypes):
        parts.append(text(left + 80 * index, 46, f"■ {dtype}", f'fill="{COLOURS[dtype]}"'))
    for power in range(low, high + 1):
        stroke = "black" if power == 0 else "#ddd"
        parts.append(f'<path d="M{x_of(power):.1f} {top - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x_of(power), bottom + 15, f"{2.0**power:g}x", 'text-anchor="middle"'))
    for index, layer in enumerate(layers):
        parts.append(
            text(left - 8, top + pitch * index + pitch / 2 + 1, layer, 'text-anchor="end"')
        )
    for row, ratio in zip(rows, powers, strict=True):
        start, end = sorted((x_of(0), x_of(ratio)))
        y = top + pitch * layers.index(row.layer) + bar * dtypes.index(row.dtype)
        box = f'x="{start:.1f}" y="{y}" width="{end - start:.1f}" height="{bar}"'
        parts.append(f'<rect {box} fill="{COLOURS[row.dtype]}"/>')
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 25}"'
        ' font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
