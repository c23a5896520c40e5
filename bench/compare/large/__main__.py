"""Measures the figures of docs/large-data.md. `make bench-large` runs this."""

import argparse
import os
import re
from pathlib import Path

from ..__main__ import ROOT, prepare_environment
from ..generators import MissingDataError
from ..results import describe_machine, describe_peers
from ..suite import Suite
from ..workloads import WORKLOADS
from .measure import Climber, Store
from .plot import plot
from .report import report

MARKER = "<!-- `make bench-large OPTIONS=--write-docs` writes everything below. -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare.large", description=__doc__)
    add = parser.add_argument
    add("--rows", default="", metavar="REGEX", help="measure only these WORKLOAD/CONTENDER")
    add("--write-docs", action="store_true", help="write every stored row and a plot to docs/")
    add("--build", type=Path, default=ROOT / "build/bench", help="the bench preset's folder")
    add("--workloads", type=Path, default=ROOT / "build/workloads", help="the cache of data sets")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    prepare_environment(len(os.sched_getaffinity(0)))
    arguments.workloads.mkdir(parents=True, exist_ok=True)
    store = Store.load(arguments.build / "large-data.json")
    for name, measure in Climber(Suite(arguments.build, arguments.workloads), store).jobs():
        if not re.search(arguments.rows, name):
            continue
        print(name, flush=True)
        try:
            WORKLOADS[name.partition("/")[0]].cache(arguments.workloads)
        except MissingDataError as error:
            print(f"Skipped: {error}")
            continue
        store.put(name, measure())

    results = f"- Machine: {describe_machine()}\n- Peers: {describe_peers()}\n\n{report(store)}"
    print(f"\n{results}", end="")
    if arguments.write_docs:
        page = ROOT / "docs/large-data.md"
        manual = page.read_text().partition(MARKER)[0]
        page.write_text(f"{manual}{MARKER}\n{results.rstrip()}\n")
        page.with_suffix(".svg").write_text(plot(store))


if __name__ == "__main__":
    main()
