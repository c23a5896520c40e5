"""Times the contenders of a row in alternating runs."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median

from .rows import COVEY, ONE_THREAD, SUPER_8_BIT, Row
from .sample import ITERATIONS, Sample
from .suite import Suite
from .worker import Worker

ROUNDS = 3
LONG_SECONDS = 5  # A run this long is timed only once: noise hardly matters to it.


def contested(side: Iterable[str], first: dict[str, Sample]) -> list[str]:
    """Those of one side that may yet prove its fastest. Short runs get more benefit of doubt."""
    seconds = {name: first[name].seconds for name in side if name in first}
    best = min(seconds.values(), default=0)
    return [name for name in seconds if seconds[name] <= 1.2 * best + min(best / 2, 0.2)]


class Race:
    def __init__(self, suite: Suite) -> None:
        self.workers: dict[str, Worker] = {}
        self._suite = suite

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()

    def run(self, row: Row, contenders: Iterable[str]) -> dict[str, Sample]:
        """Each contender's first sample, with the median of its times. covey must come first."""
        first: dict[str, Sample] = {}
        for name in contenders:
            first[name] = self._measure(row, name, first)

        exact_peers = (peer for peer in row.peers if peer != SUPER_8_BIT)
        own = (name for name in (COVEY, ONE_THREAD) if name in first)
        repeated = [*own, *contested(exact_peers, first), *contested(row.algorithms, first)]
        times = {name: [sample.seconds] for name, sample in first.items()}
        for _ in range(ROUNDS - 1):
            for name in repeated:
                if first[name].seconds < LONG_SECONDS:
                    times[name].append(self._measure(row, name, first).seconds)
        return {name: replace(first[name], seconds=median(times[name])) for name in first}

    def _measure(self, row: Row, contender: str, first: dict[str, Sample]) -> Sample:
        if contender == ONE_THREAD:
            return self._suite.measure(row.benchmarks()[COVEY], threads=1)
        if benchmark := row.benchmarks().get(contender):
            return self._suite.measure(benchmark)
        if contender not in self.workers:
            self.workers[contender] = Worker(contender)
        # Some peers cannot stop when no label changes, so none has to go on longer than covey did.
        iterations = first[COVEY].iterations or ITERATIONS
        return self.workers[contender].measure(
            row.call, row.workload.name, self._suite.workloads, iterations, contender not in first
        )
