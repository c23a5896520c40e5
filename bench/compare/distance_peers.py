"""Spherical k-means and k-medians as the peers make them, scored by their own metrics."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from .peers import Array, Problem, Timed, fit_faiss
from .rows import PYCLUSTERING
from .sample import Sample


def timed(fit: Callable[[], Array], score: Callable[[Array], float]) -> Sample:
    began = time.perf_counter()
    centroids = fit()
    return Sample(time.perf_counter() - began, score(centroids))


def blocks(points: Array) -> list[Array]:
    return np.array_split(points, len(points) // 1024 + 1)


def directions(rows: Array) -> Array:
    import faiss

    copy = rows.copy()
    faiss.normalize_L2(copy)
    return copy


def cosine(_peer: str, problem: Problem) -> Timed:
    """Faiss scales only its centroids, so the rows are scaled for it, before the clock starts."""
    points = directions(problem.points)
    unit = Problem(points, directions(problem.start), problem.weights, None, problem.iterations)

    def score(centroids: Array) -> float:
        cosines = np.concatenate([(block @ centroids.T).max(axis=1) for block in blocks(points)])
        return float((1 - cosines.astype(np.float64)).sum())

    return partial(timed, partial(fit_faiss, unit, None, spherical=True), score)


def nearest_by_l1(points: Array, centroids: Array, pool: ThreadPoolExecutor) -> Array:
    from scipy.spatial.distance import cdist

    found = pool.map(lambda block: cdist(block, centroids, "cityblock").argmin(1), blocks(points))
    return np.concatenate(list(found))


def fit_scipy(points: Array, start: Array, iterations: int, pool: ThreadPoolExecutor) -> Array:
    """The loop that one writes for want of a library, with both halves on all threads."""

    def median(labels: Array, cluster: int) -> Array:
        members = points[labels == cluster]
        return np.asarray(np.median(members, axis=0) if len(members) else start[cluster])

    centroids = start
    for _ in range(iterations):
        labels = nearest_by_l1(points, centroids, pool)
        centroids = np.array(list(pool.map(partial(median, labels), range(len(start)))))
    return centroids


def fit_pyclustering(points: Array, start: Array, iterations: int) -> Array:
    from pyclustering.cluster.kmedians import kmedians
    from pyclustering.utils.metric import distance_metric, type_metric

    metric = distance_metric(type_metric.MANHATTAN)
    model = kmedians(points, start, tolerance=0, itermax=iterations, metric=metric)
    return np.array(model.process().get_medians())


def k_medians(peer: str, problem: Problem) -> Timed:
    """Both peers work in double."""
    points, start = problem.points.astype(np.float64), problem.start.astype(np.float64)
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    fit = fit_pyclustering if peer == PYCLUSTERING else partial(fit_scipy, pool=pool)
    fit(start, start, 1)  # Loads the library.

    def score(centroids: Array) -> float:
        return float(np.abs(points - centroids[nearest_by_l1(points, centroids, pool)]).sum())

    return partial(timed, partial(fit, points, start, problem.iterations), score)


DISTANCE_CALLS: dict[str, Callable[[str, Problem], Timed]] = {
    "cosine": cosine,
    "k_medians": k_medians,
}
