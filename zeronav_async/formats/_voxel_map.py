"""Moving AI's `.3dmap`: a size, then a line for each filled voxel."""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from .._checks import shown
from .._errors import FormatError
from ._files import File
from ._grid_cells import GridCells, Shape, require_size, shape_in_header
from ._text import MAX_DIGITS, Line, lines_of, read_text

# A file may have millions of lines, so they are checked and converted in bulk.
_SEPARATORS_TO_SPACES = str.maketrans(dict.fromkeys("\t\f\v\xa0;,", " "))
_NUMBER = f"[0-9]{{1,{MAX_DIGITS}}}+"
_WRONG_LINE = re.compile(f"^(?! *+(?:{_NUMBER} ++{_NUMBER} ++{_NUMBER} *+)?$).+", re.MULTILINE)


def voxel_map_shape(file: File) -> Shape | None:
    return shape_in_header(file, lambda lines: next(map(_read_shape, lines), None))


def read_voxel_map(file: File) -> GridCells:
    voxel_map_shape(file)
    text = read_text(file)
    header = next(lines_of(file, text))
    height, depth, width = shape = _read_shape(header)
    voxels = _read_voxels(header, text)
    outside = (voxels >= (width, height, depth)).any(axis=1)
    if outside.any():
        line = next(itertools.islice(lines_of(file, text), int(outside.argmax()) + 1, None))
        raise line.error(
            f"the voxel {shown(line.text)} is outside the size {width} x {height} x {depth}; "
            "coordinates count from 0"
        )
    walkable = np.ones(shape, np.bool_)
    xs, ys, zs = voxels.T
    walkable[ys, zs, xs] = False
    return GridCells(walkable, "the voxels that the file lists")


def _read_shape(header: Line) -> Shape:
    words = header.words()
    if len(words) != 4 or words[0] != "voxel":
        raise header.error(f"the first line must be 'voxel X Y Z', not {shown(header.text)}")
    x, y, z = (header.whole_number(word, "each size") for word in words[1:])
    require_size(header.file, header.number, (x, y, z))
    return (y, z, x)


def _read_voxels(header: Line, text: str) -> NDArray[np.int64]:
    """An `(x, y, z)` row for each line after the header."""
    body = "".join(text.split("\n", header.number)[header.number :])
    numbers = body.translate(_SEPARATORS_TO_SPACES)
    if wrong := _WRONG_LINE.search(numbers):
        raise FormatError(
            header.file,
            header.number + 1 + body.count("\n", 0, wrong.start()),
            "a voxel must be three whole numbers, 'x y z', "
            f"not {shown(body[wrong.start() : wrong.end()])}",
        )
    # NumPy would read nothing but space as one zero.
    return np.fromstring(numbers.strip(), np.int64, sep=" ").reshape(-1, 3)
