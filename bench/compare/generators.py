"""The points of each kind of workload. The random ones draw only from the generator given."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]


class MissingDataError(Exception):
    """A workload needs a file that this machine lacks, so its rows are skipped."""


def data_file(name: str) -> Path:
    folder = os.environ.get("COVEY_DATA_DIR")
    if not folder:
        raise MissingDataError("COVEY_DATA_DIR is unset")
    return Path(folder) / name


def stored(name: str) -> Floats:
    """A .npy or .npy.gz file among the real data sets."""
    with (gzip.open if name.endswith(".gz") else open)(data_file(name), "rb") as file:
        return np.asarray(np.load(file), np.float32)


def iris() -> Floats:
    return np.loadtxt(data_file("optimal/iris.txt"), np.float32, skiprows=1)


def fritzke(name: str) -> Floats:
    return np.loadtxt(data_file(f"optimal/{name}.csv"), np.float32, delimiter=",")


def photos() -> Floats:
    images = [Image.open(data_file(name)) for name in ("china.jpg", "flower.jpg")]
    return np.concatenate([np.asarray(image, np.float32).reshape(-1, 3) for image in images])


def normal(random: Generator, rows: int, cols: int) -> Floats:
    return random.standard_normal((rows, cols), np.float32)


def uniform(random: Generator, rows: int, cols: int) -> Floats:
    return random.random((rows, cols), np.float32)


def scatter(random: Generator, noise: Floats, centres: Floats) -> Floats:
    """Moves each row of noise, in place, to a centre drawn at random."""
    noise += centres[random.integers(len(centres), size=len(noise))]
    return noise


def blobs(random: Generator, rows: int, cols: int, groups: int, reach: float = 10) -> Floats:
    """Normal groups of deviation 1.5, with centres uniform in [-reach, reach]."""
    centres = random.uniform(-reach, reach, (groups, cols)).astype(np.float32)
    return scatter(random, np.float32(1.5) * normal(random, rows, cols), centres)


def gaussians(random: Generator, rows: int, cols: int) -> Floats:
    """Twenty unit normal groups with centres uniform in [0, 50], after Melo et al. (2016)."""
    centres = random.uniform(0, 50, (20, cols)).astype(np.float32)
    return scatter(random, normal(random, rows, cols), centres)


def heavy_tails(random: Generator, rows: int, cols: int, groups: int) -> Floats:
    """Groups of Student's t with two degrees of freedom, whose variance is infinite."""
    noise = random.standard_t(2, (rows, cols)).astype(np.float32)
    return scatter(random, noise, np.float32(3) * normal(random, groups, cols))


def duplicates(random: Generator, rows: int, cols: int, distinct: int) -> Floats:
    return scatter(random, np.zeros((rows, cols), np.float32), normal(random, distinct, cols))


def embeddings(random: Generator, rows: int, cols: int, groups: int) -> Floats:
    """Unit vectors in overlapping groups, with variance 1/i along the i-th of some random axes."""
    points = scatter(random, normal(random, rows, cols), normal(random, groups, cols))
    points /= np.sqrt(np.arange(1, cols + 1, dtype=np.float32))
    rotated: Floats = points @ np.linalg.qr(normal(random, cols, cols)).Q
    rotated /= np.linalg.norm(rotated, axis=1, keepdims=True)
    return rotated


def two_clusters(random: Generator, rows: int, cols: int) -> Floats:
    """Log-normal features, with 15% of the rows shifted by 2."""
    points = np.exp(normal(random, rows, cols))
    points[random.random(rows) < 0.15] += 2
    return points


def particles(random: Generator, rows: int, cols: int) -> Floats:
    """Uniform positions, then as many normal momenta."""
    half = cols // 2
    return np.hstack([uniform(random, rows, half), np.float32(0.3) * normal(random, rows, half)])


def labelings(random: Generator, rows: int, cols: int, groups: int) -> Floats:
    """One labeling a column. Each keeps about 70% of a common one."""
    common = random.integers(groups, size=(rows, 1))
    noise = random.integers(groups, size=(rows, cols))
    return np.where(random.random((rows, cols)) < 0.7, common, noise).astype(np.float32)
