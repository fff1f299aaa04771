"""A grid, with what the commands need to say about it."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._grid.graph import GridGraph
from .._output.terminal import point_text


@attrs.frozen(eq=False)
class GridWorld:
    """`walls` says which values were read as walls.

    `open_cells` is the grid before any timed edit, and is false at infinite costs too.
    """

    graph: GridGraph
    walls: str
    open_cells: NDArray[np.bool_]

    @property
    def size(self) -> tuple[int, ...]:
        """In cells, in the order of a point: `(x, z)` or `(x, y, z)`."""
        *layers, rows, columns = self.open_cells.shape
        return (columns, *layers, rows)

    def describe(self) -> str:
        return f"a grid of {' x '.join(map(str, self.size))} cells"

    def center_of(self, cell: Sequence[int]) -> tuple[float, ...]:
        """Of the cell `(x, z)` or `(x, y, z)`, in the same form."""
        origin = self.graph.origin.xz if len(cell) == 2 else self.graph.origin
        step = self.graph.voxel_size
        return tuple(first + index * step for first, index in zip(origin, cell, strict=True))

    def why_blocked(self, point: Sequence[float]) -> str:
        if not self.graph.walkable[self.graph.index_of(point)]:
            return f"is in a wall; {self.walls} were read as walls"
        return (
            "is not in a wall, but the walker's radius, an infinite cost, a blocker or an "
            "excluded box forbids it"
        )

    def why_off_graph(self, point: Sequence[float]) -> str:
        last = [count - 1 for count in self.size]
        if len(point) > len(last):
            last.insert(1, 0)
        return (
            "is outside the grid, whose cells run from "
            f"{point_text(self.center_of([0] * len(last)))} to {point_text(self.center_of(last))}"
        )
