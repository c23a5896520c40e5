"""The peer's fit into clusters of equal size. It returns the call to time, as in peers.py."""

from collections.abc import Callable

import numpy as np

from .peers import Problem, Timed


def balanced(_peer: str, problem: Problem) -> Timed:
    """The call gives the SSE of its own labels, which are not those of the nearest centroids."""
    from k_means_constrained import KMeansConstrained

    rows, clusters = len(problem.points), len(problem.start)

    def fit() -> float:
        model = KMeansConstrained(
            clusters,
            size_min=rows // clusters,
            size_max=-(-rows // clusters),
            init=problem.start.copy(),
            n_init=1,
            max_iter=problem.iterations,
            tol=0,
        ).fit(problem.points)
        residuals = problem.points - model.cluster_centers_[model.labels_]
        return float(np.square(residuals, dtype=np.float64).sum())

    return fit


SIZE_LIMIT_CALLS: dict[str, Callable[[str, Problem], Timed]] = {"balanced": balanced}
