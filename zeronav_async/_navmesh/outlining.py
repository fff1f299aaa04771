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
from cython.cimports.libc.math import INFINITY, M_PI_2, atan2, fabs
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.box_tree import BoxTree
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, bounds_round, grown
from cython.cimports.zeronav_async._navmesh.carving import Carver, facets_in, turn_between
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    WALL,
    PolyMesh,
    end_of,
    start_of,
)
from cython.cimports.zeronav_async._navmesh.outlining import RingEdge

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

    def keep_inside(
        self,
        edges: cython.const[cython.double][:, ::1],
        rings: cython.const[cython.int][::1],
        outlines: cython.int,
    ):
        """A row of `edges` is `x, z, x, z`. Its ring is a hole unless it is under `outlines`."""
        self.outlines, self.first_new_vertex, self.has_cut = outlines, 0, True
        self.tolerance = TOLERANCE
        for row in range(edges.shape[0]):
            a, b = Point(edges[row, 0], 0, edges[row, 1]), Point(edges[row, 2], 0, edges[row, 3])
            heading = atan2(b.z - a.z, b.x - a.x)
            self.add_line(a, heading + M_PI_2, 0)
            self.add_line(a, heading + 2 * M_PI_2, 3 * TOLERANCE)
            self.add_line(b, heading, 3 * TOLERANCE)
            self.add_cutter(grown(bounds_round(a, b), 3 * TOLERANCE), True)
            self.ring_edges.push_back(RingEdge(a, b, rings[row]))
            self.windings.resize(
                max(self.windings.size(), cython.cast(cython.size_t, rings[row] + 1))
            )
        self.step(sys.maxsize)
        for edge in range(self.mesh.edges.size()):
            if self.mesh.edges[edge].face != NONE and self.mesh.edges[edge].twin == WALL:
                self.restore_corner(self.mesh.edges[edge].origin)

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
        self.ring_edges.clear()
        for face in range(self.lineages.size()):
            self.lineages[face].next_cutter = 0
        for wall in range(count):
            if edges[wall].face != NONE and edges[wall].twin == WALL:
                self.add_band(wall, before[wall], after[wall], radius)
        self.step(sys.maxsize)

    def is_floor(self, face):
        if self.ring_edges.empty():
            return True
        middle = self.mesh.faces[face].pivot
        self.crossed.clear()
        self.tree.collect(Bounds(Point(-INFINITY, 0, middle.z), middle), self.crossed)
        for index in range(self.crossed.size()):
            edge = self.ring_edges[self.crossed[index]]
            # Two rings that share an edge must find the middle on the same side of it.
            is_rising: cython.bint = edge.start.z < edge.end.z
            low, high = edge.start if is_rising else edge.end, edge.end if is_rising else edge.start
            if low.z <= middle.z < high.z and cross_xz(low, high, middle) < 0:
                self.windings[edge.ring] += 1 if is_rising else -1
        is_inside: cython.bint = False
        is_in_hole: cython.bint = False
        for index in range(self.crossed.size()):
            ring = self.ring_edges[self.crossed[index]].ring
            is_inside |= self.windings[ring] != 0 and ring < self.outlines
            is_in_hole |= self.windings[ring] != 0 and ring >= self.outlines
            self.windings[ring] = 0
        return is_inside and not is_in_hole

    def restore_corner(self, vertex):
        """Undo the rounding of a ring's corner, so that paths bend at the numbers given."""
        at = self.mesh.vertices[vertex].at
        self.crossed.clear()
        self.tree.collect(Bounds(at, at), self.crossed)
        for index in range(self.crossed.size()):
            corner = self.ring_edges[self.crossed[index]].start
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
