"""What the commands share: options, the reading of their values, and exit codes."""

import math
from collections.abc import Callable, Container
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

import attrs
import typer

from ... import _checks
from ..._errors import ArgumentError
from ..._geometry.boxes import Box

DEFAULT_BUDGET_MS = 2.0


class ExitCode(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    BAD_INPUT = 2


def _checked_budget(budget_ms: float | None) -> float | None:
    if budget_ms is None:
        return None
    return _checks.non_negative(budget_ms, "--budget-ms", infinite=True)


def option_name(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def budget_option(description: str) -> object:
    return typer.Option("--budget-ms", metavar="MS", callback=_checked_budget, help=description)


def number_option(
    name: str, metavar: str, check: Callable[[Any, str], object], description: str
) -> object:
    """One that may be left out, and whose mistakes are reported under its own name."""

    def checked(value: float | None) -> object:
        return None if value is None else check(value, name)

    return typer.Option(name, metavar=metavar, callback=checked, help=description)


Budget = Annotated[float, budget_option("The time a frame may take.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a report.")]
TraceFile = Annotated[
    Path | None,
    typer.Option("--trace", metavar="FILE", help="Write a trace that Perfetto opens."),
]
PngFile = Annotated[
    Path | None, typer.Option("--png", metavar="FILE", help="Save a picture from above.")
]


@attrs.frozen
class OutputOptions:
    as_json: AsJson = False
    trace: TraceFile = None
    png: PngFile = None

    def keep_intact(self, *inputs: Path | None) -> None:
        for file in filter(None, inputs):
            keep_intact(file, str(file), "--png", self.png)
            keep_intact(file, str(file), "--trace", self.trace)


def parsed_box(text: str, option: str) -> Box:
    """From two opposite corners, in either order."""
    corners = text.split(":")
    if len(corners) != 2 or corners[0].count(",") != corners[1].count(","):
        raise ArgumentError(
            f"{option} must be two corners, X,Z:X,Z or X,Y,Z:X,Y,Z, not {_checks.shown(text)}"
        )
    one, other = (parsed_point(corner, f"each corner of {option}") for corner in corners)
    return Box(tuple(map(min, one, other)), tuple(map(max, one, other)))


def parsed_point(text: str, option: str) -> tuple[float, ...]:
    return parsed_numbers(text, option, (2, 3), "X,Z or X,Y,Z")


def parsed_numbers(text: str, option: str, counts: Container[int], form: str) -> tuple[float, ...]:
    try:
        numbers = tuple(float(part) for part in text.strip("()[] ").split(","))
    except ValueError:
        numbers = ()
    if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
        raise ArgumentError(
            f"{option} must be {form} in finite numbers, as in 3,4.5, not {_checks.shown(text)}"
        )
    return numbers


def keep_intact(file: Path, content: str, option: str, out: Path | None) -> None:
    if out is not None and out.exists() and file.exists() and out.samefile(file):
        raise ArgumentError(f"{option} would overwrite {content}; name another file")
