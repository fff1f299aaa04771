"""A grid from CSV or TSV."""

from collections.abc import Callable, Sequence

import numpy as np

from .._checks import shown
from .._errors import FormatError
from ._counting import refuse_many_cells, table_cells_in
from ._files import File
from ._grid_cells import MAX_PACKED_CELLS, GridCells, require_size
from ._table_labels import without_labels
from ._table_rows import Row, rows_of
from ._text import read_text
from ._wall_values import Value, cells_holding, listing, unknown_walls


def read_table_grid(file: File, blocked: Sequence[Value] | None = None) -> GridCells:
    refuse_many_cells(file, table_cells_in)
    return table_grid(file, read_text(file), blocked)


def table_grid(file: File, text: str, blocked: Sequence[Value] | None) -> GridCells:
    walls: set[Value] = {1} if blocked is None else set(blocked)
    rows = _without_padding(rows_of(file, text))
    _require_even(file, rows)
    rows = without_labels(file, rows, walls)
    require_size(file, None, (len(rows[0].values), len(rows)), MAX_PACKED_CELLS)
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


def _require_cells(file: File, rows: list[Row], held: set[Value], walls: set[Value]) -> None:
    """Refuses what is more likely a title, a slip or a formula's error than ground."""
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
