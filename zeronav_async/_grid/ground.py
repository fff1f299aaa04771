"""A grid's cells through time: a search keeps the version that it began with."""

import math
import weakref
from typing import Protocol, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Spot, Vec3
from .cells import Cells
from .edit import Edit
from .islands import Islands

Cell: TypeAlias = tuple[int, int, int]
"""`(x, y, z)`, counted in cells."""


@attrs.define(eq=False)
class Version:
    """The cells at one moment. They are edited in place only while nothing reads them."""

    cells: Cells
    islands: Islands | None = None
    """Of exactly these cells. After an edit, searches that run long label them again."""
    older_islands: Islands | None = None
    """Complete, and since then cells have only closed: what it separates is still separate."""

    @property
    def is_labelled(self) -> bool:
        return self.islands is not None and self.islands.complete

    def label(self, work: int) -> bool:
        if self.islands is None:
            self.islands = Islands(self.cells)
        if self.islands.step(work) >= 0:
            self.older_islands = self.islands
        return self.islands.complete


class Listener(Protocol):
    def ground_edited(self, edit: Edit, material: str | None) -> None: ...


@attrs.define(eq=False)
class Ground:
    size: Cell
    origin: Vec3
    cell_size: float
    now: Version
    cut_corners: bool
    materials: list[str | None] = attrs.Factory(lambda: [None])
    """By the number that cells hold."""
    listeners: weakref.WeakSet[Listener] = attrs.Factory(weakref.WeakSet)
    row_revisions: NDArray[np.intp] = attrs.field(init=False)
    """For each row, a `revision` of the cells since which its costs and materials are unchanged."""

    def __attrs_post_init__(self) -> None:
        self.row_revisions = np.zeros(self.size[2], np.intp)

    def version_to_edit(self) -> Version:
        now = self.now
        if now.cells.readers:
            islands = now.islands if now.is_labelled else None
            self.now = Version(now.cells.fork(), islands, now.older_islands)
        return self.now

    def edited(self, edit: Edit, material: str | None) -> None:
        if edit.opened or edit.closed:
            self.now.islands = None
        if edit.opened:
            self.now.older_islands = None
        if edit.changed:
            self.row_revisions[edit.first_row : edit.last_row + 1] = self.now.cells.revision
            for listener in self.listeners:
                listener.ground_edited(edit, material)

    def cell_at(self, spot: Spot, cells: Cells) -> Cell | None:
        """The cell that holds a point; for `(x, z)`, the highest open one. None if outside."""
        x, z = self._along(0, spot[0]), self._along(2, spot[2])
        if x is None or z is None:
            return None
        if spot[1] is None:
            return (x, cells.highest_open(x, z) if self.size[1] > 1 else 0, z)
        y = self._along(1, spot[1])
        return None if y is None else (x, y, z)

    def located(self, spot: Spot, cells: Cells) -> Vec3:
        """The point, at the height of the ground if it has none of its own."""
        x, y, z = spot
        if y is None:
            cell = self.cell_at(spot, cells)
            y = self.origin.y if cell is None else self.center_of(cell).y
        return Vec3(x, y, z)

    def center_of(self, cell: Cell) -> Vec3:
        x, y, z = self.origin
        size = self.cell_size
        return Vec3(x + cell[0] * size, y + cell[1] * size, z + cell[2] * size)

    def _along(self, axis: int, coordinate: float) -> int | None:
        offset = (coordinate - self.origin[axis]) / self.cell_size + 0.5
        count = self.size[axis]
        # The far face belongs to the last cell, as the near face does to the first.
        return min(math.floor(offset), count - 1) if 0 <= offset <= count else None
