"""The two public kinds of grid: squares or cubes, and hexagons."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._errors import ArgumentError
from .._geometry.boxes import Box
from .._geometry.points import Point, vec3
from . import arguments
from .cell_graph import CellGraph
from .grid_data import HexLayout, StepCost, Tiling

OPTIONS = ("origin", "voxel_size", "connectivity", "costs", "cut_corners", "step_cost")


class GridGraph(CellGraph, unguarded=["cell_box"]):
    """Square cells in 2D, `walkable[z, x]`, or cubes in 3D, `walkable[y, z, x]`.

    `origin` is the centre of the first cell, so by default a point is `(column, row)`.
    `connectivity` is 4 or 8 in 2D and 6 or 26 in 3D; the default is the larger. A diagonal step
    needs every cell of the box that it spans, unless `cut_corners` is set. A step costs its length
    times the mean of its two cells' `costs`, or with `step_cost="enter"` times that of the cell
    that it enters. A cell of infinite cost is a wall. The arrays are copied.
    """

    __module__ = "zeronav_async"  # Pickles name it so, wherever it moves.
    _has_square_cells = True

    def __init__(
        self,
        walkable: ArrayLike,
        *,
        origin: Point = (0, 0, 0),
        voxel_size: float = 1.0,
        connectivity: int | None = None,
        costs: ArrayLike | None = None,
        cut_corners: bool = False,
        step_cost: StepCost | str = "mean",
    ) -> None:
        given = _checks.numeric_array(walkable, "walkable")
        if given.ndim not in (2, 3):
            raise ArgumentError(
                f"walkable must be indexed [z, x] or [y, z, x], but has the shape {given.shape}"
            )
        arguments.checked_shape(given.shape, "walkable")
        count = arguments.checked_connectivity(connectivity, given.shape)
        tiling = Tiling(
            vec3(origin, "origin"),
            size := arguments.checked_voxel_size(voxel_size, "voxel_size"),
            _checks.choice(step_cost, StepCost, "step_cost"),
            diagonals=count in (8, 26),
            cut_corners=(cuts := _checks.flag(cut_corners, "cut_corners")),
        )
        self._set_up(given, costs, tiling, voxel_size=size, connectivity=count, cut_corners=cuts)

    @classmethod
    def from_predicate(
        cls, size: Sequence[int], walkable: Callable[[float, float, float], object], **options: Any
    ) -> "GridGraph":
        """A grid of `size = (x, y, z)` cells. `walkable(x, y, z)` is asked once of each centre."""
        _checks.function(walkable, "walkable")
        _checks.known_options(options, OPTIONS)
        counts = [
            _checks.integer(n, "each count in size", least=1) for n in _checks.listed(size, "size")
        ]
        if len(counts) != 3:
            raise ArgumentError(f"size must be (x, y, z) in cells, not {_checks.shown(size)}")
        shape = (counts[1], counts[2], counts[0])
        arguments.checked_shape(shape, "size")
        grid = cls(np.zeros(shape, np.bool_), **options)  # Checks the options before any call.
        xs, ys, zs = (
            [first + index * grid.voxel_size for index in range(count)]
            for first, count in zip(grid.origin, counts, strict=True)
        )
        answers = (bool(walkable(x, y, z)) for y, z, x in itertools.product(ys, zs, xs))
        return cls(np.fromiter(answers, np.bool_, math.prod(shape)).reshape(shape), **options)

    @property
    def voxel_size(self) -> float:
        return self._data.tiling.cell_size

    @property
    def connectivity(self) -> int:
        count: int = self._options["connectivity"]
        return count

    @property
    def cut_corners(self) -> bool:
        return self._data.tiling.cut_corners

    def cell_box(self, index: Sequence[int]) -> Box:
        """The volume of the cell `walkable[index]`."""
        return Box.around(self.center_of(index), (self.voxel_size,) * 3)

    def __setstate__(self, state: dict[str, Any]) -> None:
        GridGraph.__init__(self, state["walkable"], costs=state["costs"], **state["options"])
        self._restore(state)

    def __repr__(self) -> str:
        return f"<GridGraph of the shape {self._walkable.shape}, {self.connectivity} neighbours>"


class HexGraph(CellGraph):
    """Hexagons, `walkable[row, column]`, in one of the four offset layouts.

    In `odd-r` and `even-r` the odd or even rows lie half a cell further along +X. In `odd-q` and
    `even-q` those columns lie further along +Z. `size` is the distance between neighbouring
    centres, and `origin` the centre of cell `[0, 0]`. The rest is as for a `GridGraph`.
    """

    __module__ = "zeronav_async"

    def __init__(
        self,
        walkable: ArrayLike,
        *,
        layout: HexLayout | str = "odd-r",
        size: float = 1.0,
        origin: Point = (0, 0, 0),
        costs: ArrayLike | None = None,
        step_cost: StepCost | str = "mean",
    ) -> None:
        given = _checks.numeric_array(walkable, "walkable")
        if given.ndim != 2:
            raise ArgumentError(
                f"walkable must be indexed [row, column], but has the shape {given.shape}"
            )
        arguments.checked_shape(given.shape, "walkable")
        tiling = Tiling(
            vec3(origin, "origin"),
            arguments.checked_voxel_size(size, "size"),
            _checks.choice(step_cost, StepCost, "step_cost"),
            hex_layout=(lines := _checks.choice(layout, HexLayout, "layout")),
        )
        self._set_up(given, costs, tiling, size=tiling.cell_size, layout=lines.value)

    @property
    def layout(self) -> HexLayout:
        return HexLayout(self._options["layout"])

    @property
    def size(self) -> float:
        return self._data.tiling.cell_size

    def __setstate__(self, state: dict[str, Any]) -> None:
        HexGraph.__init__(self, state["walkable"], costs=state["costs"], **state["options"])
        self._restore(state)

    def __repr__(self) -> str:
        return f"<HexGraph of the shape {self._walkable.shape}, {self.layout}>"
