"""The peers' ways to a better optimum and to k. Each returns the call to time, as in peers.py."""

from collections.abc import Callable

import numpy as np

from .peers import Array, Problem, Timed, estimator


def refine(_peer: str, problem: Problem) -> Timed:
    from bkmeans import BKMeans

    def fit() -> Array:
        model = BKMeans(n_clusters=len(problem.start), random_state=0)
        return np.asarray(model.fit(problem.points).cluster_centers_)

    return fit


def restart(peer: str, problem: Problem) -> Timed:
    return lambda: estimator(peer, problem, n_init=10).fit(problem.points).cluster_centers_


def choose_k(peer: str, problem: Problem) -> Timed:
    """A loop of fits and scores over the range of refining.cpp. It returns the recommended k."""
    from sklearn import metrics

    points, most = problem.points, len(problem.start) * 3 // 2
    sample = max(1000, 20 * most)

    def score(clusters: int) -> float:
        labels = estimator(peer, problem).set_params(n_clusters=clusters).fit(points).labels_
        metrics.calinski_harabasz_score(points, labels)
        metrics.davies_bouldin_score(points, labels)
        return float(metrics.silhouette_score(points, labels, sample_size=sample, random_state=0))

    return lambda: max(range(2, most + 1), key=score)


REFINING_CALLS: dict[str, Callable[[str, Problem], Timed]] = {
    "refine": refine,
    "refine_or_restart": restart,
    "choose_k": choose_k,
}
