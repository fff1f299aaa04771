"""Stage 5: remove every vertex that the outline and the heights can do without.

This is vertex decimation (Schroeder, Zarge and Lorensen, "Decimation of Triangle Meshes", 1992):
take a vertex out, fill its hole by ear clipping, and keep the result if it is within the errors.

Each triangle lists the removed vertices that it covers, and each border edge those that it hides.
Errors are measured against these, and so do not add up. X and Z are whole cells, so every test of
which side a point lies on is exact. Each removal leaves a valid mesh, so an outline can never come
to cross itself or close a passage.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_to_segment, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.bake.decimation import (
    MAX_RIM,
    MAX_SPOKES,
    NEW_BORDER,
    Covering,
    HoleSide,
    VertexRecord,
    edge_into,
)
from cython.cimports.zeronav_async._navmesh.bake.rectangles import RectangleCover
from cython.cimports.zeronav_async._navmesh.mesh import NONE, PolyMesh, start_of

# An outline may move by so many cells onto the floor, and off it. In a neck the cells themselves
# reach nearer to the walls. Either way it keeps the radius, less half a cell.
INWARD_ERROR = cython.declare(cython.double, 1.05)
OUTWARD_ERROR = cython.declare(cython.double, 0.5)
TIGHT_OUTWARD_ERROR = cython.declare(cython.double, 0.23)
# These fractions of the errors are allowed in turn, so true corners are the last to be at risk.
LEVELS = cython.declare(cython.double[3], [0.01, 0.7, 1.0])


@cython.final
@cython.cclass
class Decimation(PhasedKernel):
    def __init__(
        self, rectangles: RectangleCover, cell_size: cython.double, height_error: cython.double
    ):
        """The edges of triangle `i` must be those from `3 * i` on."""
        self.rectangles, self.mesh, self.height_error = rectangles, rectangles.mesh, height_error
        self.hole = Hole(self.mesh, cell_size)

    def begin_phase(self):
        if self.phase == 0:
            refill(
                self.records, self.mesh.vertices.size(), VertexRecord(NONE, 0, NONE, NONE, False)
            )
            refill(self.hidden, self.mesh.edges.size(), NONE)
            refill(self.covered, self.mesh.faces.size(), NONE)
            self.remaining.reserve(self.records.size())
            for vertex in range(self.records.size()):
                self.remaining.push_back(vertex)
            self.remaining_count = self.remaining.size()
            return self.mesh.edges.size()
        if self.phase > 1 and not self.has_removed:
            self.level, self.level_began = self.level + 1, self.phase
        count, self.remaining_count, self.has_removed = self.remaining_count, 0, False
        return count if self.level < 3 else -1

    def visit(self, index):
        if self.phase == 0:
            self.records[self.mesh.edges[index].origin].edge = index
            return 1
        vertex = self.remaining[index]
        record = cython.address(self.records[vertex])
        # Neighbours of a vertex that went wait for the next pass, which keeps triangles plump.
        is_due: cython.bint = record.touched_in == self.phase - 1 or (
            record.awaits_level and record.touched_in < self.phase == self.level_began
        )
        work = self.try_to_remove(vertex) if is_due and record.edge != NONE else 1
        self.remaining[self.remaining_count] = vertex
        self.remaining_count += record.edge != NONE
        return work

    def try_to_remove(self, vertex):
        record = cython.address(self.records[vertex])
        self.work_done = 8
        record.awaits_level = self.level == 0
        if not self.hole.open_round(record.edge) or (self.level == 0 and not self.hole.is_flat()):
            return self.work_done
        if self.keeps_border(vertex):
            self.work_done += 2 * self.hole.spoke_count * self.hole.spoke_count
            if self.hole.fill(self.hidden.data()) and self.keeps_heights(vertex):
                self.remove(vertex)
        else:
            record.awaits_level = True
        return self.work_done

    def keeps_border(self, vertex):
        if not self.hole.is_open and not self.hole.second_part:
            return True
        stop = self.hole.second_part or self.hole.spoke_count
        edges, vertices = self.mesh.edges.data(), self.mesh.vertices.data()
        self.border_edges[0] = self.hole.spokes[0]
        self.border_edges[1] = edges[edges[self.hole.spokes[stop - 1]].next].next
        a, b = vertices[self.hole.rim[stop]].at, vertices[self.hole.rim[0]].at
        self.records[vertex].next_hidden = self.hidden[self.border_edges[0]]
        for side in range(2):
            other = self.hidden[self.border_edges[1]] if side else vertex
            while other != NONE:
                point, error = vertices[other].at, INWARD_ERROR
                if self.hole.is_open and cross_xz(a, b, point) > 0:
                    error = (
                        TIGHT_OUTWARD_ERROR if self.rectangles.is_tight[other] else OUTWARD_ERROR
                    )
                if distance_to_segment(a, b, point) > error * LEVELS[self.level]:
                    return False
                other = self.records[other].next_hidden
                self.work_done += 1
        return True

    def keeps_heights(self, vertex):
        self.coverings.clear()
        if not self.hole.triangle_count:
            return True
        if not self.covers(vertex) or self.hole.deepest_crossing() > self.height_error:
            return False
        for spoke in range(self.hole.spoke_count):
            other = self.covered[self.hole.spokes[spoke] // 3]
            while other != NONE:
                if not self.covers(other):
                    return False
                other = self.records[other].next_covered
        return True

    def covers(self, vertex):
        point, height = self.mesh.vertices[vertex].at, 0.0
        triangle = self.hole.triangle_under(point, cython.address(height))
        self.work_done += 1 + self.hole.triangle_count // 2
        self.coverings.push_back(Covering(vertex, triangle))
        return fabs(height - point.y) <= self.height_error

    def remove(self, vertex):
        edges = self.mesh.edges.data()
        has_border: cython.bint = self.hole.is_open or self.hole.second_part != 0
        hidden = self.hide(vertex) if has_border else NONE
        # The two halves of the new border. Beyond an open hole lies a wall or a seam.
        border = cython.declare(cython.int[2], [NONE, edges[self.hole.spokes[0]].twin])
        if has_border and (self.hole.second_part or self.hole.spoke_count) == 1:
            border[0] = edges[edges[self.hole.spokes[0]].next].twin
        if self.hole.second_part:
            is_lone: cython.bint = self.hole.spoke_count - self.hole.second_part == 1
            border[1] = (
                edges[edges[self.hole.spokes[self.hole.second_part]].next].twin if is_lone else NONE
            )
        self.lay_triangles(border)
        for side in range(2 * has_border):
            half = border[side]
            if half >= 0:
                edges[half].twin, self.hidden[half] = border[1 - side], hidden
                self.records[edges[half].origin].edge = half
                self.records[edges[edges[half].next].origin].edge = edges[half].next
        for spoke in range(self.hole.spoke_count + 1):
            self.records[self.hole.rim[spoke]].touched_in = self.phase
        self.records[vertex].edge = NONE
        self.has_removed = True
        return 0

    def lay_triangles(self, border):
        """Write the filling over the old triangles, and note the new border's halves."""
        edges = self.mesh.edges.data()
        spokes: cython.p_int = self.hole.spokes
        for spoke in range(self.hole.spoke_count):
            self.covered[spokes[spoke] // 3] = NONE
            if spoke >= self.hole.triangle_count:
                self.mesh.faces[spokes[spoke] // 3].edge = NONE
            else:
                self.mesh.faces[spokes[spoke] // 3].material = self.hole.materials[spoke]
        for slot in range(3 * self.hole.triangle_count):
            side, edge = self.hole.filling[slot], spokes[slot // 3] // 3 * 3 + slot % 3
            if side.twin < NEW_BORDER:
                earlier = NEW_BORDER - 1 - side.twin
                side.twin = spokes[earlier // 3] // 3 * 3 + earlier % 3
            if side.twin == NEW_BORDER:
                border[border[0] != NONE] = edge
            elif side.twin >= 0:
                edges[side.twin].twin = edge
            edges[edge].origin, edges[edge].twin, self.hidden[edge] = (
                side.vertex,
                side.twin,
                side.hidden,
            )
            self.records[side.vertex].edge = edge
        for index in range(self.coverings.size()):
            covering = self.coverings[index]
            face = spokes[covering.triangle] // 3
            self.records[covering.vertex].next_covered = self.covered[face]
            self.covered[face] = covering.vertex
        return 0

    def hide(self, vertex):
        """Join the lists of both old stretches of border, with the vertex at their head."""
        last = vertex
        while self.records[last].next_hidden != NONE:
            last = self.records[last].next_hidden
        self.records[last].next_hidden = self.hidden[self.border_edges[1]]
        return vertex


@cython.final
@cython.cclass
class Hole:
    """The triangles round one vertex, and others that could take their place without it."""

    def __init__(self, mesh: PolyMesh, cell_size: cython.double):
        self.mesh = mesh
        self.level_weight, self.flatness = 4 / (cell_size * cell_size), cell_size / 200

    def open_round(self, edge):
        """Take the vertex that `edge` leaves. Return False if it must stay."""
        edges = self.mesh.edges.data()
        self.center = start_of(self.mesh, edge)
        if not self.list_spokes(edge):
            return False
        if self.is_open:  # The first spoke must be the one on the border.
            first = edge
            for _ in range(MAX_SPOKES):
                if edges[first].twin < 0:
                    break
                first = edges[edges[first].twin].next
            if not self.list_spokes(first):
                return False
            # Where a wall meets a seam, or two seams meet, the vertex is a fixed point.
            if edges[edge_into(self.spokes[self.spoke_count - 1])].twin != edges[first].twin:
                return False
        return self.find_parts()

    def list_spokes(self, first):
        """List the edges that leave the vertex, from this one on. Return False if too many do."""
        edges, edge = self.mesh.edges.data(), first
        for count in range(MAX_SPOKES):
            self.spokes[count] = edge
            edge = edges[edge_into(edge)].twin
            if edge < 0 or edge == first:
                self.spoke_count, self.is_open = count + 1, edge < 0
                return True
        return False

    def find_parts(self):
        """Start the spokes on a border between materials, if exactly one passes through."""
        count, edges = self.spoke_count, self.mesh.edges.data()
        breaks = cython.declare(cython.int[MAX_SPOKES])
        break_count = 0
        spoke: cython.int
        for spoke in range(self.is_open, count):
            ours: cython.int = edges[self.spokes[spoke]].face
            before: cython.int = edges[self.spokes[(spoke if spoke else count) - 1]].face
            if self.mesh.faces[ours].material != self.mesh.faces[before].material:
                breaks[break_count] = spoke
                break_count += 1
        if break_count != 0 and (self.is_open or break_count != 2):
            return False
        self.second_part = breaks[1] - breaks[0] if break_count else 0
        shift = breaks[0] if break_count else 0
        for spoke in range(count):
            breaks[spoke] = self.spokes[spoke + shift - count * (spoke + shift >= count)]
        for spoke in range(count):
            self.spokes[spoke] = breaks[spoke]
            self.rim[spoke] = edges[edges[breaks[spoke]].next].origin
        self.rim[count] = edges[edge_into(breaks[count - 1])].origin
        return True

    def is_flat(self):
        vertices = self.mesh.vertices.data()
        a, b, c = self.center, vertices[self.rim[0]].at, vertices[self.rim[1]].at
        for spoke in range(2, self.spoke_count + 1):
            point = vertices[self.rim[spoke]].at
            plane = (
                cross_xz(b, c, point) * a.y
                + cross_xz(c, a, point) * b.y
                + cross_xz(a, b, point) * c.y
            )
            if fabs(plane - cross_xz(a, b, c) * point.y) > self.flatness * cross_xz(a, b, c):
                return False
        return True

    def fill(self, hidden):
        self.triangle_count = 0
        if self.second_part:
            return self.fill_part(0, self.second_part, hidden) and self.fill_part(
                self.second_part, self.spoke_count, hidden
            )
        return self.fill_part(0, self.spoke_count, hidden)

    def fill_part(self, first, stop, hidden):
        edges, vertices = self.mesh.edges.data(), self.mesh.vertices.data()
        sides = cython.declare(HoleSide[MAX_RIM])
        count = stop - first
        for index in range(count):
            outer = edges[self.spokes[first + index]].next
            sides[index] = HoleSide(self.rim[first + index], edges[outer].twin, hidden[outer])
        material = self.mesh.faces[edges[self.spokes[first]].face].material
        if not self.is_open and not self.second_part:
            return self.clip_ears(sides, count, material)
        if count == 1:  # The triangle just goes, and its far edge becomes the border.
            beyond = sides[0].twin
            return beyond >= 0 and self.mesh.faces[edges[beyond].face].material == material
        a, b = vertices[self.rim[first]].at, vertices[self.rim[stop]].at
        if cross_xz(self.center, a, b) > 0:
            for index in range(1, count):
                if cross_xz(a, b, vertices[sides[index].vertex].at) >= 0:
                    return False  # The new border would cut it off.
        sides[count] = HoleSide(self.rim[stop], NEW_BORDER, NONE)
        return self.clip_ears(sides, count + 1, material)

    def clip_ears(self, sides, count, material):
        points = cython.declare(Point[MAX_RIM])
        for index in range(count):
            points[index] = self.mesh.vertices[sides[index].vertex].at
        while count >= 3:
            tip = self.best_ear(points, count)
            if tip == NONE:
                return False
            before, after = (tip if tip else count) - 1, tip + 1 if tip + 1 < count else 0
            slot = 3 * self.triangle_count
            self.corners[slot], self.corners[slot + 1] = points[before], points[tip]
            self.corners[slot + 2] = points[after]
            self.materials[self.triangle_count] = material
            self.triangle_count += 1
            self.filling[slot], self.filling[slot + 1] = sides[before], sides[tip]
            self.filling[slot + 2] = (
                sides[after] if count == 3 else HoleSide(sides[after].vertex, NONE, NONE)
            )
            sides[before] = HoleSide(sides[before].vertex, NEW_BORDER - 1 - (slot + 2), NONE)
            count -= 1
            for index in range(tip, count):
                sides[index], points[index] = sides[index + 1], points[index + 1]
        return True

    def best_ear(self, points, count):
        """Short and level diagonals are best. Return NONE if there is no ear."""
        costs = cython.declare(cython.double[MAX_RIM])
        a, b = points[count - 1], points[0]
        for index in range(count):
            c = points[index + 1 if index + 1 < count else 0]
            cost = dot_xz(a, c, c) + self.level_weight * (c.y - a.y) * (c.y - a.y)
            costs[index] = cost if cross_xz(a, b, c) > 0 else INFINITY
            a, b = b, c
        while True:
            tip, least = NONE, INFINITY
            for index in range(count):
                tip, least = index if costs[index] < least else tip, min(least, costs[index])
            if tip == NONE or is_empty_ear(points, count, tip):
                return tip
            costs[tip] = INFINITY

    def triangle_under(self, point, height):
        """Return the new triangle that is nearest to holding a point, and set its height there."""
        best, most = 0, -INFINITY
        for triangle in range(self.triangle_count):
            a, b = self.corners[3 * triangle], self.corners[3 * triangle + 1]
            c = self.corners[3 * triangle + 2]
            inside = min(cross_xz(b, c, point), cross_xz(c, a, point), cross_xz(a, b, point))
            best, most = triangle if inside > most else best, max(most, inside)
            if inside >= 0:
                break
        a, b, c = self.corners[3 * best], self.corners[3 * best + 1], self.corners[3 * best + 2]
        at_a, at_b = max(cross_xz(b, c, point), 0.0), max(cross_xz(c, a, point), 0.0)
        at_c = max(cross_xz(a, b, point), 0.0)
        height[0] = (at_a * a.y + at_b * b.y + at_c * c.y) / (at_a + at_b + at_c)
        return best

    def deepest_crossing(self):
        """Return how far apart in height the old and new triangles are, where edges cross."""
        deepest = 0.0
        is_ring: cython.bint = not self.is_open and not self.second_part
        for triangle in range(self.triangle_count - is_ring):  # A ring's last adds no edge.
            a, b = self.corners[3 * triangle + 2], self.corners[3 * triangle]
            at_center = cross_xz(a, b, self.center)
            for spoke in range(self.spoke_count + self.is_open):
                end = self.mesh.vertices[self.rim[spoke]].at
                at_end, at_a, at_b = (
                    cross_xz(a, b, end),
                    cross_xz(self.center, end, a),
                    cross_xz(self.center, end, b),
                )
                if max(at_center * at_end, at_a * at_b) < 0:
                    old = self.center.y + (end.y - self.center.y) * at_center / (at_center - at_end)
                    deepest = max(deepest, fabs(a.y + (b.y - a.y) * at_a / (at_a - at_b) - old))
        return deepest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_empty_ear(points: cython.pointer[Point], count: cython.int, tip: cython.int) -> cython.bint:
    other = tip + 1 if tip + 1 < count else 0
    a, b, c = points[(tip if tip else count) - 1], points[tip], points[other]
    for _ in range(count - 3):
        other = other + 1 if other + 1 < count else 0
        point = points[other]
        if min(cross_xz(a, b, point), cross_xz(b, c, point), cross_xz(c, a, point)) >= 0:
            return False
    return True
