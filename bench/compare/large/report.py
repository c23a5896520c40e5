"""The stored curves as Markdown tables."""

from ..rows import COVEY, FAISS, LLOYD, SUPER
from ..sample import Sample
from ..tables import duration, table, value
from ..workloads import WORKLOADS
from .measure import EMBEDDINGS, MINI_BATCH_WORKLOADS, REFERENCE, STREAMED, Store, first_to_reach
from .peers import SUPER_MODES


def lead(own: Sample | None, theirs: Sample | None, target: float) -> str:
    if own is None or theirs is None:
        return ""
    ratio = theirs.seconds / own.seconds
    return f"{ratio:.1f}x ({target:g}x{'' if ratio >= target else ' missed'})"


def against_scikit_learn(store: Store) -> str:
    lines = []
    for name in MINI_BATCH_WORKLOADS:
        theirs, default = store.single(f"{name}/{LLOYD}"), store.single(f"{name}/{COVEY}")
        if theirs and default:
            own = first_to_reach(store.curves[f"{name}/{COVEY}"], theirs.value)
            peer = [duration(theirs), value(theirs)]
            covey = [duration(own), lead(own, theirs, 5), duration(default), value(default)]
            lines.append([name, WORKLOADS[name].shape, *peer, *covey])
    header = ["Workload", "n x d, k", LLOYD, "Its SSE", "covey, to that SSE", "Ratio (target)"]
    title = "Mini-batch against scikit-learn's"
    return table(title, [*header, "covey's default", "Its SSE"], lines)


def best_mode(store: Store, name: str) -> str | None:
    """The mode of SuperKMeans that reaches the goal first."""
    reached = {
        mode: sample.seconds
        for mode in SUPER_MODES
        if (curve := store.curves.get(f"{name}/{SUPER} {mode}"))
        if (sample := first_to_reach(curve, store.goal(name)))
    }
    return min(reached, key=reached.__getitem__, default=None)


def to_lloyd_quality(store: Store) -> str:
    lines = []
    for name in EMBEDDINGS:
        if not (mode := best_mode(store, name)):
            continue
        own, faiss, fastest = (
            first_to_reach(store.curves.get(f"{name}/{contender}", {}), store.goal(name))
            for contender in (COVEY, FAISS, f"{SUPER} {mode}")
        )
        timed = sum(f"{name}/{SUPER} {other}" in store.curves for other in SUPER_MODES)
        lines.append(
            [
                *(name, value(store.single(f"{name}/{REFERENCE}")), duration(own)),
                *(duration(faiss), lead(own, faiss, 10)),
                *(f"{duration(fastest)} ({mode}; {timed} modes timed)", lead(own, fastest, 2)),
                value(store.single(f"{name}/{COVEY}")),
            ]
        )
    header = ["Workload", "Lloyd's SSE", COVEY, FAISS, "Ratio (target)", SUPER, "Ratio (target)"]
    title = "Time to within 0.5% of 25 Lloyd iterations"
    return table(title, [*header, "SSE of covey's default"], lines)


def streamed(store: Store) -> str:
    def line(name: str, label: str, call: str, memory_call: str | None = None) -> list[str]:
        resident, sample = store.single(f"{name}/fit_from"), store.single(f"{name}/{call}")
        memory = store.single(f"{name}/{memory_call or call}")
        if not (resident and sample and memory and memory.extra_bytes):
            return []
        ratio = "" if call == "mapped_seeded" else f"{sample.seconds / resident.seconds:.2f}"
        megabytes = f"{memory.extra_bytes / 1e6:.0f}"
        return [
            name,
            WORKLOADS[name].shape,
            label,
            duration(sample),
            ratio,
            megabytes,
            value(sample),
        ]

    inputs = (
        ("float in memory", "fit_from"),
        ("uint8 in memory", "uint8"),
        ("half in memory", "half"),
        ("float, mapped", "mapped", "mapped_memory"),
        ("the same, with k-means++", "mapped_seeded"),
    )
    lines = [cells for name in STREAMED for given in inputs if (cells := line(name, *given))]
    header = ["Workload", "n x d, k", "Input", "Time", "Over in memory", "Peak MB", "SSE"]
    return table("Exact fits of streamed points", header, lines)


def online_vq(store: Store) -> str:
    sample = store.single("mnist/online_vq")
    lines = [["mnist", duration(sample), value(sample)]] if sample else []
    return table("One epoch of OnlineVQ, and the labels", ["Workload", "Time", "SSE"], lines)


def report(store: Store) -> str:
    parts = (against_scikit_learn, to_lloyd_quality, streamed, online_vq)
    return "".join(part(store) for part in parts)
