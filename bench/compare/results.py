"""The latest measurement of every row, kept between runs so that one row can be timed alone."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from importlib.metadata import distributions
from pathlib import Path

from .rows import COVEY, SUPER_8_BIT, Row
from .sample import Sample

PEER_PACKAGES = (
    "scikit-learn",
    "scikit-learn-intelex",
    "faiss-cpu",
    "superkmeans",
    "pyclustering",
    "scipy",
    "dbscan",
    "fast-hdbscan",
    "quitefastmst",
    "bkmeans",
    "k-means-constrained",
)
VECTOR_FLAGS = ("avx2", "avx512f", "avx512_vnni")


def describe_machine() -> str:
    text = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|flags)\s*: (.*)$", text, re.MULTILINE))
    parts = [fields.get("model name", platform.machine())]
    if "cpu family" in fields:  # A virtual machine's model name may say little.
        parts.append(f"family {fields['cpu family']}")
    parts += [flag for flag in VECTOR_FLAGS if flag in fields.get("flags", "")]
    return ", ".join([*parts, f"cores in use: {len(os.sched_getaffinity(0))}"])


def describe_peers() -> str:
    versions = {package.name.replace("_", "-"): package.version for package in distributions()}
    return ", ".join(f"{name} {versions[name]}" for name in PEER_PACKAGES if name in versions)


@dataclass
class Results:
    facts: dict[str, str] = field(default_factory=dict)  # About the run as a whole.
    peak_flops: float | None = None
    rows: dict[str, dict[str, Sample]] = field(default_factory=dict)  # By row, then contender.

    @staticmethod
    def load(path: Path) -> "Results":
        if not path.exists():
            return Results()
        stored = json.loads(path.read_text())
        stored["rows"] = {
            row: {name: Sample(**sample) for name, sample in samples.items()}
            for row, samples in stored["rows"].items()
        }
        return Results(**stored)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    def fastest_peer(self, row: Row) -> str | None:
        samples = self.rows[row.name]
        timed = (peer for peer in row.peers if peer in samples and peer != SUPER_8_BIT)
        return min(timed, key=lambda peer: samples[peer].seconds, default=None)

    def ratio(self, row: Row) -> float | None:
        samples, peer = self.rows[row.name], self.fastest_peer(row)
        return samples[peer].seconds / samples[COVEY].seconds if peer else None
