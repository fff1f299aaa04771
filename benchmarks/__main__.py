"""Runs the benchmarks and prints one Markdown table. It fails if a target is missed."""

import argparse
import importlib
import sys

from . import table
from .harness import NoDataError, Row

SUITES = [
    "grids",
    "lived_in_grids",
    "frames",
    "live",
    "flow",
    "goals",
    "navmeshes",
    "streaming",
    "mesh_paths",
    "surface",
    "lived_in_navmeshes",
    "workers",
    "roads",
    "agents",
    "game",
    "voxels",
    "server",
    "overheads",
    "kernels",
    "limits",
    "scale",
    "soak",
]


def run_suite(suite: str) -> list[Row]:
    print(table.heading_of(suite), flush=True)
    rows = []
    for row in importlib.import_module(f"{__package__}.{suite}").run():
        print(table.line_of(row), flush=True)
        rows.append(row)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--write", action="store_true", help="put the rows into the manual")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    print(*table.HEAD, sep="\n")
    missed = 0
    for suite in arguments.suites or SUITES:
        try:
            rows = run_suite(suite)
        except NoDataError as reason:
            print(f"Skipped {suite}: {reason}", file=sys.stderr)
            continue
        missed += sum(row.is_missed for row in rows)
        if arguments.write:
            page = table.with_section(table.PAGE.read_text("utf-8"), SUITES, suite, rows)
            table.PAGE.write_text(page, "utf-8")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
