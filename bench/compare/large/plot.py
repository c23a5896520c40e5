"""SSE against time as an SVG plot, with a panel for each set of embeddings."""

from math import log10

from ..chart import BAR, GRID, INK, text, upright
from ..rows import COVEY, FAISS, SUPER
from .measure import EMBEDDINGS, TOLERANCE, Curve, Store
from .peers import SUPER_MODES
from .report import best_mode

PANEL, LEFT, RIGHT, TOP, BOTTOM, HEIGHT = 380, 50, 365, 84, 324, 370
SECONDS = (0.03, 0.1, 0.3, 1, 3)
EXCESS = (-1, 0, 1, 2, 3, 4)  # Percent.
COLORS = {COVEY: BAR, FAISS: "#c8501e", SUPER: "#2e8b57", f"{SUPER}, other modes": "#b9d8c6"}


def x_of(seconds: float) -> float:
    return LEFT + (RIGHT - LEFT) * log10(seconds / SECONDS[0]) / log10(SECONDS[-1] / SECONDS[0])


def y_of(percent: float) -> float:
    return BOTTOM - (BOTTOM - TOP) * (percent - EXCESS[0]) / (EXCESS[-1] - EXCESS[0])


def level(percent: float, style: str) -> str:
    return f'<path d="M{LEFT} {y_of(percent):.0f}H{RIGHT}" {style}/>'


def trace(curve: Curve, reference: float, color: str) -> list[str]:
    places = sorted(
        (x_of(sample.seconds), y_of(100 * (sample.value / reference - 1)))
        for sample in curve.values()
        if sample.value
    )
    corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in places)
    dots = (f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.5" fill="{color}"/>' for x, y in places)
    return [f'<polyline points="{corners}" fill="none" stroke="{color}" stroke-width="2"/>', *dots]


def panel(store: Store, name: str, goal: float) -> list[str]:
    best = f"{SUPER} {best_mode(store, name)}"
    colors = {f"{SUPER} {mode}": COLORS[f"{SUPER}, other modes"] for mode in SUPER_MODES}
    colors.pop(best, None)  # So that it is drawn over the others.
    colors |= {best: COLORS[SUPER], FAISS: COLORS[FAISS], COVEY: COLORS[COVEY]}
    parts = [text(LEFT, TOP - 10, name, 'font-weight="bold"')]
    for seconds in SECONDS:
        parts.append(upright(x_of(seconds), TOP, BOTTOM - TOP, GRID))
        parts.append(text(x_of(seconds), BOTTOM + 16, f"{seconds:g} s", 'text-anchor="middle"'))
    for percent in EXCESS:
        parts.append(level(percent, f'stroke="{GRID}"'))
        parts.append(text(LEFT - 6, y_of(percent) + 4, f"{percent:+}%", 'text-anchor="end"'))
    parts.append(level(100 * (TOLERANCE - 1), f'stroke="{INK}" stroke-dasharray="4 3"'))
    parts.append('<g clip-path="url(#axes)">')
    for contender, color in colors.items():
        parts += trace(store.curves.get(f"{name}/{contender}", {}), goal / TOLERANCE, color)
    return [*parts, "</g>"]


def plot(store: Store) -> str:
    width = PANEL * len(EMBEDDINGS)
    title = "SSE over that of 25 Lloyd iterations, against training time (dashed: +0.5%)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" width="{width}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">',
        f'<clipPath id="axes"><path d="M{LEFT} {TOP}H{RIGHT}V{BOTTOM}H{LEFT}z"/></clipPath>',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, title, 'font-size="15" font-weight="bold"'),
    ]
    for index, (label, color) in enumerate(COLORS.items()):
        parts.append(f'<rect x="{12 + 130 * index}" y="41" width="18" height="4" fill="{color}"/>')
        parts.append(text(36 + 130 * index, 47, label))
    for index, name in enumerate(EMBEDDINGS):
        if goal := store.goal(name):
            parts.append(f'<g transform="translate({PANEL * index})">')
            parts += [*panel(store, name, goal), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
