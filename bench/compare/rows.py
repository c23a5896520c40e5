"""The rows of the comparison: a call, a workload, the peers to beat, and by how much.

A new call needs a function of the same name in the C++ suite and in peers.py, and a row here.
"""

from dataclasses import dataclass

from .workloads import FRITZKE_SETS, MELO_SIZES, WORKLOADS, Workload

COVEY = "covey"
ONE_THREAD = "covey on one thread"
LLOYD = "scikit-learn"
ELKAN = "scikit-learn elkan"
ONEDAL = "oneDAL"
FAISS = "Faiss"
SUPER = "SuperKMeans"
SUPER_8_BIT = "SuperKMeans 8-bit"  # Approximate: it is shown, but never counts as the fastest.
NANOFLANN = "nanoflann"
DBSCAN = "dbscan"
R_DBSCAN = "R dbscan"
FAST_HDBSCAN = "fast-hdbscan"
QUITEFASTMST = "quitefastmst"
BKMEANS = "bkmeans"
PYCLUSTERING = "pyclustering"
SCIPY = "SciPy and NumPy"
SEPARATE_FITS = "separate fits"  # covey's own, one for each k.
CONSTRAINED = "k-means-constrained"
UNLIMITED = "no limits"  # covey's own fit from the same start.
UNLIMITED_DEFAULT = "no limits, seeded"
FLOAT_PEERS = (LLOYD, ELKAN, ONEDAL, FAISS, SUPER, SUPER_8_BIT)
SUITE_PEERS = {  # With their calls in C++.
    NANOFLANN: "nanoflann",
    SEPARATE_FITS: "separate_fits",
    UNLIMITED: "fit_from",
    UNLIMITED_DEFAULT: "default_fit",
}


@dataclass(frozen=True)
class Row:
    call: str
    workload: Workload
    peers: tuple[str, ...]
    target: float | None  # The least ratio of the fastest peer's time to covey's.
    algorithms: tuple[str, ...] = ()  # Those to force, beside the automatic choice.

    @property
    def name(self) -> str:
        return (
            self.workload.name if self.call == "fit_from" else f"{self.call}/{self.workload.name}"
        )

    def benchmarks(self) -> dict[str, str]:
        """The contenders that run in the C++ suite, with their names there."""
        calls = {COVEY: self.call} | {name: f"{self.call}/{name}" for name in self.algorithms}
        calls |= {peer: SUITE_PEERS[peer] for peer in self.peers if peer in SUITE_PEERS}
        return {contender: f"{call}/{self.workload.name}" for contender, call in calls.items()}


def fit_from(name: str, target: float) -> Row:
    workload = WORKLOADS[name]
    if workload.clusters > 10_000:  # Whatever costs n x k would take minutes to hours.
        return Row("fit_from", workload, (NANOFLANN,), target, ("kd_tree",))
    tree = ("kd_tree",) if workload.cols <= 16 else ()
    # These two would add a minute and a half to the run, in rows where they are far behind.
    hopeless = ELKAN if workload.clusters >= 1_000 else SUPER_8_BIT if workload.cols > 128 else None
    peers = tuple(peer for peer in FLOAT_PEERS if peer != hopeless)
    return Row("fit_from", workload, peers, target, ("lloyd", "bounds", *tree))


def variants(call: str, peers: tuple[str, ...]) -> list[Row]:
    return [Row(call, WORKLOADS[name], peers, 2) for name in ("blobs-5", "codebook", "photos")]


def other(call: str, name: str, target: float) -> Row:
    return Row(call, WORKLOADS[name], (LLOYD,), target)


BENCHMARK_SECTIONS = {
    "k-means from given centroids": [
        *(fit_from(f"blobs-{i}", {5: 5, 7: 5, 10: 4}.get(i, 3)) for i in range(1, 13)),
        fit_from("mnist", 5),
        fit_from("embeddings", 2.5),
        fit_from("wordnet", 2.5),
        fit_from("codebook", 4),
        fit_from("photos", 5),
        fit_from("two-clusters", 2),
        fit_from("particles-100k", 4),
        fit_from("particles-1m", 10),
        fit_from("particles-2.4m", 10),
    ],
    "Awkward shapes": [
        fit_from(name, 2)
        for name in (
            *("odd-dimensions", "odd-clusters", "overlapping", "noise-13", "noise-200"),
            *("heavy-tails", "duplicates", "sift", "cities", "kinect"),
            *("few-5d", "few-13d", "few-40d", "long-rows"),
        )
    ],
    "Double, weighted and column-major": [
        *variants("double", (LLOYD, ELKAN, ONEDAL)),
        *variants("weighted", (LLOYD, ELKAN, FAISS)),
        *variants("column_major", (LLOYD, ELKAN, ONEDAL, FAISS, SUPER)),
    ],
    "Other calls": [
        other("default_fit", "mnist", 10),
        other("default_fit", "iris", 30),
        Row("default_fit", WORKLOADS["few-5d"], (LLOYD, ONEDAL), 2),
        Row("default_fit", WORKLOADS["particles-1m"], (), None),
        other("seeding", "blobs-10", 8),
        other("seeding", "photos", 8),
        other("nearest", "mnist", 1.5),
        other("nearest", "few-5d", 1.5),
        other("nearest", "few-40d", 1.5),
        other("nearest", "long-rows", 1.5),
        other("nearest", "embeddings", 1.5),
        other("nearest_one", "mnist", 10),
        *(
            Row(call, WORKLOADS[name], (LLOYD, FAISS), 2)
            for call in ("nearest_five", "distances")
            for name in ("few-13d", "odd-clusters", "mnist")
        ),
        other("calinski_harabasz", "mnist", 5),
        other("davies_bouldin", "mnist", 3),
        other("silhouette", "mnist-20k", 3),
        other("adjusted_rand_index", "labelings", 20),
        other("normalized_mutual_info", "labelings", 20),
    ],
    "Cosine, beside the Euclidean fit of the same directions": [
        Row(call, WORKLOADS[name], peers, target)
        for name in ("embeddings", "wordnet", "mnist", "blobs-5")
        for call, peers, target in (("cosine", (FAISS,), 2), ("on_unit_rows", (), None))
    ],
    "k-medians": [
        Row("k_medians", WORKLOADS[name], (PYCLUSTERING, SCIPY), 2)
        for name in ("sift", "blobs-4", "photos")
    ],
    "Refining, beside bkmeans and ten restarts": [
        Row(call, WORKLOADS[name], (peer,), target)
        for call, peer, target in (("refine", BKMEANS, 10), ("refine_or_restart", LLOYD, 2))
        for name in (*FRITZKE_SETS, "sift")
    ],
    "Clusters of equal size": [
        *(
            Row("balanced", WORKLOADS[name], (CONSTRAINED,), 10)
            for name in ("blobs-1", "blobs-3", "sift")
        ),
        Row("balanced", WORKLOADS["normal-k1000"], (UNLIMITED,), 0.2),
        Row("balanced", WORKLOADS["blobs-k1000"], (UNLIMITED,), 0.2),
        Row("balanced_default_fit", WORKLOADS["blobs-k1000"], (UNLIMITED_DEFAULT,), 0.2),
    ],
    "Choosing k": [
        # scikit-learn's loop would take minutes on the larger sets.
        *(Row("choose_k", WORKLOADS[f"blobs-{i}"], (SEPARATE_FITS, LLOYD), 2) for i in (1, 2, 3)),
        *(Row("choose_k", WORKLOADS[f"blobs-{i}"], (SEPARATE_FITS,), 2) for i in (4, 5)),
    ],
}
# docs/density.md holds the figures of these, so docs/benchmarks.md leaves them out.
DENSITY_SECTIONS = {
    "Density clustering": [
        # oneDAL compares every pair, so it is far behind in few dimensions, and left out there.
        Row("dbscan", WORKLOADS["gaussians-700k"], (DBSCAN, LLOYD), 2),
        *(Row("dbscan", WORKLOADS[name], (DBSCAN, LLOYD), 2) for name in ("cities", "kinect")),
        *(
            Row("dbscan", WORKLOADS[name], (LLOYD, ONEDAL), 2)
            for name in ("blobs-32d", "normal-32d", "sift")
        ),
        Row("dbscan", WORKLOADS["gaussians-10m"], (), None),
        Row("optics", WORKLOADS["gaussians-700k"], (R_DBSCAN,), 6),
        Row("optics_unlimited", WORKLOADS["gaussians-100k"], (R_DBSCAN,), 20),
        *(
            Row(call, WORKLOADS[name], (peer,), target)
            for call, peer, target in (
                ("hdbscan", FAST_HDBSCAN, 3),
                ("spanning_tree", QUITEFASTMST, 1.2),
            )
            for name in ("gaussians-250k", "gaussians-5d")
        ),
    ],
    "Density clustering of awkward inputs": [
        *(
            Row("dbscan", WORKLOADS[name], (DBSCAN, LLOYD), 2)
            for name in ("gaussians-5k", "uniform-7d", "tails-4d", "repeats-3d")
        ),
        Row("dbscan", WORKLOADS["wide-eps"], (DBSCAN,), 2),  # scikit-learn would store 10^9 pairs.
        Row("dbscan", WORKLOADS["groups-14d"], (DBSCAN, LLOYD, ONEDAL), 2),
        *(Row("optics", WORKLOADS[name], (R_DBSCAN,), 2) for name in ("uniform-7d", "tails-4d")),
        *(
            Row(call, WORKLOADS[name], (peer,), target)
            for call, peer, target in (
                ("hdbscan", FAST_HDBSCAN, 2),
                ("spanning_tree", QUITEFASTMST, 1.2),
            )
            for name in ("gaussians-5k", "uniform-7d", "tails-4d", "groups-14d")
        ),
        *(Row("graph", WORKLOADS[name], (LLOYD, FAISS), 2) for name in ("sift", "groups-14d")),
    ],
    "G-OPTICS: the graph, and the ordering from it": [
        Row(call, WORKLOADS[f"gaussians-{size}k"], (), None)
        for size in MELO_SIZES
        for call in ("graph", "graph_ordering")
    ],
}
SECTIONS = BENCHMARK_SECTIONS | DENSITY_SECTIONS
ROWS = [row for rows in SECTIONS.values() for row in rows]
