"""Runs the C++ side: the Google Benchmark suite, and the compiler."""

import json
import os
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .rows import ROWS
from .sample import Sample

FMA_PEAK = "fma_peak"


@dataclass(frozen=True)
class Suite:
    build: Path  # The build folder of the bench preset.
    workloads: Path

    def list_benchmarks(self) -> None:
        """Tells the suite, which has no catalogue of its own, what the cached workloads allow."""
        cached = (row for row in ROWS if row.workload.file(self.workloads).exists())
        names = (name for row in cached for name in row.benchmarks().values())
        (self.workloads / "benchmarks.txt").write_text("".join(f"{name}\n" for name in names))

    def measure(self, name: str, threads: int | None = None) -> Sample:
        command = [
            str(self.build / "bench" / "covey_bench"),
            str(self.workloads),
            f"--benchmark_filter=^{name}/min_time",
            "--benchmark_format=json",
        ]
        environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout
        (report,) = json.loads(output)["benchmarks"]
        return Sample(
            seconds=report["real_time"] / 1e3,
            value=report.get("value"),
            iterations=int(report["steps"]) if "steps" in report else None,
            algorithm=report.get("label"),
            extra_bytes=report.get("extra_bytes"),
            flops=report.get("flops"),
        )

    def compile_seconds(self) -> float:
        """The time to compile a one-file program with the command that the build uses."""
        entries = json.loads((self.build / "compile_commands.json").read_text())
        (entry,) = (entry for entry in entries if "covey_one_file" in entry["command"])
        began = time.perf_counter()
        subprocess.run(shlex.split(entry["command"]), check=True, cwd=entry["directory"])
        return time.perf_counter() - began
