"""The ratios as an SVG bar chart."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, log2

from .results import Results
from .rows import Row

LEFT, RIGHT, FIGURES, WIDTH = 130, 570, 622, 760  # The axis, the column of ratios, the whole.
TOP, LINE = 62, 20
INK, GRID, BAR = "#24292f", "#d8dee4", "#2f6fb0"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def upright(x: float, top: float, height: float, stroke: str) -> str:
    return f'<path d="M{x:.0f} {top:.0f}v{height:.0f}" stroke="{stroke}" stroke-width="1.5"/>'


def chart(rows: Sequence[Row], results: Results) -> str:
    """One bar a row, from 1x to its ratio on a logarithmic axis, with a tick at its target."""
    bars = [(row, ratio, row.target or 1) for row in rows if (ratio := results.ratio(row))]
    low = floor(log2(min(1, *(ratio for _, ratio, _ in bars))))
    high = ceil(log2(max(max(ratio, target) for _, ratio, target in bars)))
    height = TOP + LINE * len(bars) + 10

    def place(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log2(ratio) - low) / (high - low)

    title = "k-means: how many times faster covey is than the fastest peer (tick: target)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, title, 'font-size="15" font-weight="bold"'),
    ]
    for power in range(low, high + 1):
        x = place(2.0**power)
        parts.append(upright(x, TOP - 6, height - TOP, GRID))
        parts.append(text(x, TOP - 12, f"{2.0**power:g}x", 'text-anchor="middle"'))
    for index, (row, ratio, target) in enumerate(bars):
        y = TOP + LINE * index
        left, right = sorted((round(place(1)), round(place(ratio))))
        parts += [
            text(LEFT - 8, y + 12, row.name, 'text-anchor="end"'),
            f'<rect x="{left}" y="{y + 2}" width="{right - left}" height="12" fill="{BAR}"/>',
            upright(place(target), y, 16, INK),
            text(FIGURES, y + 12, f"{ratio:.1f}x", 'text-anchor="end" font-weight="bold"'),
            text(FIGURES + 8, y + 12, results.fastest_peer(row) or ""),
        ]
    return "\n".join([*parts, "</svg>\n"])
