"""Tells a table's header row and index column from its cells."""

from collections.abc import Collection, Sequence

from .._errors import FormatError
from ._files import File
from ._table_rows import Row
from ._wall_values import Value, listing

SHORTEST_COUNT = 3
"""`0, 1` is an ordinary row of cells, `0, 1, 2` could be either, and a longer count is labels."""


def without_labels(file: File, rows: list[Row], blocked: Collection[Value]) -> list[Row]:
    if len(rows) < 2 or len(rows[0].values) < 2:
        return rows
    top, left = rows[0].values, [row.values[0] for row in rows]
    inner = {value for row in rows[1:] for value in row.values[1:]}
    has_corner = isinstance(top[0], str) and top[0] not in blocked
    if has_corner and all(_counts(each[1:], 2) or _names(each[1:], inner) for each in (top, left)):
        return [Row(row.line, row.values[1:]) for row in rows[1:]]
    if _names(top, inner | set(blocked)):
        _require_numbers(file, rows[0].line, "row", inner)
        rows, left = rows[1:], left[1:]
    elif _counts(top, SHORTEST_COUNT):
        _require_labels(file, rows[0].line, "row", top, inner, blocked)
        rows, left = rows[1:], left[1:]
    if _names(left, inner | set(blocked)):
        _require_numbers(file, rows[0].line, "column", inner)
    elif _counts(left, SHORTEST_COUNT):
        _require_labels(file, rows[0].line, "column", left, inner, blocked)
    else:
        return rows
    return [Row(row.line, row.values[1:]) for row in rows]


def _counts(values: Sequence[Value], fewest: int) -> bool:
    runs: list[list[Value]] = [list(range(first, first + len(values))) for first in (0, 1)]
    return len(values) >= fewest and list(values) in runs


def _names(values: Sequence[Value], cells: set[Value]) -> bool:
    """Distinct words, most of which no cell holds."""
    words = {value for value in values if isinstance(value, str) and _is_name(value)}
    return len(words) == len(values) > 1 and len(words - cells) > len(words) / 2


def _is_name(word: str) -> bool:
    return word != "nan" and any(character.isalpha() for character in word)


def _require_numbers(file: File, line: int, part: str, cells: set[Value]) -> None:
    if any(isinstance(value, str) and value for value in cells):
        raise _ambiguous(file, line, part, "has a different word in each cell", cells)


def _require_labels(
    file: File,
    line: int,
    part: str,
    count: list[Value],
    cells: set[Value],
    blocked: Collection[Value],
) -> None:
    if len(count) == SHORTEST_COUNT or not cells.union(blocked) <= {0, 1, ""}:
        raise _ambiguous(file, line, part, "counts upwards", cells)


def _ambiguous(file: File, line: int, part: str, habit: str, cells: set[Value]) -> FormatError:
    cause = (
        f"the first {part} {habit}, so it could be labels or cells like {listing(cells, 3)}; "
        "delete it if it is labels, or else number both rows and columns, with an empty corner"
    )
    return FormatError(file, line, cause)
