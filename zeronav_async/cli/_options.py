"""What the commands share: options, the reading of their values, and exit codes."""

import math
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import typer

from .. import _checks
from .._errors import ArgumentError

DEFAULT_BUDGET_MS = 2.0


class ExitCode(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    BAD_INPUT = 2


def _checked_budget(budget_ms: float | None) -> float | None:
    if budget_ms is None:
        return None
    return _checks.non_negative(budget_ms, "--budget-ms", infinite=True)


def budget_option(description: str) -> object:
    return typer.Option("--budget-ms", metavar="MS", callback=_checked_budget, help=description)


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a report.")]
TraceFile = Annotated[
    Path | None,
    typer.Option("--trace", metavar="FILE", help="Write a trace that Perfetto opens."),
]


def parsed_point(text: str, option: str) -> tuple[float, ...]:
    try:
        point = tuple(float(part) for part in text.strip("()[] ").split(","))
    except ValueError:
        point = ()
    if len(point) not in (2, 3) or not all(map(math.isfinite, point)):
        raise ArgumentError(
            f"{option} must be X,Z or X,Y,Z in finite numbers, as in 3,4.5, "
            f"not {_checks.shown(text)}"
        )
    return point
