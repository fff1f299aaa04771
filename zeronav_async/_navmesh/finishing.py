"""Makes a rough mesh ready for searching.

It packs the faces that are left into a new mesh, fits their planes, and lists the portals on each
side of the sector. It then sums the angles round each vertex to decide its `BendRule`: on even
ground a shortest path turns only at a reflex corner of a wall. Where this sector alone cannot
tell, the rule leaves the vertex to the search, so no turning point is lost.
"""

import cython
from cython.cimports.libc.math import M_PI, atan2
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point, merged
from cython.cimports.zeronav_async._navmesh.finishing import (
    COPYING_FACES,
    DECIDING_BENDS,
    JOINING_EDGES,
)
from cython.cimports.zeronav_async._navmesh.mesh import (
    ANY_DIRECTION,
    IF_UNEVEN,
    MAYBE,
    NEVER,
    NONE,
    ROUND_WALL,
    SEAM,
    WALL,
    PolyMesh,
    Portal,
    Vertex,
    along_side,
    end_of,
    next_round,
)

MOST_RESERVED = cython.declare(cython.size_t, 512)


@cython.final
@cython.cclass
class MeshFinisher(PhasedKernel):
    def __init__(self, rough: PolyMesh, scale: cython.double):
        """X and Z are multiplied by `scale`."""
        self.rough, self.scale, self.mesh = rough, scale, PolyMesh()

    def begin_phase(self):
        if self.phase == COPYING_FACES:
            refill(self.new_vertices, self.rough.vertices.size(), NONE)
            refill(self.new_edges, self.rough.edges.size(), NONE)
            self.mesh.zone_lists.assign(self.rough.zone_lists.begin(), self.rough.zone_lists.end())
            # Most of a large rough mesh may be gone, but a small one is spared growing.
            self.mesh.vertices.reserve(min(self.rough.vertices.size(), MOST_RESERVED))
            self.mesh.edges.reserve(min(self.rough.edges.size(), MOST_RESERVED))
            self.mesh.faces.reserve(min(self.rough.faces.size(), MOST_RESERVED))
            return self.rough.faces.size()
        if self.phase == JOINING_EDGES:
            self.mesh.vertices.shrink_to_fit()
            self.mesh.edges.shrink_to_fit()
            self.mesh.faces.shrink_to_fit()
            refill(self.angles, self.mesh.vertices.size(), 0)
            return self.mesh.edges.size()
        if self.phase == DECIDING_BENDS:
            return self.mesh.vertices.size()
        return -1

    def visit(self, index):
        if self.phase == COPYING_FACES:
            return 1 if self.rough.faces[index].edge == NONE else 5 * self.copy_face(index)
        return self.join_edge(index) if self.phase == JOINING_EDGES else self.decide_bend(index)

    def copy_face(self, face):
        old = cython.address(self.rough.faces[face])
        first_new: cython.int = self.mesh.edges.size()
        self.corners.clear()
        edge = old.edge
        while edge != NONE:
            vertex = self.rough.edges[edge].origin
            if self.new_vertices[vertex] == NONE:
                at = self.rough.vertices[vertex].at
                self.new_vertices[vertex] = self.mesh.add_vertex(
                    Point(at.x * self.scale, at.y, at.z * self.scale)
                )
            self.new_edges[edge] = first_new + self.corners.size()
            self.corners.push_back(self.new_vertices[vertex])
            edge = next_round(self.rough.edges.data(), edge, old.edge)
        index = self.mesh.add_face(self.corners.data(), self.corners.size(), old.material)
        edge = old.edge
        while edge != NONE:
            half = cython.address(self.mesh.edges[self.new_edges[edge]])
            half.twin = self.rough.edges[edge].twin
            if half.twin == WALL:
                end = self.mesh.edges[half.next].origin
                self.mesh.vertices[half.origin].wall_after = end
                self.mesh.vertices[end].wall_before = half.origin
            edge = next_round(self.rough.edges.data(), edge, old.edge)
        new = cython.address(self.mesh.faces[index])
        new.zones, new.slope_x, new.slope_z = (
            old.zones,
            old.slope_x / self.scale,
            old.slope_z / self.scale,
        )
        self.mesh.area += self.mesh.area_of(index)
        count = self.mesh.fit_plane(index)
        self.mesh.extent = merged(self.mesh.extent, new.bounds) if index else new.bounds
        return count

    def join_edge(self, edge):
        half = cython.address(self.mesh.edges[edge])
        end_index = self.mesh.edges[half.next].origin
        start, end = (
            cython.address(self.mesh.vertices[half.origin]),
            cython.address(self.mesh.vertices[end_index]),
        )
        if end.wall_before != NONE or end.wall_after != NONE:
            onward = end_of(self.mesh, half.next)
            self.angles[end_index] += atan2(
                abs(cross_xz(end.at, onward, start.at)), dot_xz(end.at, onward, start.at)
            )
        if half.twin <= SEAM:
            side: cython.int = SEAM - half.twin
            a, b = along_side(side, start.at), along_side(side, end.at)
            self.mesh.portals[side].push_back(Portal(min(a, b), max(a, b), edge))
            # At a sector's corner, other ground may lie in a sector that this one does not border.
            if start.seam != NONE and start.seam != side:
                start.bend = IF_UNEVEN
            if end.seam != NONE and end.seam != side:
                end.bend = IF_UNEVEN
            start.seam = end.seam = side
        elif half.twin != WALL:
            half.twin = self.new_edges[half.twin]
            ours = cython.address(self.mesh.faces[half.face])
            theirs = cython.address(self.mesh.faces[self.mesh.edges[half.twin].face])
            if ours.material != theirs.material or ours.zones != theirs.zones:
                start.bend = end.bend = IF_UNEVEN
        return 4

    def decide_bend(self, vertex):
        corner = cython.address(self.mesh.vertices[vertex])
        if corner.wall_before == NONE and corner.wall_after == NONE:
            return 1
        if self.angles[vertex] > 2 * M_PI - 1e-9:
            corner.bend = ANY_DIRECTION
        elif corner.wall_before == NONE or corner.wall_after == NONE or corner.seam != NONE:
            corner.bend = MAYBE
        elif self.angles[vertex] > M_PI + 1e-10 or (
            self.angles[vertex] > M_PI - 1e-6 and is_beside_a_tiny_edge(self.mesh, corner)
        ):
            corner.bend = ROUND_WALL if corner.bend == NEVER else MAYBE
        return 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_beside_a_tiny_edge(mesh: PolyMesh, corner: cython.pointer[Vertex]) -> cython.bint:
    """Rounding has turned such an edge, so a search must be free to bend at its ends."""
    before, after = mesh.vertices[corner.wall_before].at, mesh.vertices[corner.wall_after].at
    return min(dot_xz(corner.at, before, before), dot_xz(corner.at, after, after)) < 1e-6
