"""What one sector is baked from, in a form that can be read without the GIL.

The input points into arrays that never change, so once it is filled any thread may read it. Large
soups come with the bounds of their chunks, in levels, like Recast's chunky triangle mesh. A cursor
skips each chunk that misses the sector, so a bake costs what lies over it.
"""

import cython
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.bake.input import (
    CHUNK_BITS,
    CHUNK_TRIANGLES,
    MAX_LEVELS,
    BoundsXZ,
    TriangleBatch,
    TriangleCursor,
    are_apart,
    corner_in,
    is_at_end,
)
from cython.cimports.zeronav_async._world.zones import shape_of

TRIANGLES_IN_A_CHUNK = CHUNK_TRIANGLES

PAGE_POINTS = cython.declare(cython.size_t, 3 * 512)


@cython.final
@cython.cclass
class BakeInput:
    def __init__(self, config: dict, margin: cython.int = 1):
        """Triangles count if they come within `margin` cells of the sector's border."""
        self.config, self.owners, self.boxes = config, [], []
        x, z, side, size = self.config.x, self.config.z, self.config.side, self.config.cell_size
        self.bounds = BoundsXZ(
            (x - margin) * size,
            (z - margin) * size,
            (x + side + margin) * size,
            (z + side + margin) * size,
        )

    def add_soup(self, vertices, triangles, levels: tuple, material: cython.int, solids=None):
        """A row of a level is the least and most X and Z of a chunk of the level below."""
        points: cython.const[cython.double][:, ::1] = vertices
        corners: cython.const[cython.int][:, ::1] = triangles
        batch = cython.declare(TriangleBatch)
        batch.vertices = cython.cast(cython.pointer[Point], cython.address(points[0, 0]))
        batch.corners, batch.count = cython.address(corners[0, 0]), corners.shape[0]
        batch.levels, batch.material = min(len(levels), MAX_LEVELS), material
        for level in range(batch.levels):
            rows: cython.const[cython.double][:, ::1] = levels[level]
            first = cython.address(rows[0, 0])
            batch.chunk_bounds[level] = cython.cast(cython.pointer[BoundsXZ], first)
        batch.solids = cython.NULL
        if solids is not None:
            labels: cython.const[cython.double][::1] = solids
            batch.solids = cython.address(labels[0])
        self.owners += (vertices, triangles, levels, solids)
        self.batches.push_back(batch)

    def add_page(self, page: bytes, material: cython.int, solids: bytes):
        """Take triangles that `TriangleGatherer` has copied."""
        start: cython.p_char = page
        batch = cython.declare(TriangleBatch)
        batch.vertices = cython.cast(cython.pointer[Point], start)
        batch.corners = cython.NULL
        batch.count = len(page) // (3 * cython.sizeof(Point))
        batch.levels, batch.material = 0, material
        labels: cython.p_char = solids
        batch.solids = cython.cast(cython.p_double, labels) if solids else cython.NULL
        self.owners += (page, solids)
        self.batches.push_back(batch)

    def add_obstacle(self, box):
        self.obstacles.push_back(shape_of(box))
        self.boxes.append(box)

    def find_next(self, cursor):
        """Move on by one triangle, or one chunk that misses. Return whether it found one."""
        batch, index = cython.address(self.batches[cursor.batch]), cursor.triangle
        if index >= batch.count:
            cursor.batch, cursor.triangle = cursor.batch + 1, 0
            return False
        for level in range(batch.levels - 1 if index % CHUNK_TRIANGLES == 0 else -1, -1, -1):
            bits = CHUNK_BITS * (level + 1)
            if index >> bits << bits == index and are_apart(
                batch.chunk_bounds[level] + (index >> bits), cython.address(self.bounds)
            ):
                cursor.triangle = ((index >> bits) + 1) << bits
                return False
        cursor.triangle, cursor.material = index + 1, batch.material
        cursor.solid = batch.solids[index] if batch.solids else 0
        for corner in range(3):
            cursor.corners[corner] = corner_in(batch, index, corner)
        a, b, c = cursor.corners[0], cursor.corners[1], cursor.corners[2]
        own = BoundsXZ(
            min(a.x, b.x, c.x), min(a.z, b.z, c.z), max(a.x, b.x, c.x), max(a.z, b.z, c.z)
        )
        return not are_apart(cython.address(own), cython.address(self.bounds))


@cython.final
@cython.cclass
class TriangleGatherer:
    """Copies the triangles over the sector into `pages`, each with its material and solids."""

    bake_input: BakeInput
    cursor: TriangleCursor
    points: vector[Point]
    solids: vector[cython.double]
    has_solids: cython.bint
    material: cython.int
    pages = cython.declare(list, visibility="readonly")

    def __init__(self, bake_input: BakeInput):
        self.bake_input, self.pages = bake_input, []

    def step(self, work: cython.Py_ssize_t) -> int:
        cursor = cython.address(self.cursor)
        while not is_at_end(self.bake_input, cursor):
            if work <= 0:
                return -1
            work -= 2
            if self.bake_input.find_next(cursor):
                if cursor.material != self.material or self.points.size() == PAGE_POINTS:
                    self.turn_page()
                    self.material = cursor.material
                for corner in range(3):
                    self.points.push_back(cursor.corners[corner])
                self.solids.push_back(cursor.solid)
                self.has_solids |= cursor.solid != 0
                work -= 8
        self.turn_page()
        return max(work, 0)

    @cython.cfunc
    def turn_page(self):
        if not self.points.empty():
            start = cython.cast(cython.p_char, self.points.data())
            labels = cython.cast(cython.p_char, self.solids.data())
            page = start[: self.points.size() * cython.sizeof(Point)]
            solids = labels[: self.has_solids * self.solids.size() * cython.sizeof(cython.double)]
            self.pages.append((page, self.material, solids))
            self.points.clear()
            self.solids.clear()
            self.has_solids = False
