"""The peers' approximate modes. Each returns the call to time, as in compare/peers.py."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from ..peers import Array, Problem, Timed


def mini_batch(_peer: str, problem: Problem) -> Timed:
    """scikit-learn's defaults, without the labels."""
    import sklearn
    from sklearn.cluster import MiniBatchKMeans

    sklearn.set_config(assume_finite=True)
    model = MiniBatchKMeans(len(problem.start), compute_labels=False, random_state=0)
    return lambda: model.fit(problem.points).cluster_centers_


def superkmeans(shape: str, quantizer: str, _peer: str, problem: Problem) -> Timed:
    """A hierarchical mode's budget of 1 is the hierarchy alone. Each one more refines it once."""
    from superkmeans import SuperKMeans

    rows, cols = problem.points.shape

    def train() -> Array:
        model = SuperKMeans(
            len(problem.start),
            cols,
            hierarchical=shape == "hierarchical",
            quantizer=quantizer,
            iters=problem.iterations,
            iters_refinement=problem.iterations - 1,
            sampling_fraction=None if shape == "sampled" else 1.0,
            max_points_per_cluster=rows,
            early_termination=False,
        )
        # Rotating the points in place saves a copy, but turns sampling off.
        return np.asarray(model.train(problem.points, overwrite_input=shape != "sampled"))

    return train


SUPER_MODES: dict[str, Callable[[str, Problem], Timed]] = {
    f"{shape} {quantizer}": partial(superkmeans, shape, quantizer)
    for quantizer, shape in product(
        ("f32", "sq8", "lvq4", "rabitq"), ("hierarchical", "flat", "sampled")
    )
}
LARGE_CALLS = {"mini_batch": mini_batch, **SUPER_MODES}
