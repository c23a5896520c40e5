"""Times covey beside its peers, and prints the tables. `make bench` runs this."""

import argparse
import os
import re
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from .chart import chart
from .density_peers import has_r_dbscan
from .generators import MissingDataError
from .race import Race
from .results import Results, describe_machine, describe_peers
from .rows import BENCHMARK_SECTIONS, COVEY, ONE_THREAD, ONEDAL, R_DBSCAN, ROWS, Row
from .suite import FMA_PEAK, Suite
from .tables import duration, report

ROOT = Path(__file__).resolve().parents[2]
MARKER = "<!-- `make bench OPTIONS=--write-docs` writes everything below. -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare", description=__doc__)
    add = parser.add_argument
    add("--rows", default="", metavar="REGEX", help="time only the rows whose names match")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every core")
    add("--reuse-peers", action="store_true", help="keep the peers' stored times, for tuning")
    add("--scaling", action="store_true", help="also time covey on one thread")
    add("--write-docs", action="store_true", help="write the stored rows to docs/benchmarks.md")
    add("--build", type=Path, default=ROOT / "build/bench", help="the bench preset's folder")
    add("--workloads", type=Path, default=ROOT / "build/workloads", help="the cache of data sets")
    return parser.parse_args()


def prepare_environment(threads: int) -> None:
    """Child processes inherit this."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = str(threads)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])  # oneDAL reads only this.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would force slower kernels.
        os.environ.pop(name, None)


def cache_workloads(rows: list[Row], folder: Path) -> list[Row]:
    """Returns the rows whose data could be had."""
    folder.mkdir(parents=True, exist_ok=True)
    ready = []
    for row in rows:
        try:
            row.workload.cache(folder)
            ready.append(row)
        except MissingDataError as error:
            print(f"Skipped {row.name}: {error}")
    return ready


def time_rows(
    rows: list[Row], suite: Suite, results: Results, arguments: argparse.Namespace
) -> None:
    own = [COVEY, ONE_THREAD] if arguments.scaling else [COVEY]
    with closing(Race(suite)) as race:
        for row in rows:
            stored = results.rows.get(row.name, {}) if arguments.reuse_peers else {}
            peers = [peer for peer in row.peers if peer not in stored]
            if ONEDAL in peers and not find_spec("sklearnex"):  # It exists only for x86-64.
                peers.remove(ONEDAL)
            if R_DBSCAN in peers and not has_r_dbscan():
                print(f"{row.name} has no peer: it needs Rscript with the package dbscan")
                peers.remove(R_DBSCAN)
            results.rows[row.name] = stored | race.run(row, [*own, *row.algorithms, *peers])
            ratio = results.ratio(row)
            progress = f"{row.name}: {duration(results.rows[row.name][COVEY])}"
            print(f"{progress}, {ratio:.1f}x" if ratio else progress, flush=True)
        if blas := sorted({line for worker in race.workers.values() for line in worker.blas}):
            results.facts |= {"Peers": describe_peers(), "OpenBLAS kernels": ", ".join(blas)}


def time_machine(suite: Suite, results: Results) -> None:
    results.peak_flops = max(suite.measure(FMA_PEAK).flops or 0 for _ in range(5))
    results.facts |= {
        "Machine": describe_machine(),
        "Measured float FMA peak": f"{results.peak_flops / 1e9:.0f} GFLOP/s",
    }


def write_docs(results: Results) -> None:
    listed = (row for section in BENCHMARK_SECTIONS.values() for row in section)
    rows = [row for row in listed if row.name in results.rows]
    page = ROOT / "docs/benchmarks.md"
    method = page.read_text().partition(MARKER)[0]
    page.write_text(f"{method}{MARKER}\n{report(rows, results).rstrip()}\n")
    fits = [row for row in rows if row.call == "fit_from"]
    page.with_suffix(".svg").write_text(chart(fits, results))


def main() -> None:
    arguments = parse_arguments()
    selected = [row for row in ROWS if re.search(arguments.rows, row.name)]
    time_compiler = re.search(arguments.rows, "compile")
    if not selected and not time_compiler:
        sys.exit(f"No row matches {arguments.rows}. Rows: compile {' '.join(r.name for r in ROWS)}")

    prepare_environment(arguments.threads)
    rows = cache_workloads(selected, arguments.workloads)
    suite = Suite(arguments.build, arguments.workloads)
    suite.list_benchmarks()
    store = arguments.build / f"results-{arguments.threads}-threads.json"
    results = Results.load(store)
    try:
        time_machine(suite, results)
        if time_compiler:
            seconds = suite.compile_seconds()
            results.facts["Compiling a one-file program at -O2"] = f"{seconds:.1f} s"
        time_rows(rows, suite, results, arguments)
    finally:
        results.save(store)
    print(f"\n{report(rows, results)}", end="")
    if arguments.write_docs:
        write_docs(results)


if __name__ == "__main__":
    main()
