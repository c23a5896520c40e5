"""The density calls as the peers make them. Each returns the score that density.cpp reports."""

import math
import shutil
import subprocess
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rows import DBSCAN, FAISS, FAST_HDBSCAN, ONEDAL, QUITEFASTMST, R_DBSCAN
from .sample import Sample

Array = NDArray[Any]
Timed = Callable[[], Any]


def dbscan(peer: str, points: Array, eps: float, min_points: int) -> Timed:
    if peer == DBSCAN:
        import dbscan as package

        doubles = points.astype(np.float64)
        return lambda: package.DBSCAN(doubles, eps, min_points)[0].max() + 1

    import sklearn

    if peer == ONEDAL:
        from sklearnex import cluster
    else:
        from sklearn import cluster

    sklearn.set_config(assume_finite=True)
    model = cluster.DBSCAN(eps, min_samples=min_points, n_jobs=-1)
    return lambda: model.fit(points).labels_.max() + 1


def graph(peer: str, points: Array, eps: float, _min_points: int) -> Timed:
    """Neither peer sorts its lists, and Faiss gives squared distances in float32."""
    if peer == FAISS:
        import faiss

        index = faiss.IndexFlatL2(points.shape[1])
        index.add(points)
        return lambda: index.range_search(points, eps * eps)[0][-1] - len(points)

    import sklearn
    from sklearn.neighbors import radius_neighbors_graph

    sklearn.set_config(assume_finite=True)
    return lambda: radius_neighbors_graph(points, eps, mode="distance", n_jobs=-1).nnz


@cache
def has_r_dbscan() -> bool:
    if not shutil.which("Rscript"):
        return False
    probe = subprocess.run(["Rscript", "-e", "library(dbscan)"], check=False, capture_output=True)
    return probe.returncode == 0


def optics_in_r(points: Array, eps: float, min_points: int) -> Sample:
    """R times itself, so that its start and the reading of the points are not charged."""
    with NamedTemporaryFile() as file:
        points.astype(np.float64).tofile(file.name)
        script = Path(__file__).with_name("optics.R")
        command = map(str, ("Rscript", script, file.name, points.shape[1], eps, min_points))
        output = subprocess.run(list(command), check=True, stdout=subprocess.PIPE).stdout
    seconds, total_core_distance = map(float, output.split())
    return Sample(seconds, total_core_distance)


def optics(_peer: str, points: Array, eps: float, min_points: int) -> Timed:
    return partial(optics_in_r, points, eps, min_points)


def optics_unlimited(_peer: str, points: Array, _eps: float, min_points: int) -> Timed:
    return partial(optics_in_r, points, math.inf, min_points)


# These two peers do not count a point among its own neighbours.


def hdbscan(_peer: str, points: Array, _eps: float, min_points: int) -> Timed:
    from fast_hdbscan import HDBSCAN

    model = HDBSCAN(min_cluster_size=min_points, min_samples=min_points - 1)
    return lambda: model.fit(points).labels_.max() + 1


def spanning_tree(_peer: str, points: Array, _eps: float, min_points: int) -> Timed:
    from quitefastmst import mst_euclid

    return lambda: mst_euclid(points, min_points - 1)[0].sum(dtype=np.float64)


DENSITY_CALLS = {
    call.__name__: call
    for call in (dbscan, optics, optics_unlimited, hdbscan, spanning_tree, graph)
}

# For each peer that has no k-means, a call that loads it and, with Numba, compiles it.
WARM_UPS = {DBSCAN: dbscan, R_DBSCAN: optics, FAST_HDBSCAN: hdbscan, QUITEFASTMST: spanning_tree}
