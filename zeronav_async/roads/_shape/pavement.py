"""The triangles of an edge or a junction, as its builder writes them and the host reads them."""

import cython
import numpy as np
from cython.cimports.zeronav_async._geometry.flat import turn
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, merged
from cython.cimports.zeronav_async.roads._shape.frames import unit, xyz
from cython.cimports.zeronav_async.roads._shape.pavement import Corners, Normal, Patch, Uv

LEAST_AREA = cython.declare(cython.double, 1e-8)


@cython.no_gc
@cython.cclass
class Pavement:
    """It never changes once it is built, but for its place in the spatial index."""

    def __init__(self, slot, generation, id, style, conforms):
        self.slot, self.generation, self.id, self.style = slot, generation, id, style
        self.conforms, self.bed, self.falloff = conforms, style.bed, style.falloff
        self.skirt, self.uv_scale = style.skirt, style.uv_scale

    @property
    def triangle_count(self) -> int:
        return self.top.size()

    @property
    def patch_count(self) -> int:
        return self.patches.size()

    @property
    def bounds(self) -> tuple:
        """Of the top, which must not be empty."""
        bounds: Bounds = self.patches.at(0).bounds
        for index in range(self.patches.size()):
            bounds = merged(bounds, self.patches[index].bounds)
        return xyz(bounds.low), xyz(bounds.high)

    def arrays(self) -> tuple:
        """Vertices, top, normals, uvs and walls, read-only and not copied."""
        count = self.vertices.size()
        return (
            viewed(self, self.vertices.data(), count, 3, np.float64),
            viewed(self, self.top.data(), self.top.size(), 3, np.int32),
            viewed(self, self.normals.data(), count, 3, np.float32),
            viewed(self, self.uvs.data(), count, 2, np.float32),
            viewed(self, self.walls.data(), self.walls.size(), 3, np.int32),
        )

    def add_vertex(self, at, normal, across, along):
        self.vertices.push_back(at)
        self.normals.push_back(Normal(normal.x, normal.y, normal.z))
        self.uvs.push_back(Uv(across, along))
        return self.vertices.size() - 1

    def add_triangle(self, a, b, c):
        """Only one that faces up is added. Returns whether it was."""
        if turn(self.vertices[a], self.vertices[b], self.vertices[c]) > -LEAST_AREA:
            return False
        self.top.push_back(Corners(a, b, c))
        return True

    def add_post(self, vertex, outward):
        """A vertex of the top once more, with a wall's normal, and the foot below it."""
        at, uv = self.vertices[vertex], self.uvs[vertex]
        post = self.add_vertex(at, outward, uv.across, uv.along)
        self.add_vertex(Point(at.x, at.y - self.skirt, at.z), outward, uv.across, uv.along)
        return post

    def add_wall(self, left_post, right_post):
        """Left and right as one sees them from the surface."""
        self.walls.push_back(Corners(left_post, right_post, left_post + 1))
        self.walls.push_back(Corners(right_post, right_post + 1, left_post + 1))
        return 0

    def add_flat_wall(self, a, b):
        start, end = self.vertices[a], self.vertices[b]
        outward = unit(Point(end.z - start.z, 0, start.x - end.x))
        left_post = self.add_post(a, outward)
        return self.add_wall(left_post, self.add_post(b, outward))

    def close_patch(self):
        """Of the triangles and sides that are in none yet. It needs at least one side."""
        first_triangle: cython.size_t = 0
        first_side: cython.size_t = 0
        if not self.patches.empty():
            first_triangle, first_side = (
                self.patches.back().triangles_end,
                self.patches.back().rim_end,
            )
        at = self.vertices[self.rim.back().b]
        bounds = Bounds(at, at)
        for index in range(first_side, self.rim.size()):
            bounds = including(bounds, self.vertices[self.rim[index].a])
            bounds = including(bounds, self.vertices[self.rim[index].b])
        for index in range(first_triangle, self.top.size()):
            bounds = including(bounds, self.vertices[self.top[index].a])
            bounds = including(bounds, self.vertices[self.top[index].b])
            bounds = including(bounds, self.vertices[self.top[index].c])
        self.patches.push_back(Patch(bounds, self.top.size(), self.rim.size(), -1))
        return 0


@cython.final
@cython.no_gc
@cython.cclass
class Memo:
    """Room for a value made on demand. Thousands of plain objects would set off the collector."""

    value = cython.declare(object, visibility="public")


class Memory:
    """Shows NumPy the memory of an object, and keeps that alive."""

    def __init__(self, owner, interface):
        self.owner, self.__array_interface__ = owner, interface


@cython.cfunc
def viewed(owner, data: cython.p_void, rows: cython.size_t, columns: cython.int, kind):
    if rows == 0:
        return np.empty((0, columns), kind)
    interface = {
        "data": (cython.cast(cython.size_t, data), True),
        "shape": (rows, columns),
        "typestr": np.dtype(kind).str,
        "version": 3,
    }
    return np.asarray(Memory(owner, interface))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def including(bounds: Bounds, point: Point) -> Bounds:
    return merged(bounds, Bounds(point, point))
