"""Turns sectors into one conforming mesh of triangles, whose neighbours share two corners.

The sectors are copied into one mesh, and its seams are stitched. Each face is then cut by ear
clipping (Meisters, "Polygons Have Ears", 1975). A face may have corners in a straight line, which
its neighbours need, so the ear taken is the one that leaves both itself and the rest thickest.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.planar import cross_xz, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    NONE,
    SEAM,
    HalfEdge,
    PolyMesh,
    end_of,
    next_round,
    start_of,
)

from .stitching import Stitcher


def conforming_triangles(meshes: list, seam_tolerance: cython.double):
    """Return an `(N, 3, 3)` array of corners, anticlockwise from above."""
    whole: PolyMesh = PolyMesh()
    for mesh in meshes:
        append(whole, mesh)
    Stitcher(whole, 2 * EPSILON, seam_tolerance).stitch()
    ring, corners = cython.declare(vector[Point]), cython.declare(vector[Point])
    for face in range(whole.faces.size()):
        ring.clear()
        first = edge = whole.faces[face].edge
        while edge != NONE:
            if dot_xz(start_of(whole, edge), end_of(whole, edge), end_of(whole, edge)) > 0:
                ring.push_back(start_of(whole, edge))
            edge = next_round(whole.edges.data(), edge, first)
        while ring.size() >= 3:
            count: cython.int = ring.size()
            tip = best_ear(ring.data(), count)
            for step in range(3):
                corners.push_back(ring[(tip + count + 1 - step) % count])
            ring.erase(ring.begin() + tip)
    triangles = np.empty((corners.size() // 3, 3, 3))
    if not corners.empty():
        slots: cython.double[:, :, ::1] = triangles
        memcpy(cython.address(slots[0, 0, 0]), corners.data(), triangles.nbytes)
    return triangles


@cython.cfunc
def append(whole: PolyMesh, mesh: PolyMesh) -> cython.int:
    """Only seams are left open, since a wall must stay one however thin it is."""
    vertices: cython.int = whole.vertices.size()
    edges: cython.int = whole.edges.size()
    faces: cython.int = whole.faces.size()
    for index in range(mesh.vertices.size()):
        whole.vertices.push_back(mesh.vertices[index])
    for index in range(mesh.edges.size()):
        old = mesh.edges[index]
        twin: cython.int = old.twin if old.twin <= SEAM else 0
        whole.edges.push_back(
            HalfEdge(old.origin + vertices, old.next + edges, twin, old.face + faces)
        )
    for index in range(mesh.faces.size()):
        whole.faces.push_back(mesh.faces[index])
        whole.faces[whole.faces.size() - 1].edge += edges
    return 0


@cython.cfunc
def best_ear(ring: cython.pointer[Point], count: cython.int) -> cython.int:
    best: cython.int = 0
    most = -INFINITY
    tip: cython.int
    for tip in range(count if count > 3 else 0):
        a, c = ring[(tip + count - 1) % count], ring[(tip + 1) % count]
        before, after = ring[(tip + count - 2) % count], ring[(tip + 2) % count]
        area = min(cross_xz(a, ring[tip], c), cross_xz(a, c, before), cross_xz(a, c, after))
        if area > most * dot_xz(a, c, c):
            best, most = tip, area / dot_xz(a, c, c)
    return best
