"""Makes convex polygons of the ground inside some outlines, outside their holes and off the walls.

It starts from a rectangle, which the `Carver` splits along each edge of each ring. No edge then
crosses a face, so a face is floor or not as a whole, and the winding numbers of its middle tell
which (Hormann and Agathos, "The Point in Polygon Problem for Arbitrary Polygons", 2001). Crossings
need no case of their own, so rings may overlap, touch and cross themselves.

A second carving takes a band along each wall that is left, with half the arc of each corner that
juts out. A point within the radius of the walls is nearest to a wall or to such a corner, so the
bands cover just those points.
"""

import sys

import cython
from cython.cimports.libc.math import M_PI_2, atan2, fabs
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.box_tree import BoxTree
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Interval,
    Point,
    bounds_round,
    grown,
    including,
)
from cython.cimports.zeronav_async._navmesh.carving import Carver, facets_in, turn_between
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    WALL,
    PolyMesh,
    end_of,
    start_of,
)
from cython.cimports.zeronav_async._navmesh.outlining import Run

# Walls that were meant to touch or line up differ by rounding. With this tolerance they leave no
# hairline between them, nor faces so small that a search, with its finer one, could lose its way.
TOLERANCE = cython.declare(cython.double, 1e-5)
OVERLAP = cython.declare(cython.double, 5 * TOLERANCE)  # Bands overlap by so much at their ends.


def rectangle(low, high) -> PolyMesh:
    mesh: PolyMesh = PolyMesh()
    corners = cython.declare(cython.int[4])
    (x, z), (far_x, far_z) = low, high
    corners[0], corners[1] = mesh.add_vertex(Point(x, 0, z)), mesh.add_vertex(Point(far_x, 0, z))
    corners[2] = mesh.add_vertex(Point(far_x, 0, far_z))
    corners[3] = mesh.add_vertex(Point(x, 0, far_z))
    mesh.add_face(corners, 4, 0)
    return mesh


@cython.final
@cython.cclass
class Outliner(Carver):
    """It blocks. Faces of the mesh that it is given are never merged with each other."""

    def __init__(self, mesh: PolyMesh):
        super().__init__(mesh)
        self.ring_tree, self.tolerance = BoxTree(), TOLERANCE

    def add_ring(self, points: cython.const[cython.double][:, ::1]):
        """The last of its `(x, z)` rows must be the first again. Add the outlines first."""
        ring = Run(self.corners.size(), self.corners.size() + points.shape[0] - 1)
        first = Point(points[0, 0], 0, points[0, 1])
        bounds = Bounds(first, first)
        for row in range(points.shape[0]):
            self.corners.push_back(Point(points[row, 0], 0, points[row, 1]))
            bounds = including(bounds, self.corners.back())
        self.spans.resize(self.corners.size())
        self.measure(ring)
        self.rings.push_back(ring)
        self.ring_tree.insert(bounds, self.rings.size() - 1)

    def keep_inside(self, outlines: cython.int, order: cython.const[cython.Py_ssize_t][::1]):
        """Cut along the edges that start at the corners in `order`, counted over all rings."""
        self.outlines, self.first_new_vertex, self.has_cut = outlines, 0, True
        for index in range(order.shape[0]):
            a, b = self.corners.at(order[index]), self.corners.at(order[index] + 1)
            heading = atan2(b.z - a.z, b.x - a.x)
            self.add_line(a, heading + M_PI_2, 0)
            self.add_line(a, heading + 2 * M_PI_2, 3 * TOLERANCE)
            self.add_line(b, heading, 3 * TOLERANCE)
            self.add_cutter(grown(bounds_round(a, b), 3 * TOLERANCE), True)
        self.step(sys.maxsize)
        for edge in range(self.mesh.edges.size()):
            if self.mesh.edges[edge].face != NONE and self.mesh.edges[edge].twin == WALL:
                self.restore_corner(self.mesh.edges[edge].origin, cython.address(order[0]))

    def erode(self, radius: cython.double):
        edges, count = self.mesh.edges.data(), self.mesh.edges.size()
        before, after = cython.declare(vector[cython.double]), cython.declare(vector[cython.double])
        refill(before, count, 0)
        refill(after, count, 0)
        for wall in range(count):
            if edges[wall].face != NONE and edges[wall].twin == WALL:
                onward = edges[wall].next
                while edges[onward].twin >= 0:
                    onward = edges[edges[onward].twin].next
                a, b = start_of(self.mesh, wall), end_of(self.mesh, wall)
                turn = turn_between(a, b, end_of(self.mesh, onward))
                after[wall] = before[onward] = max(-turn, 0)
        self.tree, self.phase, self.index, self.count = BoxTree(), -1, 0, 0
        self.cutters.clear()
        self.lines.clear()
        self.rings.clear()
        for face in range(self.lineages.size()):
            self.lineages[face].next_cutter = 0
        for wall in range(count):
            if edges[wall].face != NONE and edges[wall].twin == WALL:
                self.add_band(wall, before[wall], after[wall], radius)
        self.step(sys.maxsize)

    def measure(self, run):
        if run.last - run.first < 2:
            z, other = self.corners[run.first].z, self.corners[run.last].z
            return Interval(min(z, other), max(z, other))
        middle: cython.int = (run.first + run.last) // 2
        near, far = self.measure(Run(run.first, middle)), self.measure(Run(middle, run.last))
        self.spans[middle] = Interval(min(near.enter, far.enter), max(near.leave, far.leave))
        return self.spans[middle]

    def winding(self, run, point):
        """Count the edges that cross a ray from the point towards -X, by their direction."""
        if run.last - run.first < 2:
            a, b = self.corners[run.first], self.corners[run.last]
            # Two rings that share an edge must find the point on the same side of it.
            low, high = a if a.z < b.z else b, b if a.z < b.z else a
            if low.z <= point.z < high.z and cross_xz(low, high, point) < 0:
                return 1 if a.z < b.z else -1
            return 0
        middle: cython.int = (run.first + run.last) // 2
        if not self.spans[middle].enter <= point.z < self.spans[middle].leave:
            return 0
        near = self.winding(Run(run.first, middle), point)
        return near + self.winding(Run(middle, run.last), point)

    def is_floor(self, face):
        if self.rings.empty():
            return True
        middle = self.mesh.faces[face].pivot
        self.found.clear()
        self.ring_tree.collect(Bounds(middle, middle), self.found)
        is_inside: cython.bint = False
        for index in range(self.found.size()):
            if self.winding(self.rings[self.found[index]], middle):
                if self.found[index] >= self.outlines:
                    return False
                is_inside = True
        return is_inside

    def restore_corner(self, vertex, order):
        """Undo the rounding of a ring's corner, so that paths bend at the numbers given."""
        at = self.mesh.vertices[vertex].at
        self.found.clear()
        self.tree.collect(Bounds(at, at), self.found)
        for index in range(self.found.size()):
            corner = self.corners[order[self.found[index]]]
            if distance_xz(corner, at) <= 1e-14 * (1 + fabs(at.x) + fabs(at.z)):
                self.mesh.vertices[vertex].at = corner
        return 0

    def add_band(self, wall, before, after, radius):
        """The corners at its ends jut out by the angles `before` and `after`."""
        a, b = start_of(self.mesh, wall), end_of(self.mesh, wall)
        inwards = atan2(b.x - a.x, a.z - b.z)
        self.add_line(a, inwards, radius)
        self.add_arc(a, inwards, before, radius)
        self.add_arc(b, inwards, -after, radius)
        self.add_line(a, inwards + before / 2 + M_PI_2, OVERLAP)
        self.add_line(b, inwards - after / 2 - M_PI_2, OVERLAP)
        self.add_line(a, inwards + 2 * M_PI_2, OVERLAP)
        return self.add_cutter(grown(bounds_round(a, b), 1.01 * radius + 2 * OVERLAP), False)

    def add_arc(self, corner, inwards, turn, radius):
        facets = facets_in(fabs(turn))
        for facet in range(1, (facets + 1) // 2 + 1):
            self.add_line(corner, inwards + turn * facet / facets, radius)
        return 0
