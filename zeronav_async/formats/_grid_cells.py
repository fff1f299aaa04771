"""What every reader of grids returns."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._grid.arguments import MAX_CELLS, MAX_SIDE
from .._grid.graph import GridGraph
from ._files import File
from ._text import Line, first_lines

Shape: TypeAlias = tuple[int, ...]
"""Of `walkable`."""

MAX_PACKED_CELLS = 1 << 26
"""For pictures, text, tables and Tiled maps, whose readers take many bytes for each cell."""


@attrs.frozen(eq=False)
class GridCells:
    """`walls` says which of the file's values were read as walls, for messages.

    `first_cell` is the `(column, row)` that the file gives to `walkable[0, 0]`.
    """

    walkable: NDArray[np.bool_]
    walls: str
    costs: NDArray[np.float64] | None = None
    materials: Mapping[str, tuple[NDArray[np.intp], ...]] = attrs.field(factory=dict)
    first_cell: tuple[int, int] = (0, 0)

    def graph(self, **options: Any) -> GridGraph:
        if options.get("costs") is None:
            options["costs"] = self.costs
        if any(self.first_cell):
            # A grid of one cell checks the options and supplies their defaults.
            placing = {name: options[name] for name in ("origin", "voxel_size") if name in options}
            zero = GridGraph([[True]], **placing)
            across, down = (count * zero.voxel_size for count in self.first_cell)
            options["origin"] = (zero.origin.x + across, zero.origin.y, zero.origin.z + down)
        graph = GridGraph(self.walkable, **options)
        for label, where in self.materials.items():
            graph.set_material(where, label)
        return graph


class TooLargeError(FormatError):
    """The file holds more cells than a grid may."""


def shape_in_header(file: File, read: Callable[[Iterator[Line]], Shape | None]) -> Shape | None:
    """Refuses a grid that is too large, before it is read. Other faults wait for the whole text."""
    try:
        return read(first_lines(file))
    except TooLargeError:
        raise
    except FormatError:
        return None


def require_size(
    file: File, line: int | None, counts: tuple[int, ...], most: int = MAX_CELLS
) -> None:
    size = " x ".join(f"{count:,}" for count in counts)
    if 0 in counts:
        raise FormatError(file, line, f"a size of {size} has no cells")
    if max(counts) > MAX_SIDE or math.prod(counts) > most:
        cause = (
            f"a size of {size} is too large: a grid may have {most:,} cells and "
            f"{MAX_SIDE:,} along a side"
        )
        raise TooLargeError(file, line, cause)
