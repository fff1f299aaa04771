"""A grid from CSV or TSV, as spreadsheets and scripts save it."""

import csv
import functools
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._checks import shown
from .._errors import FormatError
from .._files import File
from ._grid_cells import (
    GridCells,
    Value,
    cells_holding,
    listing,
    parse_value,
    read_grid_text,
    require_size,
    unknown_walls,
)

_SEPARATOR_LINE = re.compile(r'\s*+"?sep=(.)"?[ \t;,]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"')


class Row(NamedTuple):
    line: int
    values: list[Value]


def read_table_grid(file: File, blocked: Sequence[Value] | None = None) -> GridCells:
    return parse_table(file, read_grid_text(file), blocked)


def parse_table(file: File, text: str, blocked: Sequence[Value] | None) -> GridCells:
    walls: set[Value] = {1} if blocked is None else set(blocked)
    rows = _without_padding(_parse_rows(file, text))
    _require_even(file, rows)
    rows = _without_labels(file, rows, walls)
    held = _values_in(rows)
    _require_cells(file, rows, held, walls)
    if blocked is None and not held <= {0, 1}:
        line, _, _ = _first(rows, lambda value: value not in (0, 1))
        raise FormatError(file, line, unknown_walls(held))
    if walls.isdisjoint(held) and any(value and isinstance(value, str) for value in held):
        cause = f"no cell holds {listing(walls)}; they hold {listing(held)}"
        raise FormatError(file, None, cause)
    is_wall = np.array([list(map(walls.__contains__, row.values)) for row in rows], np.bool_)
    return GridCells(~is_wall, cells_holding(list(walls)))


def _parse_rows(file: File, text: str) -> list[Row]:
    """Blank lines are skipped. A line of nothing but separators is a row of empty cells."""
    if stated := _SEPARATOR_LINE.match(text):
        separator = stated[1]
        text = "\n" * stated[0].count("\n") + text[stated.end() :]
    else:
        separator = _separator_in(text)
    if separator == '"':
        raise FormatError(file, 1, "a quotation mark cannot be the separator")
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    # Space after a closing quote is harmless, but the strict reader would refuse it.
    text = re.sub('" ++' if separator == "\t" else '"[ \t]++(?=[,;\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    parsed = functools.cache(parse_value)
    rows: list[Row] = []
    line = 1
    try:
        for fields in reader:
            if len(fields) > 1 or "".join(fields).strip():
                require_size(file, line, (len(fields), len(rows) + 1))
                rows.append(Row(line, list(map(parsed, fields))))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(file, line, f"the row is broken; check its quotes ({error})") from None
    return rows


def _separator_in(text: str) -> str:
    """The comma comes late, since beside another separator it is a decimal comma."""
    bare = _QUOTED.sub("q", text)
    inner = "\n".join(line.strip() for line in bare.split("\n"))
    for separator in ";\t,|":
        if separator in inner and not (separator == "\t" and ",\t" in inner):
            return separator
    return "\t" if "\t" in bare and " " not in inner else " "


def _values_in(rows: list[Row]) -> set[Value]:
    return set().union(*(row.values for row in rows))


def _without_padding(rows: list[Row]) -> list[Row]:
    """Empty rows and last columns are padding, unless the table leaves its ground empty."""
    filled = [Row(row.line, _trimmed(row.values)) for row in rows]
    filled = [row for row in filled if row.values]
    marks = _values_in(filled) - {""}
    has_gaps = any("" in row.values[index == 0 :] for index, row in enumerate(filled))
    is_even = len({len(row.values) for row in filled}) == 1
    if 0 not in marks and (has_gaps or not is_even or len(marks) == 1):
        return rows if marks else []
    if is_even or len({len(row.values) for row in rows}) > 1:
        return filled
    return [row for row in rows if _trimmed(row.values)]


def _trimmed(values: list[Value]) -> list[Value]:
    end = len(values)
    while end and values[end - 1] == "":
        end -= 1
    return values[:end]


def _require_even(file: File, rows: list[Row]) -> None:
    if not rows:
        raise FormatError(file, None, "the table has no cells")
    first, width = rows[0].line, len(rows[0].values)
    for row in rows:
        if len(row.values) != width:
            cause = (
                f"the row has {len(row.values)} cells, but line {first} has {width}; every row "
                "needs as many, so delete any title or note"
            )
            raise FormatError(file, row.line, cause)


def _without_labels(file: File, rows: list[Row], walls: set[Value]) -> list[Row]:
    """Drop a header row and an index column. What could as well be cells is refused."""
    if len(rows) < 2 or len(rows[0].values) < 2:
        return rows
    top, left = rows[0].values, [row.values[0] for row in rows]
    inner = {value for row in rows[1:] for value in row.values[1:]}
    has_corner = isinstance(top[0], str) and top[0] not in walls
    has_both = has_corner and all(
        _is_count(edge[1:]) or _are_names(edge[1:], inner) for edge in (top, left)
    )

    def are_labels(values: list[Value], part: str) -> bool:
        if _are_names(values, inner | walls):
            if not any(isinstance(value, str) and value for value in inner):
                return True
            sign = "has a different word in each cell"
        elif len(values) > 2 and _is_count(values):
            # `0, 1` is an ordinary row of cells, and `0, 1, 2` could be either.
            if len(values) > 3 and inner | walls <= {0, 1, ""}:
                return True
            sign = "counts upwards"
        else:
            return False
        cause = (
            f"the first {part} {sign}, so it could be labels or cells like {listing(inner, 3)}; "
            "delete it if it is labels, or else number both rows and columns, with an empty corner"
        )
        raise FormatError(file, rows[0].line, cause)

    if has_both or are_labels(top, "row"):
        rows, left = rows[1:], left[1:]
    if has_both or are_labels(left, "column"):
        rows = [Row(row.line, row.values[1:]) for row in rows]
    return rows


def _is_count(values: list[Value]) -> bool:
    counts: list[list[Value]] = [list(range(first, first + len(values))) for first in (0, 1)]
    return len(values) > 1 and values in counts


def _are_names(values: list[Value], cells: set[Value]) -> bool:
    """Names are distinct words, most of which no cell holds."""
    words = {word for word in values if isinstance(word, str) and any(map(str.isalpha, word))}
    words.discard("nan")
    return len(words) == len(values) > 1 and len(words - cells) > len(words) / 2


def _require_cells(file: File, rows: list[Row], held: set[Value], walls: set[Value]) -> None:
    """Refuse what is more likely a title, a slip or a formula's error than ground."""
    words = {value for value in held - walls if isinstance(value, str)}
    if 0 not in held:
        words.discard("")
    if not any(isinstance(value, float) for value in held):
        # In a table of words, a title or a note is one that only its first or last row has.
        words -= _values_in(rows[1:-1] or rows) | _values_in(rows[:1]) & _values_in(rows[-1:])
        words = {word for word in words if len(word) > 1}
    if words:
        line, column, word = _first(rows, words.__contains__)
        found = f"{shown(word)}, unlike the other cells" if word else "empty"
        cause = (
            f"cell {column} of the row is {found}; correct it, delete it if it is a title or a "
            "label, or name it with blocked= (--blocked) if it is a wall"
        )
        raise FormatError(file, line, cause)


def _first(rows: list[Row], is_wanted: Callable[[Value], bool]) -> tuple[int, int, Value]:
    return next(
        (row.line, column, value)
        for row in rows
        for column, value in enumerate(row.values, start=1)
        if is_wanted(value)
    )
