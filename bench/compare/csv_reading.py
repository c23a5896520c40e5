"""Times the covey program's table reader beside pandas. `make bench-program` runs this."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np

COLUMNS = 20
FILE_BYTES = 500_000_000
FORMATS = {"short": "%.4f", "full": "%.17g"}

# Prints what `covey --json` does. The import is not timed.
PANDAS = """
import json, sys, time, pandas
began = time.perf_counter()
table = pandas.read_csv(sys.argv[1])
print(json.dumps({"rows": len(table), "seconds": {"read": time.perf_counter() - began}}))
"""


def write_table(path: Path, number_format: str) -> None:
    """Normal numbers. One block of them is repeated, since formatting is slow."""
    values = 100 * np.random.default_rng(0).standard_normal((20_000, COLUMNS))
    block = "".join(",".join(number_format % x for x in row) + "\n" for row in values)
    partial = path.with_suffix(".partial")
    with partial.open("w") as file:
        file.write(",".join(f"x{column}" for column in range(COLUMNS)) + "\n")
        while file.tell() < FILE_BYTES:
            file.write(block)
    partial.replace(path)


def measure(command: list[str]) -> tuple[int, float, float]:
    """The rows read, the seconds that took, and the process's peak memory in MB."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        summary = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss
    return summary["rows"], summary["seconds"]["read"], peak * 1024 / 1e6


def compare(program: Path, path: Path, rounds: int) -> None:
    covey = [str(program), "kmeans", str(path), "-k", "1", "--max-iterations", "0", "--json"]
    commands = {
        "covey": covey,
        "covey, one thread": [*covey, "--threads", "1"],
        "pandas": [sys.executable, "-c", PANDAS, str(path)],
    }
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    (rows,) = {run[name][0] for run in runs for name in commands}
    print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB, matrix {rows * COLUMNS * 8e-6:.0f} MB")
    for name in commands:
        seconds = median(run[name][1] for run in runs)
        print(f"  {name:18} {seconds:5.2f} s {max(run[name][2] for run in runs):6.0f} MB at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="where the tables are cached")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--digits", choices=FORMATS, nargs="+", default=FORMATS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for digits in arguments.digits:
        path = arguments.folder / f"table-{digits}.csv"
        if not path.exists():
            write_table(path, FORMATS[digits])
        compare(arguments.program, path, arguments.rounds)


if __name__ == "__main__":
    main()
