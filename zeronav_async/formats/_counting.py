"""Refuses text that is past a limit before it is parsed, which takes a hundred times as long.

Each count is at most the true one, and stops as soon as it has passed the limit.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._grid.arguments import MAX_SIDE
from ._files import File
from ._grid_cells import MAX_PACKED_CELLS
from ._text import pieces_of

MAX_LINE_LENGTH = 1 << 20
"""In a mesh. The longest face takes a tenth of it."""


def refuse_many_cells(file: File, cells_in: Callable[[str], int]) -> None:
    """`cells_in` counts those in any part of a text that has a line for each row."""
    cells = lines = 0
    for piece in pieces_of(file):
        cells += cells_in(piece)
        lines += _count(piece, "\n")
        if cells > MAX_PACKED_CELLS or lines > MAX_SIDE:
            cause = (
                f"the grid is too large: as text it may have {MAX_PACKED_CELLS:,} cells and "
                f"{MAX_SIDE:,} lines; save a larger one as .npy"
            )
            raise FormatError(file, None, cause)
    _refuse_long_line(file, cells_in, MAX_SIDE, "cells")


def refuse_long_lines(file: File) -> None:
    _refuse_long_line(file, len, MAX_LINE_LENGTH, "characters")


def drawn_cells_in(piece: str) -> int:
    """With the margins."""
    return len(piece) - _count(piece, "\n")


def table_cells_in(piece: str) -> int:
    """With the labels and the padding."""
    counts = [count for separator in ";\t,|" if (count := _count(piece, separator))]
    if len(counts) > 1:  # Commas may then be decimal, of which each cell has one.
        return max(counts)
    if counts:
        is_end = _codes(piece) == ord("\n")
        return counts[0] + int(np.count_nonzero(is_end[1:] & ~is_end[:-1]))
    is_space = _codes(piece) <= ord(" ")
    return int(np.count_nonzero(is_space[:-1] & ~is_space[1:]))


def _refuse_long_line(file: File, count: Callable[[str], int], most: int, things: str) -> None:
    """No piece is long enough to hold all of such a line."""
    line, length = 1, 0
    for piece in pieces_of(file):
        end, newline, rest = piece.partition("\n")
        length += count(end)
        if length > most:
            raise FormatError(file, line, f"the line is too long: it may have {most:,} {things}")
        if newline:
            line, length = line + _count(piece, "\n"), count(rest.rpartition("\n")[2])


def _count(piece: str, character: str) -> int:
    """Several times as fast as `str.count`."""
    return int(np.count_nonzero(_codes(piece) == ord(character))) if character in piece else 0


def _codes(piece: str) -> NDArray[np.uint8]:
    return np.frombuffer(piece.encode("ascii", "replace"), np.uint8)
