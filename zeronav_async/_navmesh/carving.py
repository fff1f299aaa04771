"""Cuts convex regions out of finished polygons, which leaves walls where they were.

It is a binary space partition of each face (Fuchs, Kedem and Naylor, 1980). A face is clipped
against each cutter near it, and is left whole if that misses it. Otherwise it is split along the
cutter's sides, the part inside all of them goes, and the others meet the later cutters. A split
of a convex face gives two convex faces that cover it, whatever the rounding, so no input can
spoil the half-edges. Parts of one face are then merged where they are convex together (Hertel
and Mehlhorn, 1983), and the vertices that this leaves in a straight line are dropped.

A radius moves each side out, and rounds each corner with tangents to the arc. So nothing within
the radius is left, and nothing is taken that is 1 % further off.
"""

import cython
from cython.cimports.libc.math import M_PI, atan2, ceil, cos, fabs, hypot, sin
from cython.cimports.libcpp.algorithm import reverse, sort
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.box_tree import BoxTree
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz, nearest_t
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    distance,
    grown,
    including,
    lerp,
    overlaps,
)
from cython.cimports.zeronav_async._navmesh.carving import (
    CUTTING,
    MERGING,
    PARTING_FANS,
    STRAIGHTENING,
    Cutter,
    Lineage,
)
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    NONE,
    WALL,
    PolyMesh,
    edge_before,
    end_of,
    next_round,
    start_of,
)
from cython.cimports.zeronav_async._navmesh.splitting import HalfPlane, beyond, split_face

# Shapes are closed, so two that touch leave no gap, and one without thickness is still a wall.
CLEARANCE = cython.declare(cython.double, 2e-6)
FACET_ANGLE = cython.declare(cython.double, M_PI / 12)
ROUNDING = cython.declare(cython.double, 1e-9)  # A point that is this near a line is on it.


@cython.cclass
class Carver(PhasedKernel):
    """It works on a copy, `mesh`, which is rough and has to be finished."""

    def __init__(self, mesh: PolyMesh):
        self.mesh, self.tree = mesh.copy(), BoxTree()
        self.first_new_vertex, self.tolerance = mesh.vertices.size(), EPSILON

    def add_convex(self, corners, radius: cython.double, low: cython.double, high: cython.double):
        """Take the floor between two heights, and within `radius` of a convex outline.

        Its `(x, z)` corners may go either way round. One alone is a point, and two are a line.
        """
        ring = cython.declare(vector[Point])
        for x, z in corners:
            corner = Point(x, 0, z)
            if ring.empty() or min(distance(corner, ring[0]), distance(corner, ring.back())) > 0:
                ring.push_back(corner)
        count: cython.int = ring.size()
        bounds, area = Bounds(ring.at(0), ring.at(0)), 0.0
        for index in range(1, count):
            bounds = including(bounds, ring[index])
            area += cross_xz(ring[0], ring[index - 1], ring[index])
        if area < 0:
            reverse(ring.begin(), ring.end())
        # Adding it to a radius would shave slivers off walls that were set back by just as much.
        reach = max(radius, CLEARANCE)
        for side in range(2 * count):  # The arcs come last, so that their cuts stay short.
            a, b, c = ring[side % count], ring[(side + 1) % count], ring[(side + 2) % count]
            outwards = atan2(a.x - b.x, b.z - a.z)
            if side < count:
                self.add_line(b, outwards, reach)
                continue
            turn = 2 * M_PI if count == 1 else fabs(turn_between(a, b, c))
            facets = facets_in(turn if radius else turn / 6)
            for facet in range(1, facets):
                self.add_line(b, outwards + turn * facet / facets, reach)
        bounds = grown(bounds, 1.01 * radius + 2 * CLEARANCE)
        bounds.low.y, bounds.high.y = low, high
        self.add_cutter(bounds, False)

    def add_line(self, through, angle, distance):
        """Add a side that lies so far from a point, at an angle from +X towards +Z."""
        x, z = cos(angle), sin(angle)
        x, z = 0 if fabs(x) < 1e-15 else x, 0 if fabs(z) < 1e-15 else z
        offset = through.x * x + through.z * z + distance
        scale = EPSILON / self.tolerance  # Whatever is within `EPSILON` of a side counts as on it.
        self.lines.push_back(HalfPlane(x * scale, z * scale, offset * scale))
        return 0

    def add_cutter(self, bounds, is_segment):
        """Its sides are the lines that were added since the last."""
        first = 0 if self.cutters.empty() else self.cutters.back().first + self.cutters.back().count
        self.cutters.push_back(Cutter(bounds, first, self.lines.size() - first, is_segment))
        return self.tree.insert(bounds, self.cutters.size() - 1)

    def begin_phase(self):
        if self.phase == CUTTING:
            for face in range(self.lineages.size(), self.mesh.faces.size()):
                self.lineages.push_back(Lineage(face, 0))
            return self.mesh.faces.size()
        if self.phase > PARTING_FANS or not self.has_cut:
            return -1
        if self.phase == PARTING_FANS:
            refill(self.is_claimed, self.mesh.vertices.size(), False)
        return self.mesh.edges.size()

    def visit(self, index):
        if self.phase == CUTTING:
            work: cython.int = 1 if self.mesh.faces[index].edge == NONE else self.cut(index)
            self.count = self.mesh.faces.size()
            return work
        edge: cython.int = self.count - 1 - index  # The latest cuts are the first to be undone.
        if self.mesh.edges[edge].face == NONE:
            return 1
        if self.phase == MERGING:
            return self.merge(edge)
        if self.phase == STRAIGHTENING:
            self.index -= self.straighten(edge)
            return 2
        return self.part_fan(edge) if self.mesh.edges[edge].twin < 0 else 1

    def is_floor(self, face):
        """Say whether to keep a face, which no cutter reaches any more."""
        return True

    def cut(self, face):
        self.near.clear()
        self.tree.collect(self.mesh.faces[face].bounds, self.near)
        sort(self.near.begin(), self.near.end())
        work: cython.int = 3 + 2 * self.near.size()
        for index in range(self.near.size()):
            cutter = cython.address(self.cutters[self.near[index]])
            if self.near[index] < self.lineages[face].next_cutter or not overlaps(
                cython.address(cutter.bounds), cython.address(self.mesh.faces[face].bounds)
            ):
                continue
            self.lineages[face].next_cutter = self.near[index] + 1
            self.list_sides(face, cutter)
            work += 3 * self.sides.size()
            if not self.reaches(face, cutter.is_segment):
                continue
            is_inside: cython.bint = not cutter.is_segment
            for side in range(1 if cutter.is_segment else self.sides.size()):
                outer = self.split(face, self.sides[side])
                work += 2 if outer == NONE else 25
                if outer == face:
                    is_inside = False
                    break
            if is_inside:
                return work + self.remove(face)
        return work if self.is_floor(face) else work + self.remove(face)

    def list_sides(self, face, cutter):
        """List a cutter's own, and the lines at which a sloping face leaves its heights."""
        self.sides.resize(cutter.count)
        for side in range(cutter.count):
            self.sides[side] = self.lines[cutter.first + side]
        polygon = cython.address(self.mesh.faces[face])
        slope = hypot(polygon.slope_x, polygon.slope_z)
        if slope > 1e-6:
            x, z = polygon.slope_x / slope, polygon.slope_z / slope
            level = polygon.pivot.x * x + polygon.pivot.z * z
            if polygon.bounds.high.y > cutter.bounds.high.y:
                run = (cutter.bounds.high.y - polygon.pivot.y) / slope
                self.sides.push_back(HalfPlane(x, z, level + run))
            if polygon.bounds.low.y < cutter.bounds.low.y:
                run = (polygon.pivot.y - cutter.bounds.low.y) / slope
                self.sides.push_back(HalfPlane(-x, -z, run - level))
        return 0

    def reaches(self, face, is_segment):
        """Clip a face to the sides. A segment must have some of what is left on each hand."""
        self.clipped.clear()
        first = edge = self.mesh.faces[face].edge
        while edge != NONE:
            self.clipped.push_back(start_of(self.mesh, edge))
            edge = next_round(self.mesh.edges.data(), edge, first)
        for side in range(1 if is_segment else 0, self.sides.size()):
            self.spare.clear()
            a = self.clipped.back()
            here = beyond(self.sides[side], a) + EPSILON
            for corner in range(self.clipped.size()):
                b = self.clipped[corner]
                there = beyond(self.sides[side], b) + EPSILON
                if (here < 0) != (there < 0):
                    self.spare.push_back(lerp(a, b, here / (here - there)))
                if there < 0:
                    self.spare.push_back(b)
                a, here = b, there
            self.clipped.swap(self.spare)
            if self.clipped.empty():
                return False
        least = most = 0.0
        for corner in range(self.clipped.size() if is_segment else 0):
            here = beyond(self.sides[0], self.clipped[corner])
            least, most = min(least, here), max(most, here)
        return not is_segment or min(-least, most) > ROUNDING

    def split(self, face, line):
        outer = split_face(self.mesh, face, line)
        if outer != NONE and outer != face:
            lineage = self.lineages[face]
            self.lineages.push_back(lineage)
            self.mesh.fit_plane(outer)
            self.mesh.fit_plane(face)
        return outer

    def remove(self, face):
        edges = self.mesh.edges.data()
        first = edge = self.mesh.faces[face].edge
        while edge != NONE:
            if edges[edge].twin >= 0:
                edges[edges[edge].twin].twin = WALL
            edges[edge].face = NONE
            edge = next_round(edges, edge, first)
        self.mesh.faces[face].edge, self.has_cut = NONE, True
        return 3

    def merge(self, edge):
        """Dissolve the run of edges that two faces share, if they are convex together."""
        edges = self.mesh.edges.data()
        if edges[edge].twin < 0 or edges[edge].twin > edge:
            return 1
        face, other = edges[edge].face, edges[edges[edge].twin].face
        if face == other or self.lineages[face].origin != self.lineages[other].origin:
            return 1
        first = last = edge
        before, after = edge_before(self.mesh, first), edges[last].next
        while before != last and edges[before].twin == edges[edges[first].twin].next:
            first, before = before, edge_before(self.mesh, before)
        while after != first and edges[after].twin == edge_before(self.mesh, edges[last].twin):
            last, after = after, edges[after].next
        onward, arriving = edges[edges[first].twin].next, edge_before(self.mesh, edges[last].twin)
        if after == first or onward == edges[last].twin:
            return 5
        if not (self.is_behind(other, before) and self.is_behind(other, after)):
            return 8
        if not (self.is_behind(face, onward) and self.is_behind(face, arriving)):
            return 12
        while first != after:
            edges[first].face = edges[edges[first].twin].face = NONE
            first = edges[first].next
        edges[before].next, edges[arriving].next = onward, after
        while onward != after:
            edges[onward].face, onward = face, edges[onward].next
        self.mesh.faces[face].edge, self.mesh.faces[other].edge = before, NONE
        return 15 + self.mesh.fit_plane(face)

    def is_behind(self, face, edge):
        """Check that all of a face lies on the inner side of another's edge."""
        a, b = start_of(self.mesh, edge), end_of(self.mesh, edge)
        least = -ROUNDING * distance_xz(a, b)
        first = corner = self.mesh.faces[face].edge
        while corner != NONE:
            if cross_xz(a, b, start_of(self.mesh, corner)) < least:
                return False
            corner = next_round(self.mesh.edges.data(), corner, first)
        return True

    def straighten(self, edge):
        """Drop the vertex at an edge's end if a cut made it, and nothing needs it now."""
        edges = self.mesh.edges.data()
        after, twin = edges[edge].next, edges[edge].twin
        far_twin = edges[after].twin
        if edges[after].origin < self.first_new_vertex or is_triangle(self.mesh, edge):
            return False
        if twin < 0 or far_twin < 0:
            if twin != far_twin:
                return False
        elif edges[far_twin].next != twin or is_triangle(self.mesh, twin):
            return False
        a, b, c = start_of(self.mesh, edge), start_of(self.mesh, after), end_of(self.mesh, after)
        if distance(lerp(a, c, nearest_t(a, c, b)), b) > ROUNDING:
            return False
        self.mesh.faces[edges[edge].face].edge = edge
        edges[edge].next, edges[after].face = edges[after].next, NONE
        if twin >= 0:
            self.mesh.faces[edges[twin].face].edge = far_twin
            edges[far_twin].next, edges[twin].face = edges[twin].next, NONE
            edges[edge].twin, edges[far_twin].twin = far_twin, edge
        return True

    def part_fan(self, edge):
        """Faces that now only touch at a vertex get one each, since no path leads through it."""
        vertex = self.mesh.edges[edge].origin
        if not self.is_claimed[vertex]:
            self.is_claimed[vertex] = True
            return 1
        vertex = self.mesh.add_vertex(start_of(self.mesh, edge))
        while edge >= 0:
            self.mesh.edges[edge].origin = vertex
            edge = self.mesh.edges[edge_before(self.mesh, edge)].twin
        return 5


def turn_between(a, b, c):
    """Return the angle by which a walk through three points turns to the right."""
    return atan2(cross_xz(b, c, a), -dot_xz(b, a, c))


def facets_in(turn):
    return cython.cast(cython.int, ceil(turn / FACET_ANGLE - 1e-6))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_triangle(mesh: PolyMesh, edge: cython.int) -> cython.bint:
    return mesh.edges[mesh.edges[mesh.edges[edge].next].next].next == edge
