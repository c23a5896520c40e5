"""The data sets. Each is written once as .npy files, which covey and every peer then read."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from . import generators, wordnet
from .generators import Floats


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    cols: int
    clusters: int
    generate: Callable[[Generator, int, int], Floats]
    labels: str | None = None  # The file of true classes, among the real data sets.
    start_at_first_rows: bool = False  # Otherwise the start is random rows.
    neighborhood: tuple[float, int] | None = None  # eps and min_points, for the density calls.

    @property
    def shape(self) -> str:
        return f"{self.rows:,} x {self.cols}, {self.clusters:,}"

    def file(self, folder: Path, part: str = "") -> Path:
        """NAME.npy for the points, or NAME-start.npy, NAME-weights.npy, NAME-labels.npy."""
        return folder / (f"{self.name}-{part}.npy" if part else f"{self.name}.npy")

    def cache(self, folder: Path) -> None:
        if self.neighborhood:
            np.save(self.file(folder, "neighborhood"), self.neighborhood)
        if self.file(folder).exists():
            return
        print(f"Generating {self.name}", flush=True)
        random = np.random.default_rng(zlib.crc32(self.name.encode()))
        points = self.generate(random, self.rows, self.cols)
        order = np.arange(self.rows) if self.start_at_first_rows else random.permutation(self.rows)
        np.save(self.file(folder, "start"), points[order[: self.clusters]])
        np.save(self.file(folder, "weights"), random.uniform(0.5, 2, self.rows).astype(np.float32))
        if self.labels:
            labels = generators.stored(self.labels)[: self.rows]
            np.save(self.file(folder, "labels"), labels.astype(np.int32))
        # The points mark the cache as complete, so they get their name last.
        np.save(self.file(folder, "partial"), points)
        self.file(folder, "partial").rename(self.file(folder))


def first_rows(read: Callable[[], Floats]) -> Callable[[Generator, int, int], Floats]:
    """Adapts a real data set to the signature of a generator."""
    return lambda _random, rows, cols: read()[:rows].reshape(rows, cols)


def stored(name: str) -> Callable[[Generator, int, int], Floats]:
    return first_rows(partial(generators.stored, name))


def blobs(name: str, rows: int, cols: int, clusters: int, reach: float = 10) -> Workload:
    generate = partial(generators.blobs, groups=clusters, reach=reach)
    return Workload(name, rows, cols, clusters, generate)


def mnist(name: str, rows: int) -> Workload:
    return Workload(
        name, rows, 784, 256, stored("mnist.npy.gz"), "mnist-labels.npy", start_at_first_rows=True
    )


def gaussians(name: str, rows: int, cols: int, eps: float, min_points: int) -> Workload:
    return Workload(name, rows, cols, 20, generators.gaussians, neighborhood=(eps, min_points))


MELO_SIZES = (5, 25, 100, 250, 500, 700)  # Thousands of rows.
FRITZKE_SETS = {  # Rows and clusters.
    "gmd5x5": (10_000, 50),
    "gmd8x8": (25_600, 128),
    "sq6x6-2x2": (3_600, 144),
    "uniform": (1_000, 100),
    "vardensity": (30_000, 100),
}

_WORKLOADS = [
    # The twelve synthetic sets of Wolff (2022), table 4.1.
    blobs("blobs-1", 10_240, 8, 8),
    blobs("blobs-2", 10_240, 32, 16),
    blobs("blobs-3", 10_240, 64, 16),
    blobs("blobs-4", 102_400, 64, 32),
    blobs("blobs-5", 102_400, 128, 64),
    blobs("blobs-6", 102_400, 512, 64),
    blobs("blobs-7", 512_000, 128, 128),
    blobs("blobs-8", 512_000, 256, 64),
    blobs("blobs-9", 512_000, 512, 32),
    blobs("blobs-10", 1_024_000, 64, 32),
    blobs("blobs-11", 1_024_000, 128, 128),
    blobs("blobs-12", 1_024_000, 256, 64),
    blobs("blobs-k1000", 1_000_000, 64, 1_000),
    Workload("normal-k1000", 1_000_000, 64, 1_000, generators.normal),
    blobs("blobs-8m", 8_000_000, 128, 256),
    mnist("mnist", 70_000),
    mnist("mnist-20k", 20_000),
    Workload("embeddings", 100_000, 384, 1_024, partial(generators.embeddings, groups=300)),
    Workload("wordnet", 117_659, 384, 1_024, first_rows(wordnet.embed_glosses)),
    Workload("codebook", 262_144, 8, 256, generators.normal),
    Workload("photos", 546_560, 3, 64, first_rows(generators.photos)),
    Workload("two-clusters", 764_137, 115, 2, generators.two_clusters),
    Workload("particles-100k", 100_000, 6, 70_000, generators.particles),
    Workload("particles-1m", 1_000_000, 6, 700_000, generators.particles),
    Workload("particles-2.4m", 2_400_000, 6, 1_000_000, generators.particles),
    Workload("iris", 150, 4, 3, first_rows(generators.iris)),
    *(
        Workload(name, rows, 2, clusters, first_rows(partial(generators.fritzke, name)))
        for name, (rows, clusters) in FRITZKE_SETS.items()
    ),
    Workload("labelings", 1_000_000, 2, 100, partial(generators.labelings, groups=100)),
    blobs("odd-dimensions", 200_000, 37, 48),
    blobs("odd-clusters", 150_000, 96, 77),
    blobs("overlapping", 200_000, 50, 100, reach=1),
    blobs("few-5d", 1_200_000, 5, 5, reach=2),
    blobs("few-13d", 450_000, 13, 11, reach=1),
    blobs("few-40d", 150_000, 40, 5, reach=0.5),
    blobs("long-rows", 2_000, 3_000, 5, reach=0.1),
    Workload("noise-13", 400_000, 13, 41, generators.uniform),
    Workload("noise-200", 60_000, 200, 150, generators.uniform),
    Workload("heavy-tails", 200_000, 23, 90, partial(generators.heavy_tails, groups=90)),
    Workload("duplicates", 300_000, 19, 60, partial(generators.duplicates, distinct=3_000)),
    Workload("sift", 10_000, 128, 100, stored("sift-10k.npy"), neighborhood=(250, 10)),
    Workload("cities", 144_563, 2, 1_000, stored("cities-latlon.npy"), neighborhood=(0.3, 10)),
    Workload("kinect", 241_407, 3, 200, stored("kinect.npy"), neighborhood=(0.01, 10)),
    *(gaussians(f"gaussians-{size}k", size * 1_000, 2, 0.05, 4) for size in MELO_SIZES),
    gaussians("gaussians-5d", 250_000, 5, 0.5, 10),
    gaussians("gaussians-10m", 10_000_000, 3, 0.05, 10),
    replace(blobs("blobs-32d", 50_000, 32, 20), neighborhood=(8.5, 10)),
    Workload("normal-32d", 50_000, 32, 1, generators.normal, neighborhood=(4.8, 10)),
    Workload("uniform-7d", 60_000, 7, 1, generators.uniform, neighborhood=(0.24, 8)),
    replace(blobs("groups-14d", 30_000, 14, 9, reach=3), neighborhood=(4.2, 15)),
    Workload(
        "tails-4d", 90_000, 4, 30, partial(generators.heavy_tails, groups=30), neighborhood=(0.7, 6)
    ),
    Workload(
        "repeats-3d",
        200_000,
        3,
        1,
        partial(generators.duplicates, distinct=9_000),
        neighborhood=(0.1, 50),
    ),
    gaussians("wide-eps", 300_000, 3, 1.5, 400),
]
WORKLOADS = {workload.name: workload for workload in _WORKLOADS}
