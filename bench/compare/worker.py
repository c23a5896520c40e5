"""A process for each Python peer, frozen between turns so that its idle threads cannot spin."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_info

from .density_peers import DENSITY_CALLS, WARM_UPS
from .distance_peers import DISTANCE_CALLS
from .large.peers import LARGE_CALLS
from .peers import CALLS, Array, Problem
from .refining_peers import REFINING_CALLS
from .rows import FAISS
from .sample import MINIMUM_SECONDS, Sample
from .size_limit_peers import SIZE_LIMIT_CALLS
from .workloads import WORKLOADS, Workload

Result = TypeVar("Result")


def load(workload: Workload, folder: Path, iterations: int) -> Problem:
    return Problem(
        points=np.load(workload.file(folder)),
        start=np.load(workload.file(folder, "start")),
        weights=np.load(workload.file(folder, "weights")),
        labels=np.load(workload.file(folder, "labels")) if workload.labels else None,
        iterations=iterations,
    )


def sse(points: Array, centroids: Array, weights: Array | None) -> float:
    """One yardstick for all peers, since some report no SSE and others a float32 sum."""
    half_norms = 0.5 * np.square(centroids).sum(axis=1)
    total = 0.0
    for first in range(0, len(points), 1024):
        block = slice(first, first + 1024)
        residuals = (
            points[block] - centroids[np.argmax(points[block] @ centroids.T - half_norms, 1)]
        )
        squares = np.einsum("ij,ij->i", residuals, residuals).astype(np.float64)
        total += squares.sum() if weights is None else squares @ weights[block]
    return total


def measure(peer: str, call: str, name: str, folder: Path, iterations: int, score: bool) -> Sample:
    """Times a call as Google Benchmark does: a quick first run only warms up for the repeats."""
    workload = WORKLOADS[name]
    problem = load(workload, folder, iterations)
    if call in DENSITY_CALLS and workload.neighborhood:
        run = DENSITY_CALLS[call](peer, problem.points, *workload.neighborhood)
    else:
        run = (CALLS | DISTANCE_CALLS | LARGE_CALLS | REFINING_CALLS | SIZE_LIMIT_CALLS)[call](
            peer, problem
        )
    began = time.perf_counter()
    result = run()
    seconds = time.perf_counter() - began
    if isinstance(result, Sample):  # The peer has timed itself.
        return result
    if seconds < MINIMUM_SECONDS:
        began, repeats = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < MINIMUM_SECONDS:
            result = run()
            repeats += 1
        seconds = elapsed / repeats

    if np.ndim(result) == 0:
        return Sample(seconds, float(result))
    if score and np.ndim(result) == 2:
        weights = problem.weights if call == "weighted" else None
        return Sample(seconds, float(sse(problem.points, result, weights)))
    return Sample(seconds)


def blas_libraries() -> list[dict[str, Any]]:
    return [pool for pool in threadpool_info() if pool["internal_api"] == "openblas"]


def warm_up(peer: str) -> list[str]:
    """Loads the peer's library and starts its threads. Returns the BLAS kernels in use."""
    if peer == FAISS:
        # Faiss bundles an OpenBLAS so old that it takes new processors for SSE-only ones.
        # NumPy's is loaded by now, and knows better.
        for library in blas_libraries():
            os.environ["OPENBLAS_CORETYPE"] = library["architecture"]
    points = np.random.default_rng(0).random((4096, 32), np.float32)
    if peer in WARM_UPS:
        WARM_UPS[peer](peer, points[:, :2].copy(), 0.01, 4)()
    else:
        CALLS["fit_from"](peer, Problem(points, points[:16].copy(), points[:, 0], None, 2))()
    return [f"{library['version']} {library['architecture']}" for library in blas_libraries()]


class Worker:
    def __init__(self, peer: str) -> None:
        self._peer = peer
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process = self._pool.submit(os.getpid).result()
        self.blas = self._turn(warm_up)

    def measure(self, call: str, name: str, folder: Path, iterations: int, score: bool) -> Sample:
        return self._turn(measure, call, name, folder, iterations, score)

    def close(self) -> None:
        with suppress(ProcessLookupError):  # The peer may have crashed.
            os.kill(self._process, signal.SIGKILL)
        self._pool.shutdown()

    def _turn(self, function: Callable[..., Result], *arguments: Any) -> Result:
        os.kill(self._process, signal.SIGCONT)
        result = self._pool.submit(function, self._peer, *arguments).result()
        os.kill(self._process, signal.SIGSTOP)
        return result
