"""Moving AI's `.scen` and `.3dscen`: problems with the lengths of their shortest paths."""

import itertools
import math
import re
from collections.abc import Callable

import attrs

from .._checks import shown
from ._files import File, reader_for
from ._text import Line, lines_of, pieces_of, read_text

FLAT_FIELDS = (
    "bucket", "map", "width", "height", "start column", "start row", "goal column", "goal row",
    "length",
)  # fmt: skip
VOXEL_FIELDS = ("start x", "start y", "start z", "goal x", "goal y", "goal z", "length", "ratio")

_DECIMAL = re.compile(r"[0-9]+(?:[.,][0-9]*)?(?:[eE][-+]?[0-9]+)?")
_LINE_START = re.compile(r"\n[ \t;,]*+[^\s;,vV]")  # Of any but the version's.
_PERHAPS_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


@attrs.frozen
class Scenario:
    """One problem, counted in cells: `(column, row)` in 2D and `(x, y, z)` in 3D."""

    start: tuple[int, ...]
    goal: tuple[int, ...]
    length: float


def load_scenarios(file: File) -> list[Scenario]:
    """Read a Moving AI `.scen` or `.3dscen`: a `start`, a `goal` and a `length` for each problem.

    A file that is missing, broken or of another kind raises `FormatError`.
    """
    read_problems = reader_for(file, READERS, "scenarios")
    lines = list(lines_of(file, read_text(file)))
    match lines[0].words():
        case ["version", "1" | "1.0"] | ["version", "1", "0"]:
            return read_problems(lines[1:])
        case _:
            raise lines[0].error(f"the first line must be 'version 1', not {shown(lines[0].text)}")


def holds_more_than(file: File, most: int) -> bool:
    """Whether it surely has more problems than that, without parsing them."""
    has_name = reader_for(file, READERS, "scenarios") is _read_voxel_problems
    counts = (len(_LINE_START.findall(piece)) for piece in pieces_of(file))
    return any(count - has_name > most for count in itertools.accumulate(counts))


def _read_flat_problems(lines: list[Line]) -> list[Scenario]:
    return [_flat_problem(line) for line in lines]


def _read_voxel_problems(lines: list[Line]) -> list[Scenario]:
    # The map's name comes first. Where it was left out, the first problem must not be lost.
    if lines and not all(_DECIMAL.fullmatch(word) for word in lines[0].words()[:3]):
        lines = lines[1:]
    return [_voxel_problem(line) for line in lines]


READERS: dict[str, Callable[[list[Line]], list[Scenario]]] = {
    ".scen": _read_flat_problems,
    ".3dscen": _read_voxel_problems,
}


def _flat_problem(line: Line) -> Scenario:
    fields = _split(line, len(FLAT_FIELDS))
    # Extra words belong to the map's name, unless they end in a number, as an extra column would.
    if len(fields) > len(FLAT_FIELDS) and not _DECIMAL.fullmatch(fields[-8]):
        fields[1:-7] = [" ".join(fields[1:-7])]
    *counts, (_, length) = _named(line, fields, FLAT_FIELDS)
    numbers = [line.whole_number(field, f"the {name}") for name, field in counts if name != "map"]
    return Scenario(tuple(numbers[3:5]), tuple(numbers[5:7]), _length(line, length))


def _voxel_problem(line: Line) -> Scenario:
    *counts, (_, length), _ = _named(line, _split(line, len(VOXEL_FIELDS)), VOXEL_FIELDS)
    numbers = [line.whole_number(field, f"the {name}") for name, field in counts]
    return Scenario(tuple(numbers[:3]), tuple(numbers[3:]), _length(line, length))


def _split(line: Line, count: int) -> list[str]:
    """By the first separator that gives `count` fields, or else by spaces."""
    for separator in "\t;,":
        fields = line.text.rstrip(separator).split(separator)
        if len(fields) == count:
            return [field.strip().strip('"') for field in fields]
    return line.text.replace(";", " ").split()


def _named(line: Line, fields: list[str], names: tuple[str, ...]) -> list[tuple[str, str]]:
    if len(fields) != len(names):
        raise line.error(
            f"a problem has {len(names)} fields ({', '.join(names)}), "
            f"but this line has {len(fields)}"
        )
    return list(zip(names, fields, strict=True))


def _length(line: Line, field: str) -> float:
    if _PERHAPS_THOUSANDS.fullmatch(field):
        raise line.error(
            f"the length {field} is ambiguous; write {field.replace(',', '.')} "
            f"or {field.replace(',', '')}"
        )
    if not _DECIMAL.fullmatch(field) or math.isinf(value := float(field.replace(",", "."))):
        raise line.error(f"the length must be a finite number, 0 or more, not {shown(field)}")
    return value
