"""The triangles round one vertex, and others that could take their place without it."""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.flat import ahead, turn
from cython.cimports.zeronav_async._navmesh.bake.hole import (
    MAX_RIM,
    MAX_SPOKES,
    NEW_BORDER,
    Side,
    corner_of,
)
from cython.cimports.zeronav_async._navmesh.mesh import NONE, Mesh, start_of


@cython.final
@cython.cclass
class Hole:
    """X and Z are whole or half cells, so every test of which side a point lies on is exact."""

    def __init__(self, mesh: Mesh, cell_size: cython.double):
        self.mesh = mesh
        self.level_weight = 4 / (cell_size * cell_size)

    def open_round(self, edge):
        """Take the vertex that `edge` leaves. Returns False if it must stay."""
        edges = self.mesh.edges.data()
        self.center = start_of(self.mesh, edge)
        first = edge
        for _ in range(MAX_SPOKES):
            if edges[first].twin < 0:
                break
            first = edges[edges[first].twin].next
            if first == edge:
                break
        self.spoke_count = 0
        edge = first
        while self.spoke_count < MAX_SPOKES:
            self.spokes[self.spoke_count] = edge
            self.spoke_count += 1
            edge = edges[edges[edges[edge].next].next].twin
            if edge < 0 or edge == first:
                self.is_open = edge < 0
                # Where a wall meets a seam, or two seams meet, the vertex is a fixed point.
                return (not self.is_open or edge == edges[first].twin) and self.find_parts()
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
        self.rim[count] = edges[edges[edges[breaks[count - 1]].next].next].origin
        return True

    def is_flat(self):
        vertices = self.mesh.vertices.data()
        a, b, c = self.center, vertices[self.rim[0]].at, vertices[self.rim[1]].at
        for spoke in range(2, self.spoke_count + 1):
            point = vertices[self.rim[spoke]].at
            plane = turn(b, c, point) * a.y + turn(c, a, point) * b.y + turn(a, b, point) * c.y
            if fabs(plane - turn(a, b, c) * point.y) > 1e-3 * turn(a, b, c):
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
        sides = cython.declare(Side[MAX_RIM])
        count = stop - first
        for index in range(count):
            outer = edges[self.spokes[first + index]].next
            sides[index] = Side(self.rim[first + index], edges[outer].twin, hidden[outer])
        material = self.mesh.faces[edges[self.spokes[first]].face].material
        if not self.is_open and not self.second_part:
            return self.clip_ears(sides, count, material)
        if count == 1:  # The triangle just goes, and its far edge becomes the border.
            beyond = sides[0].twin
            return beyond >= 0 and self.mesh.faces[edges[beyond].face].material == material
        a, b = vertices[self.rim[first]].at, vertices[self.rim[stop]].at
        if turn(self.center, a, b) > 0:
            for index in range(1, count):
                if turn(a, b, vertices[sides[index].vertex].at) >= 0:
                    return False  # The new border would cut it off.
        sides[count] = Side(self.rim[stop], NEW_BORDER, NONE)
        return self.clip_ears(sides, count + 1, material)

    def clip_ears(self, sides, count, material):
        while count >= 3:
            tip, least = NONE, INFINITY
            for index in range(count):
                cost = self.ear_cost(sides, count, index, least)
                if cost < least:
                    tip, least = index, cost
            if tip == NONE:
                return False
            before, after = (tip + count - 1) % count, (tip + 1) % count
            slot = 3 * self.triangle_count
            self.materials[self.triangle_count] = material
            self.triangle_count += 1
            self.filling[slot], self.filling[slot + 1] = sides[before], sides[tip]
            self.filling[slot + 2] = (
                sides[after] if count == 3 else Side(sides[after].vertex, NONE, NONE)
            )
            sides[before] = Side(sides[before].vertex, NEW_BORDER - 1 - (slot + 2), NONE)
            count -= 1
            for index in range(tip, count):
                sides[index] = sides[index + 1]
        return True

    def ear_cost(self, sides, count, tip, to_beat):
        """Short and level diagonals are best. Infinite if this is no ear, or not the best."""
        vertices = self.mesh.vertices.data()
        before, after = tip - 1 if tip else count - 1, tip + 1 if tip + 1 < count else 0
        a, b, c = (
            vertices[sides[before].vertex].at,
            vertices[sides[tip].vertex].at,
            vertices[sides[after].vertex].at,
        )
        cost = ahead(a, c, c) + self.level_weight * (c.y - a.y) * (c.y - a.y)
        if cost >= to_beat or turn(a, b, c) <= 0:
            return INFINITY
        for index in range(count):
            point = vertices[sides[index].vertex].at
            is_corner: cython.bint = index in (before, tip, after)
            if (
                not is_corner
                and turn(a, b, point) >= 0
                and turn(b, c, point) >= 0
                and turn(c, a, point) >= 0
            ):
                return INFINITY
        return cost

    def triangle_under(self, point, height):
        """The new triangle that holds a point, or comes nearest to, and its height there."""
        best, most = NONE, -INFINITY
        for triangle in range(self.triangle_count):
            a, b = corner_of(self, 3 * triangle), corner_of(self, 3 * triangle + 1)
            c = corner_of(self, 3 * triangle + 2)
            at_a, at_b, at_c = turn(b, c, point), turn(c, a, point), turn(a, b, point)
            inside = min(at_a, at_b, at_c)
            if inside > most:
                best, most = triangle, inside
                at_a, at_b, at_c = max(at_a, 0), max(at_b, 0), max(at_c, 0)
                height[0] = (at_a * a.y + at_b * b.y + at_c * c.y) / (at_a + at_b + at_c)
                if inside >= 0:
                    break
        return best

    def deepest_crossing(self):
        """How far apart in height the old and new triangles are, where their edges cross."""
        deepest = 0.0
        for triangle in range(self.triangle_count):
            a, b = corner_of(self, 3 * triangle + 2), corner_of(self, 3 * triangle)
            at_center = turn(a, b, self.center)
            for spoke in range(self.spoke_count + self.is_open):
                end = self.mesh.vertices[self.rim[spoke]].at
                at_end, at_a, at_b = (
                    turn(a, b, end),
                    turn(self.center, end, a),
                    turn(self.center, end, b),
                )
                if at_center * at_end < 0 and at_a * at_b < 0:
                    old = self.center.y + (end.y - self.center.y) * at_center / (at_center - at_end)
                    deepest = max(deepest, fabs(a.y + (b.y - a.y) * at_a / (at_a - at_b) - old))
        return deepest
