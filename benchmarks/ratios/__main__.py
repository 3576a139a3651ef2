"""Measure qamem against its goals, and print the table of docs/figures.md.

make bench [ROWS="recall reads"]
"""

import argparse
import os
import sys
import time

from benchmarks.ratios import footprint, history, ingesting, reading, recalling, suite_tools, suites

ROWS = {
    "recall": recalling.against_mem0,
    "scale": recalling.at_scale,
    "busy": recalling.under_ingest,
    "command": recalling.as_a_command,
    "reads": reading.read_tools,
    "traces": ingesting.traces,
    "indexing": ingesting.made_searchable,
    "history": history.as_it_grows,
    "growth": history.growth,
    "passes": suites.one_more_pass,
    "large-passes": suites.one_more_pass_on_large_pages,
    "attempts": suites.at_150_000_attempts,
    "suite-tools": suite_tools.at_150_000_runs,
    "ci": suites.a_ci_job,
    "memory": footprint.at_scale,
    "large-trace": footprint.large_trace,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    names = parser.parse_args().rows or ROWS
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}")
    print("| What | Measured | Goal | From |\n| --- | ---: | ---: | --- |")
    for name in names:
        started, load = time.monotonic(), os.getloadavg()[0]
        for figure in ROWS[name]():
            print(figure, flush=True)
        print(f"{name}: {time.monotonic() - started:.0f} s, from load {load:.1f}", file=sys.stderr)


if __name__ == "__main__":
    main()
