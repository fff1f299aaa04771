"""Stage 7: space the candidates for cover evenly along the walls of a sector's mesh.

A long wall has its own, centred on it, so that a crate has one behind each face. Short walls, as
round a pillar, are strung into runs first. No ray is cast here: a query decides what is hidden.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Point, lerp
from cython.cimports.zeronav_async._navmesh.bake.cover_candidates import CoverCandidate, WallCorner
from cython.cimports.zeronav_async._navmesh.mesh import NONE, WALL, PolyMesh, end_of, start_of

SHORT = cython.declare(cython.double, 0.75)  # A wall is short under so many spacings.


@cython.final
@cython.cclass
class CoverSampler(PhasedKernel):
    def __init__(self, mesh: PolyMesh, spacing: cython.double):
        self.mesh, self.spacing = mesh, spacing

    def candidates(self):
        """Return an `(N, 2, 3)` array of positions, and directions away from the wall."""
        candidates = np.empty((self.placed.size(), 2, 3))
        slots: cython.double[:, :, ::1] = candidates
        if not self.placed.empty():
            size = self.placed.size() * cython.sizeof(CoverCandidate)
            memcpy(cython.address(slots[0, 0, 0]), self.placed.data(), size)
        return candidates

    def begin_phase(self):
        if self.phase == 0:
            refill(self.corners, self.mesh.vertices.size(), WallCorner(NONE, False))
            return self.mesh.edges.size()
        return cython.cast(cython.Py_ssize_t, self.corners.size()) if self.phase <= 2 else -1

    def visit(self, index):
        self.run.clear()
        if self.phase > 0:
            # Runs with a beginning go first. What is left after them is rings.
            if self.phase == 2 or not self.corners[index].is_arrived_at:
                self.gather_run(index)
        elif self.mesh.edges[index].twin == WALL:
            edge = self.mesh.edges[index]
            if self.length_of(index) < SHORT * self.spacing:
                self.corners[edge.origin].leaving = index
                self.corners[self.mesh.edges[edge.next].origin].is_arrived_at = True
            else:
                self.run.push_back(index)
        return 1 + self.place_along_run()

    def length_of(self, edge):
        return distance_xz(start_of(self.mesh, edge), end_of(self.mesh, edge))

    def gather_run(self, vertex):
        while self.corners[vertex].leaving != NONE:
            edge = self.corners[vertex].leaving
            self.run.push_back(edge)
            self.corners[vertex].leaving = NONE
            vertex = self.mesh.edges[self.mesh.edges[edge].next].origin
        return 0

    def place_along_run(self):
        total = 0.0
        for edge in self.run:
            total += self.length_of(edge)
        count = cython.cast(cython.int, total / self.spacing + 0.5)
        done, passed = 0, 0.0
        for edge in self.run:
            length = self.length_of(edge)
            while done < count and (done + 0.5) * total / count < passed + length:
                self.place(edge, ((done + 0.5) * total / count - passed) / length)
                done += 1
            passed += length
        return 2 * self.run.size() + 3 * count

    def place(self, edge, t):
        a, b, length = start_of(self.mesh, edge), end_of(self.mesh, edge), self.length_of(edge)
        face = cython.address(self.mesh.faces[self.mesh.edges[edge].face])
        x, z = (a.z - b.z) / length, (b.x - a.x) / length
        away = Point(x, x * face.slope_x + z * face.slope_z, z)
        self.placed.push_back(CoverCandidate(lerp(a, b, t), away))
        return 0
