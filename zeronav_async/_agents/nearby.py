"""Finds a body's nearest neighbours, in a grid that wraps round and is sorted anew each frame."""

import cython
from cython.cimports.libc.math import fabs, floor, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._agents.bodies import (
    NEIGHBOURS,
    RESTING,
    WALKING,
    Bodies,
    Body,
    body_at,
    ticket_of,
)
from cython.cimports.zeronav_async._agents.nearby import CANDIDATES, Mark
from cython.cimports.zeronav_async._geometry.containers import refill

CELL_IN_RADII = cython.declare(cython.double, 4)
LAST_KEY = cython.declare(cython.int, 0x7FFFFFFF)


@cython.final
@cython.cclass
class Nearby:
    def __init__(self, bodies: Bodies):
        self.bodies, self.cell_size = bodies, 1

    def sort_bodies(self):
        bodies, count = self.bodies, self.bodies.order.size()
        self.side = 8
        while self.side * self.side < 2 * count:
            self.side *= 2
        refill(self.starts, self.side * self.side + 2, 0)
        self.cells.resize(count)
        radii, scale = 0.0, 1 / self.cell_size
        for place in range(count):
            body = body_at(bodies, bodies.order[place])
            row = wrapped(body.stand.at.z * scale, self.side)
            column = wrapped(body.stand.at.x * scale, self.side)
            self.cells[place] = row * self.side + column if body.mode in (RESTING, WALKING) else -1
            self.starts[self.cells[place] + 2] += self.cells[place] >= 0
            radii += body.radius
        for cell in range(2, self.starts.size()):
            self.starts[cell] += self.starts[cell - 1]
        self.marks.resize(self.starts.back())
        for place in range(count):
            if self.cells[place] >= 0:
                body = body_at(bodies, bodies.order[place])
                self.marks[self.starts[self.cells[place] + 1]] = mark_of(body, bodies.time)
                self.starts[self.cells[place] + 1] += 1
        wanted = max(CELL_IN_RADII * radii / max(count, 1), 0.01)
        if fabs(wanted - self.cell_size) > 0.25 * wanted:
            self.cell_size = wanted
            return self.sort_bodies()
        return 0

    def find(self, body, reach):
        """It starts with the radius that was enough last time."""
        radius = min(max(body.search_radius, self.cell_size / 4), reach)
        while self.search(body, radius) < NEIGHBOURS and radius < reach:
            radius = min(1.5 * radius, reach)
        self.keep_nearest()
        body.search_radius = (
            1.2 * sqrt(self.squares[NEIGHBOURS - 1]) if self.count == NEIGHBOURS else reach
        )
        return self.count

    def search(self, body, radius):
        at, scale, limit = body.stand.at, 1 / self.cell_size, radius * radius
        top, left = floor((at.z - radius) * scale), floor((at.x - radius) * scale)
        rows = cython.cast(cython.int, min(floor((at.z + radius) * scale) - top + 1, self.side))
        columns = cython.cast(cython.int, min(floor((at.x + radius) * scale) - left + 1, self.side))
        row, column = wrapped(top, self.side), wrapped(left, self.side)
        self.count = 0
        for step in range(rows):
            starts = self.starts.data() + ((row + step) & (self.side - 1)) * self.side
            limit = self.scan(body, starts[column], starts[min(column + columns, self.side)], limit)
            if column + columns > self.side:
                limit = self.scan(body, starts[0], starts[column + columns - self.side], limit)
        self.work_done += 2 + rows
        return self.count

    def scan(self, body, first, last, limit):
        """Returns the square of the distance that still counts.

        Each is written down before it is known to count, since no processor could guess that.
        """
        at = body.stand.at
        count: cython.int = self.count
        self.work_done += (last - first) // 4
        for place in range(first, last):
            mark = self.marks.data() + place
            square = (mark.x - at.x) * (mark.x - at.x) + (mark.z - at.z) * (mark.z - at.z)
            self.found[count], self.squares[count] = mark, square
            is_level: cython.bint = fabs(mark.y - at.y) < min(body.headroom, mark.headroom)
            count += (square < limit) & (mark.index != body.index) & is_level
            if count == CANDIDATES:
                self.count = count
                count = self.keep_nearest()
                limit = self.squares[count - 1]
        self.count = count
        return limit

    def keep_nearest(self):
        """Sorts without a branch: each one's place is the number of those that are nearer."""
        keys = cython.declare(cython.int[CANDIDATES])
        squares = cython.declare(cython.double[CANDIDATES])
        found = cython.declare(cython.pointer[Mark][CANDIDATES])
        count = self.count
        for place in range(CANDIDATES):
            keys[place] = LAST_KEY
        for place in range(count):
            squares[place], found[place] = self.squares[place], self.found[place]
            keys[place] = key_of(squares[place], place)
        for place in range(count):
            nearer: cython.int = 0
            for other in range(CANDIDATES // 2):
                nearer += keys[other] < keys[place]
            for other in range(CANDIDATES // 2, CANDIDATES if count > CANDIDATES // 2 else 0):
                nearer += keys[other] < keys[place]
            self.squares[nearer], self.found[nearer] = squares[place], found[place]
        self.work_done += count // 2
        self.count = min(count, NEIGHBOURS)
        return self.count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def mark_of(body: cython.pointer[Body], now: cython.double) -> Mark:
    mark = cython.declare(Mark)
    mark.x, mark.y, mark.z = body.stand.at.x, body.stand.at.y, body.stand.at.z
    mark.index, mark.radius, mark.headroom = body.index, body.radius, body.headroom
    mark.velocity_x, mark.velocity_z = body.desired.x, body.desired.z
    mark.wish_x, mark.wish_z = body.wish.x, body.wish.z
    mark.ticket = ticket_of(body, now)
    mark.gives_way = body.avoids and body.mode == WALKING
    mark.is_movable = body.avoids and body.mode == RESTING
    return mark


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def key_of(square: cython.float, place: cython.int) -> cython.int:
    """Positive floats are in the order of their bits. The last few give way to break ties."""
    bits: cython.int = 0
    memcpy(cython.address(bits), cython.address(square), cython.sizeof(bits))
    return bits & -CANDIDATES | place


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def wrapped(cells: cython.double, side: cython.int) -> cython.int:
    whole = cython.cast(cython.longlong, min(max(cells, -1e18), 1e18))
    return (whole - (cells < whole)) & (side - 1)
