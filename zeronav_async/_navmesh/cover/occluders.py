"""Raycasts against the triangles and obstacles of one query's region.

They are gathered, a few to a leaf, into a bounding volume hierarchy that lasts for the query. The
test of a triangle is Möller and Trumbore's ("Fast, Minimum Storage Ray-Triangle Intersection",
1997), with a margin at the edges so that no ray slips between two triangles.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.zeronav_async._geometry.box_tree import MAX_DEPTH, NONE, BoxTree, branch_at
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    bounds_of,
    grown,
    lerp,
    merged,
    overlaps,
    point_of,
)
from cython.cimports.zeronav_async._geometry.solids import first_contact
from cython.cimports.zeronav_async._navmesh.bake.input import CHUNK_TRIANGLES
from cython.cimports.zeronav_async._navmesh.cover.occluders import (
    ChunkLevel,
    Leaf,
    Ray,
    RayHit,
    Triangle,
    bounds_of_triangle,
    hit_on,
    may_meet,
    ray_between,
    triangle_of,
)
from cython.cimports.zeronav_async._world.zones import shape_of

LEAF_TRIANGLES = cython.declare(cython.int, 12)


@cython.final
@cython.cclass
class Occluders:
    """What lies outside every part of `region` is left out."""

    def __init__(self, region):
        self.tree, self.shapes_as_given = BoxTree(), []
        self.whole_region = bounds_of(region[0])
        for part in region:
            self.region.push_back(bounds_of(part))
            self.whole_region = merged(self.whole_region, self.region.back())

    def add_soup(
        self,
        vertices: cython.const[cython.double][:, ::1],
        triangles: cython.const[cython.int][:, ::1],
        levels,
    ):
        """`levels` are the bounds of its chunks, then those of runs of chunks, and so on."""
        rows: cython.const[cython.double][:, ::1]
        self.levels.clear()
        for rows in levels:
            self.levels.push_back(ChunkLevel(cython.address(rows[0, 0]), rows.shape[0]))
        self.chunks.clear()
        self.find_chunks(self.levels.size() - 1, 0, self.levels.back().count)
        points = cython.address(vertices[0, 0])
        for chunk in self.chunks:
            first: cython.Py_ssize_t = chunk * CHUNK_TRIANGLES
            for index in range(first, min(first + CHUNK_TRIANGLES, triangles.shape[0])):
                self.add_triangle(triangle_of(points, cython.address(triangles[index, 0])))
            self.close_leaf()

    def add_page(self, page: bytes):
        """Take triangles that `TriangleGatherer` has copied."""
        triangles = cython.cast(cython.pointer[Triangle], cython.cast(cython.p_char, page))
        index: cython.size_t
        for index in range(len(page) // cython.sizeof(Triangle)):
            self.add_triangle(triangles[index])
        self.close_leaf()

    def add_shape(self, shape):
        self.shapes_as_given.append(shape)
        self.shapes.push_back(shape_of(shape))
        self.tree.insert(self.shapes.back().bounds, self.leaves.size())
        self.leaves.push_back(Leaf(self.shapes.size() - 1, 0))

    def is_occluded(
        self, starts: cython.const[cython.double][:, :], ends: cython.const[cython.double][:, :]
    ):
        """Return whether anything lies between each start and its end."""
        result = np.empty(starts.shape[0], np.bool_)
        is_stopped: cython.uchar[::1] = result.view(np.uint8)
        for index in range(starts.shape[0]):
            self.raycast(ray_at(starts, ends, index), True)
            is_stopped[index] = not self.hits.empty()
        return result

    def exits(
        self, starts: cython.const[cython.double][:, :], ends: cython.const[cython.double][:, :]
    ):
        """Count how many more faces each ray passes from behind than from the front.

        Over 0, it has left a solid that it began in.
        """
        result = np.zeros(starts.shape[0], np.intc)
        counts: cython.int[::1] = result
        for index in range(starts.shape[0]):
            self.raycast(ray_at(starts, ends, index), False)
            for hit in range(self.hits.size()):
                if not self.is_repeated(hit):
                    counts[index] += self.hits[hit].side
        return result

    def first_hit(self, start: tuple, end: tuple) -> float:
        """Return the fraction of the ray at which it is first stopped, or infinity."""
        self.raycast(ray_between(point_of(start), point_of(end)), False)
        least: cython.double = INFINITY
        for hit in self.hits:
            least = min(least, hit.t)
        return least

    def is_in_region(self, bounds):
        if overlaps(cython.address(bounds), cython.address(self.whole_region)):
            for index in range(self.region.size()):
                if overlaps(cython.address(bounds), cython.address(self.region[index])):
                    return True
        return False

    def find_chunks(self, level, first, stop):
        for index in range(first, min(stop, self.levels[level].count)):
            row = self.levels[level].rows + 4 * index
            low, high = Point(row[0], -INFINITY, row[1]), Point(row[2], INFINITY, row[3])
            if not self.is_in_region(Bounds(low, high)):
                continue
            if level == 0:
                self.chunks.push_back(index)
            else:
                self.find_chunks(level - 1, index * CHUNK_TRIANGLES, (index + 1) * CHUNK_TRIANGLES)
        return 0

    def add_triangle(self, triangle):
        bounds = bounds_of_triangle(cython.address(triangle))
        if self.is_in_region(bounds):
            self.triangles.push_back(triangle)
            self.loose_bounds = merged(self.loose_bounds, bounds) if self.loose else bounds
            self.loose += 1
            if self.loose == LEAF_TRIANGLES:
                self.close_leaf()
        return 0

    def close_leaf(self):
        if self.loose:
            # Rounding must not let a ray pass bounds that have no thickness.
            self.tree.insert(grown(self.loose_bounds, 1e-6), self.leaves.size())
            self.leaves.push_back(Leaf(self.triangles.size() - self.loose, self.loose))
            self.loose = 0
        return 0

    def raycast(self, ray, is_one_enough):
        """Fill `hits`."""
        self.hits.clear()
        stack = cython.declare(cython.int[MAX_DEPTH])
        stack[0] = self.tree.root
        depth: cython.int = self.tree.root != NONE
        while depth and (self.hits.empty() or not is_one_enough):
            depth -= 1
            branch = branch_at(self.tree, stack[depth])
            if not may_meet(cython.address(ray), cython.address(branch.bounds)):
                continue
            if branch.height:
                stack[depth], stack[depth + 1] = branch.children[0], branch.children[1]
                depth += 2
            else:
                self.intersect_leaf(cython.address(ray), self.leaves[branch.children[0]])
        return 0

    def intersect_leaf(self, ray, leaf):
        if leaf.count == 0:
            start = lerp(ray.start, ray.end, ray.margin)
            end = lerp(ray.start, ray.end, 1 - ray.margin)
            t = first_contact(cython.address(self.shapes[leaf.first]), start, end)
            if t <= 1 and ray.margin <= 0.5:
                self.hits.push_back(RayHit(ray.margin + t * (1 - 2 * ray.margin), 0))
        for index in range(leaf.first, leaf.first + leaf.count):
            hit = hit_on(ray, cython.address(self.triangles[index]))
            if hit.side:
                self.hits.push_back(hit)
        return 0

    def is_repeated(self, hit):
        """Several sectors may keep one streamed triangle, and levels have doubled faces."""
        own = self.hits[hit]
        for earlier in range(hit):
            other = self.hits[earlier]
            if other.side == own.side and abs(other.t - own.t) < 1e-9:
                return True
        return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def ray_at(
    starts: cython.const[cython.double][:, :],
    ends: cython.const[cython.double][:, :],
    index: cython.Py_ssize_t,
) -> Ray:
    start = Point(starts[index, 0], starts[index, 1], starts[index, 2])
    return ray_between(start, Point(ends[index, 0], ends[index, 1], ends[index, 2]))
