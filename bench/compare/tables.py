"""The results as Markdown tables, padded so that they also read well in a terminal."""

from collections.abc import Sequence

from .results import Results
from .rows import COVEY, FLOAT_PEERS, NANOFLANN, ONE_THREAD, SECTIONS, Row
from .sample import Sample

ALGORITHMS = ("lloyd", "bounds", "kd_tree")
UNITS = (("s", 1), ("ms", 1e3), ("µs", 1e6))


def table(title: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """Leaves out the columns that are empty, and the whole table if it has no lines."""
    if not lines:
        return ""
    columns = [column for column in zip(header, *lines, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    cells = list(zip(*columns, strict=True))
    cells.insert(1, tuple("-" * width for width in widths))
    text = (" | ".join(map(str.ljust, line, widths)) for line in cells)
    return f"### {title}\n\n" + "".join(f"| {line} |\n" for line in text) + "\n"


def duration(sample: Sample | None) -> str:
    if sample is None:
        return ""
    unit, scale = next((u for u in UNITS if sample.seconds * u[1] >= 1), UNITS[-1])
    amount = sample.seconds * scale
    return f"{amount:.{2 if amount < 10 else 1 if amount < 100 else 0}f} {unit}"


def value(sample: Sample | None) -> str:
    return "" if sample is None or sample.value is None else f"{sample.value:.7g}"


def ratios(title: str, rows: Sequence[Row], results: Results) -> str:
    def line(row: Row) -> list[str]:
        samples, peer = results.rows[row.name], results.fastest_peer(row) or ""
        ratio, target = results.ratio(row), row.target
        return [
            *(row.name, row.workload.shape, duration(samples[COVEY])),
            *(peer, duration(samples.get(peer)), f"{ratio:.1f}x" if ratio else ""),
            f"{target:g}x{'' if ratio >= target else ' missed'}" if ratio and target else "",
            f"{samples[ONE_THREAD].seconds / samples[COVEY].seconds:.1f}x"
            if ONE_THREAD in samples
            else "",
            *(value(samples[COVEY]), value(samples.get(peer))),
        ]

    header = ["Row", "n x d, k", "covey", "Fastest peer", "Its time", "Ratio", "Target"]
    return table(
        title,
        [*header, "Over one thread", "covey's SSE or score", "The peer's"],
        list(map(line, rows)),
    )


def every_peer(rows: Sequence[Row], results: Results) -> str:
    def cell(samples: dict[str, Sample], peer: str) -> str:
        own, theirs = samples[COVEY].value, samples.get(peer)
        if not own or theirs is None or theirs.value is None:
            return duration(theirs)
        return f"{duration(theirs)} ({theirs.value / own:.4f})"

    peers = (*FLOAT_PEERS, NANOFLANN)
    lines = [
        [row.name, *(cell(results.rows[row.name], peer) for peer in peers)]
        for row in rows
        if len(row.peers) > 1 and set(row.peers) & set(peers)
    ]
    return table("Every peer: time (SSE over covey's)", ["Row", *peers], lines)


def algorithms(rows: Sequence[Row], results: Results) -> str:
    def cell(sample: Sample | None) -> str:
        if sample is None or sample.extra_bytes is None:
            return duration(sample)
        return f"{duration(sample)} ({sample.extra_bytes / 1e6:.0f})"

    def line(row: Row) -> list[str]:
        samples = results.rows[row.name]
        best = min(samples[name].seconds for name in row.algorithms)
        return [
            *(row.name, f"{row.workload.rows * row.workload.cols * 4 / 1e6:.0f}"),
            *(cell(samples.get(name)) for name in (*ALGORITHMS, COVEY)),
            *(samples[COVEY].algorithm or "", f"{samples[COVEY].seconds / best:.2f}"),
        ]

    header = ["Row", "Input, MB", *ALGORITHMS, "automatic", "Chose", "Over the best"]
    lines = [line(row) for row in rows if row.algorithms]
    return table("Every algorithm: time (peak MB beyond the input)", header, lines)


def dense_passes(rows: Sequence[Row], results: Results) -> str:
    lines = [
        [row.name, f"{lloyd.flops / 1e9:.0f}", f"{lloyd.flops / results.peak_flops:.0%}"]
        for row in rows
        if row.workload.cols >= 128 and row.workload.clusters >= 256
        if (lloyd := results.rows[row.name].get("lloyd")) and lloyd.flops and results.peak_flops
    ]
    header = ["Row", "GFLOP/s", "Share of the peak"]
    return table("A whole fit with lloyd against the FMA peak", header, lines)


def report(rows: Sequence[Row], results: Results) -> str:
    sections = (
        ratios(title, [row for row in section if row in rows], results)
        for title, section in SECTIONS.items()
    )
    return "".join(
        [
            *(f"- {name}: {fact}\n" for name, fact in results.facts.items()),
            "\n",
            *sections,
            *(part(rows, results) for part in (every_peer, algorithms, dense_passes)),
        ]
    )
