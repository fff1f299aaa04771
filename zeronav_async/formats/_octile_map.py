"""Moving AI's `.map`: a header, then a character for each cell."""

import re
from collections.abc import Iterator

import numpy as np

from .._checks import shown
from .._errors import FormatError
from ._files import File
from ._grid_cells import GridCells, Shape, require_size, shape_in_header
from ._text import Line, lines_of, read_text

GROUND = ".GS"
WALLS = "@OTW"

_UNKNOWN_CELL = re.compile(f"[^{re.escape(GROUND + WALLS)}]")
_ONE_FOR_GROUND = bytes(chr(code) in GROUND for code in range(256))


def octile_map_shape(file: File) -> Shape | None:
    return shape_in_header(file, lambda lines: _read_header(file, lines)[1])


def read_octile_map(file: File) -> GridCells:
    octile_map_shape(file)
    lines = lines_of(file, read_text(file))
    last, (height, width) = _read_header(file, lines)
    # It grows with the rows that are really there, whatever the header claims.
    flags = bytearray()
    for last in lines:
        if len(flags) == width * height:
            raise last.error(f"there are more rows than the height, {height}")
        flags += _read_row(last, width)
    if (rows := len(flags) // width) < height:
        raise last.error(f"the file ends after {rows} of its {height} rows")
    walkable = np.frombuffer(flags, np.bool_).reshape(height, width)
    return GridCells(walkable, ", ".join(map(repr, WALLS)))


def _read_header(file: File, lines: Iterator[Line]) -> tuple[Line, Shape]:
    """The line `map`, and the shape."""
    size: dict[str, int] = {}
    for line in lines:
        match line.words():
            case ["type", "octile"]:
                pass
            case ["height" | "width" as side, count]:
                if side in size:
                    raise line.error(f"the {side} is given twice")
                size[side] = line.whole_number(count, f"the {side}")
                if len(size) == 2:
                    require_size(file, line.number, (size["width"], size["height"]))
            case ["map"]:
                if missing := [side for side in ("height", "width") if side not in size]:
                    raise line.error(f"the header gives no {' and no '.join(missing)}")
                return line, (size["height"], size["width"])
            case _:
                raise line.error(
                    "a header line must be 'type octile', 'height N', 'width N' or 'map', "
                    f"not {shown(line.text)}"
                )
    raise FormatError(file, None, "the file ends before the header's last line, 'map'")


def _read_row(line: Line, width: int) -> bytes:
    if unknown := _UNKNOWN_CELL.search(line.text):
        raise line.error(
            f"cell {unknown.start() + 1} of the row is {shown(unknown[0])}, which is neither "
            f"ground ({' '.join(GROUND)}) nor a wall ({' '.join(WALLS)})"
        )
    if len(line.text) != width:
        raise line.error(f"the row has {len(line.text)} cells, but the width is {width}")
    return line.text.encode("ascii").translate(_ONE_FOR_GROUND)
