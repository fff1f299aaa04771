"""What one sector is baked from, in a form that can be read without the GIL."""

import cython
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.bake.stock import (
    CHUNK_BITS,
    CHUNK_TRIANGLES,
    MAX_LEVELS,
    Cursor,
    Footprint,
    Lot,
    are_apart,
    is_at_end,
)
from cython.cimports.zeronav_async._world.zones import shape_of

TRIANGLES_IN_A_CHUNK = CHUNK_TRIANGLES

PAGE_POINTS = cython.declare(cython.size_t, 3 * 512)


@cython.final
@cython.cclass
class Stock:
    """It shares arrays that never change, so once it is filled any thread may read it."""

    def __init__(self, frame: dict):
        self.frame, self.owners = frame, []
        x, z, side, size = self.frame.x, self.frame.z, self.frame.side, self.frame.cell_size
        self.footprint = Footprint(
            (x - 1) * size, (z - 1) * size, (x + side + 1) * size, (z + side + 1) * size
        )

    def add_soup(self, vertices, triangles, levels: tuple, material: cython.int):
        """A row of a level is the least and most X and Z of a chunk of the level below."""
        points: cython.const[cython.double][:, ::1] = vertices
        corners: cython.const[cython.int][:, ::1] = triangles
        lot = cython.declare(Lot)
        lot.vertices = cython.cast(cython.pointer[Point], cython.address(points[0, 0]))
        lot.corners, lot.count = cython.address(corners[0, 0]), corners.shape[0]
        lot.levels, lot.material = min(len(levels), MAX_LEVELS), material
        for level in range(lot.levels):
            rows: cython.const[cython.double][:, ::1] = levels[level]
            first = cython.address(rows[0, 0])
            lot.footprints[level] = cython.cast(cython.pointer[Footprint], first)
        self.owners += (vertices, triangles, levels)
        self.lots.push_back(lot)

    def add_page(self, page: bytes, material: cython.int):
        """One that `Gathering` made."""
        start: cython.p_char = page
        lot = cython.declare(Lot)
        lot.vertices = cython.cast(cython.pointer[Point], start)
        lot.corners = cython.NULL
        lot.count = len(page) // (3 * cython.sizeof(Point))
        lot.levels, lot.material = 0, material
        self.owners.append(page)
        self.lots.push_back(lot)

    def add_obstacle(self, box):
        self.obstacles.push_back(shape_of(box))

    def find_next(self, cursor):
        """Move on by one triangle, or one chunk that misses. Returns whether it found one."""
        lot, index = cython.address(self.lots[cursor.lot]), cursor.triangle
        if index >= lot.count:
            cursor.lot, cursor.triangle = cursor.lot + 1, 0
            return False
        for level in range(lot.levels - 1 if index % CHUNK_TRIANGLES == 0 else -1, -1, -1):
            bits = CHUNK_BITS * (level + 1)
            if index >> bits << bits == index and are_apart(
                lot.footprints[level] + (index >> bits), cython.address(self.footprint)
            ):
                cursor.triangle = ((index >> bits) + 1) << bits
                return False
        cursor.triangle, cursor.material = index + 1, lot.material
        for corner in range(3):
            slot = 3 * index + corner
            cursor.corners[corner] = lot.vertices[lot.corners[slot] if lot.corners else slot]
        a, b, c = cursor.corners[0], cursor.corners[1], cursor.corners[2]
        own = Footprint(
            min(a.x, b.x, c.x), min(a.z, b.z, c.z), max(a.x, b.x, c.x), max(a.z, b.z, c.z)
        )
        return not are_apart(cython.address(own), cython.address(self.footprint))


@cython.final
@cython.cclass
class Gathering:
    """Copies the triangles over the sector into `pages`, for a worker in another process."""

    stock: Stock
    cursor: Cursor
    points: vector[Point]
    material: cython.int
    pages = cython.declare(list, visibility="readonly")

    def __init__(self, stock: Stock):
        self.stock, self.pages = stock, []

    def step(self, work: cython.Py_ssize_t) -> int:
        cursor = cython.address(self.cursor)
        while not is_at_end(self.stock, cursor):
            if work <= 0:
                return -1
            work -= 2
            if self.stock.find_next(cursor):
                if cursor.material != self.material or self.points.size() == PAGE_POINTS:
                    self.turn_page()
                    self.material = cursor.material
                for corner in range(3):
                    self.points.push_back(cursor.corners[corner])
                work -= 8
        self.turn_page()
        return max(work, 0)

    @cython.cfunc
    def turn_page(self):
        if not self.points.empty():
            start = cython.cast(cython.p_char, self.points.data())
            self.pages.append((start[: self.points.size() * cython.sizeof(Point)], self.material))
            self.points.clear()
