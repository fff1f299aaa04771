"""Runs the benchmarks and prints one Markdown table for each."""

import argparse
import importlib
import sys

from .harness import NoDataError

SUITES = [
    "grids",
    "frames",
    "live",
    "flow",
    "navmeshes",
    "mesh_paths",
    "workers",
    "roads",
    "agents",
    "voxels",
    "server",
    "overheads",
    "scale",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    suites = parser.parse_args().suites or SUITES
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    missed = 0
    for suite in suites:
        module = importlib.import_module(f"{__package__}.{suite}")
        print(f"\n## {suite}\n\n| Work | Measured | Target | Met |\n| --- | --- | --- | --- |")
        try:
            for row in module.run():
                print(*row, sep=" | ", flush=True)
                missed += row.met is False
        except NoDataError as reason:
            print(f"\nSkipped: {reason}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
