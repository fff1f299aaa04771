"""What every reader of grids returns."""

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from .._grid.arguments import MAX_CELLS, MAX_SIDE
from ._text import Line


@attrs.frozen(eq=False)
class GridCells:
    """`walls` says which of the file's values were read as walls, for messages."""

    walkable: NDArray[np.bool_]
    walls: str


def require_sane_size(header: Line, *counts: int) -> None:
    size = " x ".join(f"{count:,}" for count in counts)
    if 0 in counts:
        raise header.error(f"a size of {size} has no cells")
    if max(counts) > MAX_SIDE or math.prod(counts) > MAX_CELLS:
        raise header.error(
            f"a size of {size} is too large: a grid may have {MAX_CELLS:,} cells and "
            f"{MAX_SIDE:,} along a side"
        )
