"""Each call as the peers make it, with their fastest settings that neither sample nor stop early.

A function here does the untimed preparation and returns the call to time. That returns centroids,
or the value of a metric. Libraries are imported on use, since a worker process hosts only one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rows import ELKAN, FAISS, LLOYD, ONEDAL, SUPER, SUPER_8_BIT

Array = NDArray[Any]
Timed = Callable[[], Any]


@dataclass(frozen=True)
class Problem:
    points: Array
    start: Array
    weights: Array
    labels: Array | None
    iterations: int


def estimator(peer: str, problem: Problem, **options: Any) -> Any:
    import sklearn

    if peer == ONEDAL:
        from sklearnex.cluster import KMeans
    else:
        from sklearn.cluster import KMeans

    sklearn.set_config(assume_finite=True)
    algorithm = "elkan" if peer == ELKAN else "lloyd"
    return KMeans(len(problem.start), algorithm=algorithm, copy_x=False, random_state=0, **options)


def fit_estimator(peer: str, problem: Problem, weights: Array | None) -> Array:
    model = estimator(peer, problem, init=problem.start, max_iter=problem.iterations, tol=0)
    return np.asarray(model.fit(problem.points, sample_weight=weights).cluster_centers_)


def fit_faiss(problem: Problem, weights: Array | None, spherical: bool = False) -> Array:
    import faiss

    rows, cols = problem.points.shape
    model = faiss.Kmeans(
        cols,
        len(problem.start),
        niter=problem.iterations,
        spherical=spherical,
        min_points_per_centroid=1,
        max_points_per_centroid=rows,
        check_input_data_for_NaNs=False,
    )
    model.train(problem.points, weights, problem.start)
    return np.asarray(model.centroids)


def fit_superkmeans(peer: str, problem: Problem) -> Array:
    """SuperKMeans takes no start: it draws random rows of its own."""
    from superkmeans import SuperKMeans

    rows, cols = problem.points.shape
    model = SuperKMeans(
        len(problem.start),
        cols,
        hierarchical=False,
        quantizer="sq8" if peer == SUPER_8_BIT else "f32",
        iters=problem.iterations,
        sampling_fraction=1.0,
        max_points_per_cluster=rows,
        early_termination=False,
    )
    # This rotates the points in place to save a copy. The centroids come back rotated to match.
    in_place = problem.points.flags.c_contiguous
    return np.asarray(model.train(problem.points, overwrite_input=in_place))


def fit_from(peer: str, problem: Problem, weights: Array | None = None) -> Timed:
    if peer == FAISS:
        return partial(fit_faiss, problem, weights)
    if peer in (SUPER, SUPER_8_BIT):
        return partial(fit_superkmeans, peer, problem)
    return partial(fit_estimator, peer, problem, weights)


def double(peer: str, problem: Problem) -> Timed:
    points, start = problem.points.astype(np.float64), problem.start.astype(np.float64)
    return fit_from(peer, replace(problem, points=points, start=start))


def weighted(peer: str, problem: Problem) -> Timed:
    return fit_from(peer, problem, problem.weights)


def column_major(peer: str, problem: Problem) -> Timed:
    return fit_from(peer, replace(problem, points=np.asfortranarray(problem.points)))


def default_fit(peer: str, problem: Problem) -> Timed:
    return lambda: estimator(peer, problem).fit(problem.points).cluster_centers_


def seeding(_peer: str, problem: Problem) -> Timed:
    from sklearn.cluster import kmeans_plusplus

    return lambda: kmeans_plusplus(problem.points, len(problem.start), random_state=0)[0]


def fitted_to_start(problem: Problem) -> Any:
    """A fit of the centroids to themselves leaves them where they are."""
    return estimator(LLOYD, problem, init=problem.start, max_iter=1).fit(problem.start.copy())


def nearest(_peer: str, problem: Problem, rows: int | None = None) -> Timed:
    return partial(fitted_to_start(problem).predict, problem.points[:rows])


def nearest_five(peer: str, problem: Problem) -> Timed:
    if peer == FAISS:
        import faiss

        index = faiss.IndexFlatL2(problem.start.shape[1])
        index.add(problem.start)
        return lambda: index.search(problem.points, 5)[1].ravel()

    import sklearn
    from sklearn.neighbors import NearestNeighbors

    sklearn.set_config(assume_finite=True)
    model = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(problem.start)
    return lambda: model.kneighbors(problem.points)[1].ravel()


def distances(peer: str, problem: Problem) -> Timed:
    if peer == FAISS:
        import faiss

        return lambda: faiss.pairwise_distances(problem.points, problem.start).ravel()

    model = fitted_to_start(problem)
    return lambda: model.transform(problem.points).ravel()


def metric(function: str, _peer: str, problem: Problem) -> Timed:
    """A metric of points and labels or, where there are no labels, of two columns of labels."""
    from sklearn import metrics

    if problem.labels is None:
        return partial(getattr(metrics, function), *problem.points.T.astype(np.int32, order="C"))
    return partial(getattr(metrics, function), problem.points, problem.labels)


CALLS: dict[str, Callable[[str, Problem], Timed]] = {
    "fit_from": fit_from,
    "double": double,
    "weighted": weighted,
    "column_major": column_major,
    "default_fit": default_fit,
    "seeding": seeding,
    "nearest": nearest,
    "nearest_one": partial(nearest, rows=1),
    "nearest_five": nearest_five,
    "distances": distances,
    "calinski_harabasz": partial(metric, "calinski_harabasz_score"),
    "davies_bouldin": partial(metric, "davies_bouldin_score"),
    "silhouette": partial(metric, "silhouette_score"),
    "adjusted_rand_index": partial(metric, "adjusted_rand_score"),
    "normalized_mutual_info": partial(metric, "normalized_mutual_info_score"),
}
