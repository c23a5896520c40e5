"""Runs the contenders at rising budgets, and keeps every sample between runs."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from ..race import LONG_SECONDS, ROUNDS
from ..rows import COVEY, FAISS, LLOYD, SUPER
from ..sample import Sample
from ..suite import Suite
from ..worker import Worker
from .peers import SUPER_MODES

MINI_BATCH_WORKLOADS = ("mnist", "embeddings", "blobs-7")
EMBEDDINGS = ("embeddings", "wordnet")
STREAMED = {
    "mnist": ("uint8", "half", "mapped", "mapped_memory"),
    "embeddings": ("mapped", "mapped_memory"),
    "blobs-8m": ("mapped", "mapped_memory", "mapped_seeded"),
}

DEFAULT = 0  # The budget that leaves the choice to the library.
BATCHES = (*range(6, 16, 2), *range(16, 20), *range(20, 64, 4), 64, 80, 96, 128, 192, 256)
ITERATIONS = (*range(1, 11), 12, 15, 20)
REFERENCE_ITERATIONS = 25
TOLERANCE = 1.005
REFERENCE = "reference"

Curve = dict[int, Sample]  # By budget: batches or iterations.


@dataclass
class Store:
    path: Path
    curves: dict[str, Curve]  # By WORKLOAD/CONTENDER.

    @staticmethod
    def load(path: Path) -> "Store":
        stored = json.loads(path.read_text()) if path.exists() else {}
        curves = {
            name: {int(budget): Sample(**sample) for budget, sample in curve.items()}
            for name, curve in stored.items()
        }
        return Store(path, curves)

    def put(self, name: str, curve: Curve) -> None:
        self.curves[name] = curve
        self.path.write_text(json.dumps(self.curves, default=asdict, indent=1))

    def single(self, name: str) -> Sample | None:
        return self.curves.get(name, {}).get(DEFAULT)

    def goal(self, workload: str) -> float | None:
        """The SSE within 0.5% of that of 25 Lloyd iterations."""
        reference = self.single(f"{workload}/{REFERENCE}")
        return reference.value * TOLERANCE if reference and reference.value else None


def reaches(sample: Sample, goal: float | None) -> bool:
    return goal is not None and sample.value is not None and sample.value <= goal


def first_to_reach(curve: Curve, goal: float | None) -> Sample | None:
    return min(
        (s for s in curve.values() if reaches(s, goal)), key=lambda s: s.seconds, default=None
    )


def steady(first: Sample, again: Callable[[], Sample]) -> Sample:
    if first.seconds > LONG_SECONDS:
        return first
    times = [first.seconds, *(again().seconds for _ in range(ROUNDS - 1))]
    return replace(first, seconds=median(times))


class Climber:
    """Makes the curves. A curve's first run to reach a goal is timed three times."""

    def __init__(self, suite: Suite, store: Store) -> None:
        self._suite = suite
        self._store = store

    def jobs(self) -> Iterator[tuple[str, Callable[[], Curve]]]:
        """The name of each curve, with the call that measures it. Goals come first."""
        for name in MINI_BATCH_WORKLOADS:
            yield f"{name}/{LLOYD}", partial(self._peer_once, LLOYD, "mini_batch", name, 0)
        for name in EMBEDDINGS:
            run = partial(self._peer_once, FAISS, "fit_from", name, REFERENCE_ITERATIONS)
            yield f"{name}/{REFERENCE}", run
        for name in dict.fromkeys(MINI_BATCH_WORKLOADS + EMBEDDINGS):
            yield f"{name}/{COVEY}", partial(self._covey, name)
        for name in EMBEDDINGS:
            yield f"{name}/{FAISS}", partial(self._peer, FAISS, "fit_from", name)
            for mode in SUPER_MODES:
                yield f"{name}/{SUPER} {mode}", partial(self._peer, SUPER, mode, name)
        for name, calls in STREAMED.items():
            for call in ("fit_from", *calls):
                yield f"{name}/{call}", partial(self._covey_once, f"{call}/{name}")
        yield "mnist/online_vq", partial(self._covey_once, "online_vq/mnist")

    def _benchmark(self, name: str) -> Sample:
        (self._suite.workloads / "benchmarks.txt").write_text(f"{name}\n")
        return self._suite.measure(name)

    def _covey_once(self, benchmark: str) -> Curve:
        run = partial(self._benchmark, benchmark)
        return {DEFAULT: steady(run(), run)}

    def _peer_once(self, peer: str, call: str, name: str, iterations: int) -> Curve:
        with closing(Worker(peer)) as worker:
            run = partial(worker.measure, call, name, self._suite.workloads, iterations)
            return {DEFAULT: steady(run(True), partial(run, False))}

    def _covey(self, name: str) -> Curve:
        theirs = self._store.single(f"{name}/{LLOYD}")
        goals = [goal for goal in (theirs and theirs.value, self._store.goal(name)) if goal]
        curve = self._covey_once(f"mini_batch/{DEFAULT}/{name}")
        for batches in BATCHES:
            run = partial(self._benchmark, f"mini_batch/{batches}/{name}")
            sample = run()
            open_goals = [goal for goal in goals if not reaches(sample, goal)]
            curve[batches] = sample if open_goals == goals else steady(sample, run)
            if not (goals := open_goals):
                break
        return curve

    def _peer(self, peer: str, call: str, name: str) -> Curve:
        """Climbs until the goal, or until another mode of the peer has reached it in less time."""
        goal = self._store.goal(name)
        modes = (f"{name}/{peer} {mode}" for mode in SUPER_MODES if mode != call)
        limit = fastest((self._store.curves.get(mode, {}) for mode in modes), goal)
        curve: Curve = {}
        with closing(Worker(peer)) as worker:
            for iterations in ITERATIONS:
                run = partial(worker.measure, call, name, self._suite.workloads, iterations)
                curve[iterations] = sample = run(True)
                if reaches(sample, goal):
                    curve[iterations] = steady(sample, partial(run, False))
                if reaches(sample, goal) or sample.seconds > limit:
                    break
        return curve


def fastest(curves: Iterable[Curve], goal: float | None) -> float:
    reached = (first_to_reach(curve, goal) for curve in curves)
    return min((sample.seconds for sample in reached if sample), default=float("inf"))
