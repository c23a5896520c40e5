"""Times PyTorch and flash-kmeans on the files that `covey_gpu_bench --save=FOLDER` wrote.

Usage: peer.py FOLDER

The points are on the GPU before the clock starts. Neither peer's labels are exact.
"""

import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

ITERATIONS = 25
BLOCK_ROWS = 65536

Tensor = Any
Fit = Callable[[Tensor, Tensor], Tensor]


def nearest(points: Tensor, centroids: Tensor) -> Tensor:
    norms = centroids.square().sum(dim=1)
    blocks = points.split(BLOCK_ROWS)
    return torch.cat([torch.addmm(norms, b, centroids.T, alpha=-2).argmin(dim=1) for b in blocks])


def matmul_and_argmin(points: Tensor, centroids: Tensor) -> Tensor:
    for _ in range(ITERATIONS):
        labels = nearest(points, centroids)
        sums = torch.zeros_like(centroids).index_add_(0, labels, points)
        sizes = torch.bincount(labels, minlength=len(centroids)).unsqueeze(1)
        centroids = torch.where(sizes > 0, sums / sizes, centroids)
    return centroids


def flash(points: Tensor, centroids: Tensor) -> Tensor:
    import flash_kmeans

    fit = flash_kmeans.batch_kmeans_Euclid(
        points[None], len(centroids), max_iters=ITERATIONS, init_centroids=centroids[None]
    )
    return fit[1][0]


def seconds_of(fit: Fit, points: Tensor, start: Tensor) -> tuple[float, Tensor]:
    """The median of three runs, after one that compiles."""
    times = []
    for _ in range(4):
        began = time.perf_counter()
        centroids = fit(points, start.clone())
        if points.is_cuda:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]), centroids


def main(folder: Path) -> None:
    torch.backends.cuda.matmul.allow_tf32 = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    peers: list[tuple[str, Fit, Any]] = [("PyTorch, TF32", matmul_and_argmin, torch.float32)]
    if importlib.util.find_spec("flash_kmeans"):
        peers.append(("flash-kmeans, float32", flash, torch.float32))
        peers.append(("flash-kmeans, float16", flash, torch.float16))

    print(f"| Data | Peer, on {device} | {ITERATIONS} iterations, s | SSE |\n|---|---|--:|--:|")
    for name in ("blobs", "normal"):
        points = torch.from_numpy(np.load(folder / f"{name}.npy")).to(device)
        start = torch.from_numpy(np.load(folder / f"{name}-start.npy")).to(device)
        for peer, fit, dtype in peers:
            seconds, centroids = seconds_of(fit, points.to(dtype), start.to(dtype))
            centroids = centroids.float()
            sse = (points - centroids[nearest(points, centroids)]).double().square().sum().item()
            print(f"| {name} | {peer} | {seconds:.4g} | {sse:.9g} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
