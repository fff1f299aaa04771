"""A grid drawn in text, a character for each cell."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from .._checks import shown
from .._errors import ArgumentError
from .._files import File
from ._grid_cells import MAX_UNPACKED_CELLS, GridCells, Value, listing, read_grid_text, require_size
from ._table_grid import parse_table
from ._text import Line

DEFAULT_LEGEND = {"#": math.inf, ".": 1.0}

_SEPARATED_CELLS = re.compile(r'[0-9]"?[ \t,;]++"?-?[0-9]|\S\t++\S')


def read_text_grid(
    file: File, legend: Mapping[str, float] | None = None, blocked: Sequence[Value] | None = None
) -> GridCells:
    text = read_grid_text(file)
    # Excel's "Unicode text" and numpy.savetxt put tables in files of this suffix.
    if legend is None and "#" not in text and _SEPARATED_CELLS.search(text):
        return parse_table(file, text, blocked)
    if blocked is not None:
        raise ArgumentError(
            "blocked= (--blocked) is for tables; give a drawing's walls with legend= (--legend)"
        )
    costs = DEFAULT_LEGEND | dict(legend or {})
    lines = [Line(file, number, row) for number, row in enumerate(text.split("\n"), start=1)]
    if " " in costs:
        rows = _padded_rows(lines)
    elif "." in text:
        rows = _rows_without_spaces(lines)
    else:
        rows, costs = _rows_with_spaces(lines), costs | {" ": 1.0}
    _check_rows(rows, costs)
    return _cells(rows, costs)


def _rows_without_spaces(lines: list[Line]) -> list[Line]:
    """Dots are the ground, so space is only margin."""
    rows = [line for line in lines if line.text.strip()]
    margin = min(len(row.text) - len(row.text.lstrip()) for row in rows)
    return [row._replace(text=row.text[margin:].rstrip()) for row in rows]


def _rows_with_spaces(lines: list[Line]) -> list[Line]:
    """Spaces are the ground, so one at a row's end is a cell unless it makes the rows uneven."""
    drawn = [line.text for line in lines if line.text.strip()] or [""]
    if len(set(map(len, drawn))) > 1 and len({len(text.rstrip()) for text in drawn}) == 1:
        lines = [line._replace(text=line.text.rstrip()) for line in lines]
        drawn = [drawn[0].rstrip()]
    return _between_blank_lines(lines, len(drawn[0]))


def _padded_rows(lines: list[Line]) -> list[Line]:
    """Editors strip the spaces from the ends of lines, so they are put back."""
    width = max(len(line.text) for line in lines)
    rows = _between_blank_lines(lines, width)
    require_size(lines[0].file, None, (width, len(rows)), MAX_UNPACKED_CELLS)
    return [row._replace(text=row.text.ljust(width)) for row in rows]


def _between_blank_lines(lines: list[Line], width: int) -> list[Line]:
    kept = [n for n, line in enumerate(lines) if line.text.strip() or len(line.text) == width]
    return lines[kept[0] : kept[-1] + 1]


def _check_rows(rows: list[Line], costs: Mapping[str, float]) -> None:
    unknown_cell = re.compile(f"[^{re.escape(''.join(costs))}]")
    width = len(rows[0].text)
    for row in rows:
        if unknown := unknown_cell.search(row.text):
            raise row.error(
                f"cell {unknown.start() + 1} of the row is {shown(unknown[0])}; say whether that "
                f"is wall, ground or a cost with legend= (--legend {unknown[0] + '=wall'!r})"
            )
        if len(row.text) != width:
            raise row.error(
                f"the row has {len(row.text)} cells, but the first has {width}; to fill short "
                "rows with spaces, say what a space is with legend= (--legend ' =ground')"
            )
    require_size(rows[0].file, None, (width, len(rows)))


def _cells(rows: list[Line], legend: Mapping[str, float]) -> GridCells:
    data = "".join(row.text for row in rows).encode("utf-32-le")
    codes = np.frombuffer(data, "<u4").reshape(len(rows), -1)
    walls = [character for character, cost in legend.items() if cost == math.inf]
    priced = {character: cost for character, cost in legend.items() if cost not in (1, math.inf)}
    costs = None
    if priced:
        costs = np.ones(codes.shape)
        for character, cost in priced.items():
            costs[codes == ord(character)] = cost
    walkable = ~np.isin(codes, [ord(character) for character in walls])
    return GridCells(walkable, f"cells marked {listing(walls)}" if walls else "no cells", costs)
