"""Stage 6: merge triangles into convex polygons, by removing the diagonals that are not needed.

The method is Hertel and Mehlhorn's ("Fast Triangulation of Simple Polygons", 1983). As in Recast,
a heap offers the longest edges first. An edge goes only if its two faces have one material, and
would together be convex and within `flatness` metres of a plane.
"""

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks
from cython.cimports.zeronav_async._geometry.heap import HeapEntry, heap_pop, heap_push, priority_of
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._geometry.vectors import cross, dot, subtract
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    PolyMesh,
    edge_before,
    end_of,
    start_of,
)


@cython.final
@cython.cclass
class PolygonMerger(PhasedKernel):
    def __init__(self, mesh: PolyMesh, flatness: cython.double):
        self.mesh, self.flatness = mesh, flatness

    def __dealloc__(self):
        drop_blocks(self.heap, self.heap.size())

    def begin_phase(self):
        if self.phase == 0:
            return self.mesh.faces.size()
        return cython.cast(cython.Py_ssize_t, self.heap_size) if self.phase == 1 else -1

    def visit(self, index):
        if self.phase == 0:
            return 1 if self.mesh.faces[index].edge == NONE else self.queue_edges(index)
        edge: cython.int = heap_pop(self.heap, cython.address(self.heap_size)).key
        twin = self.mesh.edges[edge].twin
        if self.stays_convex(edge) and self.stays_convex(twin) and self.is_flat_without(edge):
            self.dissolve(edge)
        return 20

    def queue_edges(self, face):
        edges = self.mesh.edges.data()
        for edge in range(3 * face, 3 * face + 3):
            twin = edges[edge].twin
            if (
                twin > edge
                and self.mesh.faces[edges[twin].face].material == self.mesh.faces[face].material
            ):
                length = distance_xz(start_of(self.mesh, edge), end_of(self.mesh, edge))
                heap_push(
                    self.heap,
                    cython.address(self.heap_size),
                    HeapEntry(priority_of(1 / length, 0), edge, 0),
                )
        return 15

    def stays_convex(self, edge):
        """Check the corner at the vertex that the edge leaves."""
        before, corner = (
            start_of(self.mesh, edge_before(self.mesh, edge)),
            start_of(self.mesh, edge),
        )
        after = end_of(self.mesh, self.mesh.edges[self.mesh.edges[edge].twin].next)
        bend = cross_xz(before, corner, after)
        return bend > 0 or (bend == 0 and dot_xz(corner, before, after) < 0)

    def is_flat_without(self, edge):
        """Check that the corners of its two faces lie near the plane that they would be given."""
        edges, base = self.mesh.edges.data(), start_of(self.mesh, edge)
        self.corners.clear()
        for side in range(2):
            first = edges[edge].twin if side else edge
            other = edges[first].next
            while other != first:
                self.corners.push_back(subtract(start_of(self.mesh, other), base))
                other = edges[other].next
        normal, total, a = Point(0, 0, 0), Point(0, 0, 0), self.corners.back()
        for b in self.corners:
            part = cross(a, b)
            normal = Point(normal.x + part.x, normal.y + part.y, normal.z + part.z)
            total, a = Point(total.x + b.x, total.y + b.y, total.z + b.z), b
        middle = dot(normal, total) / self.corners.size()
        for b in self.corners:
            if fabs(dot(normal, b) - middle) > self.flatness * fabs(normal.y):
                return False
        return True

    def dissolve(self, edge):
        """The edge's own face takes in the one beyond it."""
        edges = self.mesh.edges.data()
        twin, face = edges[edge].twin, edges[edge].face
        self.mesh.faces[edges[twin].face].edge = NONE
        self.mesh.faces[face].edge = edges[edge].next
        edges[edge_before(self.mesh, edge)].next = other = edges[twin].next
        while edges[other].next != twin:
            edges[other].face = face
            other = edges[other].next
        edges[other].face, edges[other].next = face, edges[edge].next
        return 0
