"""A grid under moving agents: a position is good if its cell can be stood on.

Its raycast goes from cell to cell (Amanatides and Woo, 1987) and stops just inside the last free
one, so no move ends in a wall.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, grown, lerp, nearest_in
from cython.cimports.zeronav_async._geometry.solids import Wall
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    cell_nearest,
    center_of,
    in_cells,
    is_inside,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter, can_stand
from cython.cimports.zeronav_async._search.walkable_surface import WalkableSurface

INSET = cython.declare(cython.double, 1e-4)  # A stopped walker is this many cells inside its own.
TOGETHER = cython.declare(cython.double, 1e-7)
MOST_CELLS_AWAY = cython.declare(cython.int, 4)


@cython.final
@cython.cclass
class GridSurface(WalkableSurface):
    def stand_on(self, grid_filter: GridFilter):
        self.filter, self.layout = grid_filter, cython.address(grid_filter.cells.layout)
        size = self.layout.cell_size
        self.clearance = 0.45 * size if grid_filter.body.empty() else 0
        self.headroom, self.has_cells, self.climbs = 0.75 * size, True, self.layout.size.y > 1
        self.stamp += 1

    def is_free(self, cell):
        self.work_done += 1 + self.filter.fit_work
        return is_inside(self.layout, cell) and can_stand(self.filter, cell)

    def snap(self, stand):
        at = in_cells(self.layout, stand.at)
        cell = cell_nearest(self.layout, at)
        offset = max(fabs(at.x - cell.x), fabs(at.y - cell.y), fabs(at.z - cell.z))
        if offset > 0.5 or not self.is_free(cell):
            return False
        stand.stamp = self.stamp
        if not self.climbs:
            stand.at.y = self.layout.origin[1]
        return True

    def raycast(self, stand, target):
        if not self.climbs:
            target.y = stand.at.y
        start, end = in_cells(self.layout, stand.at), in_cells(self.layout, target)
        cell = cell_nearest(self.layout, start)
        delta = Point(end.x - start.x, end.y - start.y, end.z - start.z)
        while True:
            x, y = leaves_at(start.x, delta.x, cell.x), leaves_at(start.y, delta.y, cell.y)
            z = leaves_at(start.z, delta.z, cell.z)
            t = min(x, y, z)
            if t > 1:
                stand.at = target
                return True
            # A line through a corner passes it, if paths may.
            slack = (
                TOGETHER / max(fabs(delta.x), fabs(delta.y), fabs(delta.z))
                if self.layout.cut_corners
                else 0
            )
            step = Cell(sign_if(delta.x, x <= t + slack), 0, 0)
            step.z = sign_if(delta.z, z <= t + slack and (slack > 0 or not step.x))
            step.y = sign_if(delta.y, y <= t + slack and (slack > 0 or not (step.x or step.z)))
            next_cell = Cell(cell.x + step.x, cell.y + step.y, cell.z + step.z)
            if not self.is_free(next_cell):
                break
            cell = next_cell
        at, center = lerp(stand.at, target, t), center_of(self.layout, cell)
        half = (0.5 - INSET) * self.layout.cell_size
        inside = grown(Bounds(center, center), half)
        stand.at = nearest_in(cython.address(inside), at)
        self.hit = Wall(-step.x, 0 if step.x else -step.z, 0)
        return False

    def list_walls(self, stand, reach):
        at, size = in_cells(self.layout, stand.at), self.layout.cell_size
        own = cell_nearest(self.layout, at)
        most: cython.int = cython.cast(cython.int, min(reach / size + 1, MOST_CELLS_AWAY))
        for z in range(own.z - most, own.z + most + 1):
            to_z = max(fabs(at.z - z) - 0.5, 0) * size
            for x in range(own.x - most, own.x + most + 1):
                to_x = max(fabs(at.x - x) - 0.5, 0) * size
                if to_x * to_x + to_z * to_z >= reach * reach or self.is_free(Cell(x, own.y, z)):
                    continue
                away_x, away_z = sign_if(own.x - x, x != own.x), sign_if(own.z - z, z != own.z)
                gap = sqrt(to_x * to_x + to_z * to_z)
                if not (away_x and away_z):
                    self.walls.push_back(Wall(away_x, away_z, gap))
                elif (
                    gap > 0
                    and self.is_free(Cell(x + away_x, own.y, z))
                    and self.is_free(Cell(x, own.y, z + away_z))
                ):  # Only a corner that juts out is nearer than the walls beside it.
                    self.walls.push_back(Wall(away_x * to_x / gap, away_z * to_z / gap, gap))
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def leaves_at(start: cython.double, delta: cython.double, cell: cython.int) -> cython.double:
    """Return the fraction of a line at which it leaves a cell along one axis."""
    if delta == 0:
        return INFINITY
    return max((cell + (0.5 if delta > 0 else -0.5) - start) / delta, 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def sign_if(value: cython.double, condition: cython.bint) -> cython.int:
    return (1 if value > 0 else -1) if condition else 0
