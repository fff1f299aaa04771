"""A random cell among those that can be walked to without leaving a circle.

It draws any allowed cell in the circle, and a greedy best-first search looks for a way there, which
on open ground visits little more than a line. If there is none, that search has visited every cell
that can be reached, and has kept one of them by reservoir sampling. Either way each is as likely.
"""

import cython
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.algorithm import pop_heap, push_heap
from cython.cimports.libcpp.pair import pair
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.rng import random_below
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, distance, grown, xyz
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    cell_nearest,
    center_of,
    in_cells,
    is_inside,
    moved,
    packed,
    unpacked,
)
from cython.cimports.zeronav_async._grid.moves import OFFSETS
from cython.cimports.zeronav_async._grid.sides import cells_with_step
from cython.cimports.zeronav_async._grid.walkable_surface import GridSurface
from cython.cimports.zeronav_async._search.walkable_surface import SurfacePoint
from cython.cimports.zeronav_async._world.zone_costs import forbids

from .._geometry.points import Vec3

MOST_DRAWS = cython.declare(cython.int, 64)


def random_center_near(surface: GridSurface, near: tuple, radius: cython.double, seed: uint64_t):
    center = Point(near[0], NAN, near[2])
    if near[1] is not None:
        center.y = near[1]
    layout, stand = surface.layout, SurfacePoint(center, 0, 0, -1)
    if not surface.snap(cython.address(stand)) or forbids(surface.zone_costs, stand.at):
        return None
    start = cell_nearest(layout, in_cells(layout, stand.at))
    if not surface.walk(cython.address(stand), center_of(layout, start)):
        return None
    radius += 1e-9 * layout.cell_size
    around = grown(Bounds(center, center), radius + (layout.cell_size if layout.stagger else 0))
    low = cell_nearest(layout, in_cells(layout, around.low))
    high = cell_nearest(layout, in_cells(layout, around.high))
    if isnan(center.y):
        low.y, high.y = 0, layout.size.y - 1
    size, rng = (
        Cell(high.x - low.x + 1, high.y - low.y + 1, high.z - low.z + 1),
        cython.address(seed),
    )

    goal, has_goal = start, cython.declare(cython.bint, False)
    for _ in range(MOST_DRAWS):
        goal = Cell(low.x + random_below(rng, size.x), low.y, low.z)
        goal.y, goal.z = low.y + random_below(rng, size.y), low.z + random_below(rng, size.z)
        at = center_of(layout, goal)
        has_goal = is_near(center, radius, at) and surface.is_free(goal)
        if has_goal:
            break

    seen = cython.declare(vector[uint64_t])
    seen.resize(cython.cast(cython.size_t, size.x) * size.y * size.z // 64 + 1)
    waiting = cython.declare(vector[pair[int64_t, int64_t]])  # It is a heap.
    chosen, count = start, cython.declare(uint64_t, 0)
    if is_near(center, radius, center_of(layout, start)):  # No other centre is nearer.
        mark(seen.data(), low, size, start)
        waiting.push_back(pair[int64_t, int64_t](0, packed(layout, start)))
    while not waiting.empty():
        cell = unpacked(layout, waiting.front().second)
        pop_heap(waiting.begin(), waiting.end())
        waiting.pop_back()
        count += 1
        is_goal: cython.bint = has_goal and squared_gap(cell, goal) == 0
        if is_goal or random_below(rng, count) == 0:
            chosen = cell
        if is_goal:
            break
        for move in range(0 if surface.climbs else 9, 27 if surface.climbs else 18):
            step = OFFSETS[move]
            beside, axes = moved(cell, step), squared_gap(step, Cell(0, 0, 0))
            at = center_of(layout, beside)
            if (
                (axes == 1 or layout.diagonals)
                and cells_with_step(layout, cell, step) & 1
                and is_inside(layout, beside)
                and is_near(center, radius, at)
                and not is_marked(seen.data(), low, size, beside)
            ):
                stand.at = center_of(layout, cell)
                if surface.raycast(cython.address(stand), at, True):
                    mark(seen.data(), low, size, beside)
                    rank: int64_t = -squared_gap(beside, goal)
                    waiting.push_back(pair[int64_t, int64_t](rank, packed(layout, beside)))
                    push_heap(waiting.begin(), waiting.end())
    return Vec3(*xyz(center_of(layout, chosen))) if count else None


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_near(center: Point, radius: cython.double, point: Point) -> cython.bint:
    return (distance_xz(center, point) if isnan(center.y) else distance(center, point)) <= radius


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def squared_gap(a: Cell, b: Cell) -> int64_t:
    x: int64_t = a.x - b.x
    y: int64_t = a.y - b.y
    z: int64_t = a.z - b.z
    return x * x + y * y + z * z


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def bit_of(low: Cell, size: Cell, cell: Cell) -> cython.size_t:
    row: cython.size_t = (cell.y - low.y) * size.z + cell.z - low.z
    return row * size.x + (cell.x - low.x)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_marked(seen: cython.pointer[uint64_t], low: Cell, size: Cell, cell: Cell) -> cython.bint:
    return seen[bit_of(low, size, cell) >> 6] >> (bit_of(low, size, cell) & 63) & 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def mark(seen: cython.pointer[uint64_t], low: Cell, size: Cell, cell: Cell) -> cython.void:
    bit = bit_of(low, size, cell)
    seen[bit >> 6] |= cython.cast(uint64_t, 1) << (bit & 63)
