"""Times whole jobs of the covey program beside NumPy or pandas and scikit-learn.

A job reads a file, runs 20 iterations of k-means from its first rows, and writes the labels.
covey's time is that of its process; the peer's leaves out the start of Python and the imports.
Each side's best time counts, as the peer's threads often stall on one core and spoil its median.
`make bench-program` runs this.
"""

import argparse
import json
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

ROWS = {"tiny": 300, "usual": 45_000, "large": 450_000}
COLUMNS = 13
CLUSTERS = 11
ITERATIONS = 20

Array = NDArray[Any]


@dataclass(frozen=True)
class Job:
    suffix: str
    write: Callable[[Path, Array], object]
    read: Callable[[Path], Array]
    flags: tuple[str, ...] = ()


def array_job(dtype: str, order: Literal["C", "F"], *flags: str) -> Job:
    def write(path: Path, values: Array) -> None:
        np.save(path, np.require(values, dtype, [order]))

    return Job(".npy", write, np.load, flags)


def write_frame(path: Path, values: Array) -> None:
    pd.DataFrame(values).add_prefix("x").to_csv(path, index=False)


def write_european(path: Path, values: Array) -> None:
    frame = pd.DataFrame(values.round(3)).add_prefix("x")
    frame.insert(0, "name", [f"site {row}" for row in frame.index])
    frame.to_csv(path, index=False, sep=";", decimal=",", lineterminator="\r\n")


def write_survey(path: Path, values: Array) -> None:
    """Quoted categories among the numbers, and a gap in one row of a hundred."""
    frame = pd.DataFrame(values.round(2)).add_prefix("x")
    for column in frame.columns[::3]:
        frame[column] = [f"kind {int(abs(value)) % 4}" for value in frame[column]]
    frame.loc[50::100, "x1"] = np.nan
    frame.to_csv(path, index=False, quoting=2)


def read_numbers(path: Path, **options: object) -> Array:
    return np.asarray(pd.read_csv(path, **options).select_dtypes("number"))


def read_survey(path: Path) -> Array:
    frame = pd.read_csv(path).dropna()
    numbers = frame.select_dtypes("number").columns
    frame[numbers] = StandardScaler().fit_transform(frame[numbers])
    return np.asarray(pd.get_dummies(frame), dtype=float)


WEIGHTED = ("--weights", str(COLUMNS))
JOBS = {
    "float": array_job("f4", "C"),
    "float, by columns, weighted": array_job("f4", "F", *WEIGHTED),
    "double, weighted": array_job("f8", "C", *WEIGHTED),
    "double, by columns": array_job("f8", "F"),
    "to_csv, weighted": Job(".csv", write_frame, read_numbers, WEIGHTED),
    "savetxt": Job(".txt", np.savetxt, partial(read_numbers, sep=" ", header=None)),
    "decimal commas": Job(".csv", write_european, partial(read_numbers, sep=";", decimal=",")),
    "categories": Job(".csv", write_survey, read_survey, ("--categories", "--standardize")),
}


def make_values(rows: int) -> Array:
    """Overlapping groups with skewed noise. The last column is positive, to serve as weights."""
    random = np.random.default_rng(rows)
    centres = 4 * random.standard_normal((30, COLUMNS))
    values = centres[random.integers(30, size=rows)] + random.gamma(2, 2, (rows, COLUMNS))
    values[:, -1] = np.abs(values[:, -1])
    return values


def run_peer(job: Job, path: Path, labels: Path) -> float:
    points, weights = job.read(path), None
    if job.flags == WEIGHTED:
        points, weights = points[:, :-1], points[:, -1]
    kmeans = KMeans(CLUSTERS, init=points[:CLUSTERS], max_iter=ITERATIONS, tol=0)
    np.save(labels, kmeans.fit(points, sample_weight=weights).labels_)
    return float(kmeans.inertia_)


def run_covey(program: Path, job: Job, path: Path, labels: Path) -> float:
    fit = f"-k {CLUSTERS} --seeding first_rows --max-iterations {ITERATIONS} --tolerance 0 --json"
    command = [str(program), "kmeans", str(path), *fit.split(), "--labels", str(labels), *job.flags]
    return float(json.loads(subprocess.check_output(command))["sse"])


def compare(title: str, calls: list[Callable[[], float]], rounds: int) -> None:
    seconds: list[list[float]] = [[] for _ in calls]
    errors = []
    for _ in range(rounds):
        for call, times in zip(calls, seconds, strict=True):
            time.sleep(0.03)  # for the peer's idle threads to stop spinning
            began = time.perf_counter()
            errors.append(call())
            times.append(time.perf_counter() - began)
    covey, peer = (1000 * min(times) for times in seconds)
    print(
        f"{title:35} {covey:7.1f} ms, peer {peer:7.1f} ms, {peer / covey:4.1f}x;"
        f" SSE {errors[0]:.6g}, {errors[1]:.6g}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="where the inputs are cached")
    parser.add_argument("--rows", default="", help="a pattern that picks the jobs")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    labels = arguments.folder / "job-labels.npy"
    for size, rows in ROWS.items():
        for name, job in JOBS.items():
            title = f"{size}, {name}"
            if not re.search(arguments.rows, title):
                continue
            path = arguments.folder / ("job-" + re.sub(r"\W+", "-", title) + job.suffix)
            if not path.exists():
                job.write(path.with_stem("partial"), make_values(rows))
                path.with_stem("partial").replace(path)
            covey = partial(run_covey, arguments.program, job, path, labels)
            compare(title, [covey, partial(run_peer, job, path, labels)], arguments.rounds)


if __name__ == "__main__":
    main()
