"""Turns a sector's polygons into three tables of plain numbers, and such tables back.

A file keeps only what cannot be worked out: vertices, each face's corners and material, and the
twins. Tables may come from anywhere, so before a kernel sees them they are checked for all that
kernels rely on. Indices are in range, twins are mutual and run between the same two vertices,
seams lie on their sides, and faces are convex and inside their sector.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    bounds_of,
    grown,
    including,
    overlaps,
)
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    SEAM,
    WALL,
    PolyMesh,
    end_of,
    next_round,
    start_of,
)


def tables_of(mesh: PolyMesh) -> tuple:
    """Rows are `x, y, z`, `corners, material` and `vertex, twin`. The mesh must be finished."""
    tables = (
        np.empty((mesh.vertices.size(), 3)),
        np.zeros((mesh.faces.size(), 2), np.intc),
        np.empty((mesh.edges.size(), 2), np.intc),
    )
    vertices: cython.double[:, ::1] = tables[0]
    faces: cython.int[:, ::1] = tables[1]
    corners: cython.int[:, ::1] = tables[2]
    for vertex in range(mesh.vertices.size()):
        at = mesh.vertices[vertex].at
        vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2] = at.x, at.y, at.z
    for edge in range(mesh.edges.size()):
        half = mesh.edges[edge]
        corners[edge, 0], corners[edge, 1] = half.origin, half.twin
        faces[half.face, 0] += 1
        faces[half.face, 1] = mesh.faces[half.face].material
    return tables


def checked_mesh(
    vertices: cython.const[cython.double][:, ::1],
    faces: cython.const[cython.int][:, ::1],
    corners: cython.const[cython.int][:, ::1],
    materials: cython.int,
    bounds: tuple,
    slack: cython.double,
) -> PolyMesh:
    """Return a rough mesh, or raise `ValueError`. Points may be out of place by `slack`."""
    mesh: PolyMesh = PolyMesh()
    mesh.vertices.reserve(vertices.shape[0])
    mesh.faces.reserve(faces.shape[0])
    mesh.edges.reserve(corners.shape[0])
    sector = bounds_of(bounds)
    room = grown(sector, slack)
    for row in range(vertices.shape[0]):
        at = Point(vertices[row, 0], vertices[row, 1], vertices[row, 2])
        dot = Bounds(at, at)
        if not overlaps(cython.address(room), cython.address(dot)):  # Nor does NaN.
            raise ValueError("a vertex lies outside it")
        mesh.add_vertex(at)
    add_faces(mesh, faces, corners, materials)
    for edge in range(corners.shape[0]):
        check_twin(mesh, edge, sector, slack)
    for row in range(faces.shape[0]):
        if not is_convex(mesh, row, slack):
            raise ValueError("a polygon is not convex")
    check_fans(mesh)
    return mesh


@cython.cfunc
def add_faces(
    mesh: PolyMesh,
    faces: cython.const[cython.int][:, ::1],
    corners: cython.const[cython.int][:, ::1],
    materials: cython.int,
) -> cython.int:
    ring = cython.declare(vector[cython.int])
    first: cython.Py_ssize_t = 0
    for row in range(faces.shape[0]):
        count: cython.int = faces[row, 0]
        if not 3 <= count <= corners.shape[0] - first:
            raise ValueError("a polygon has a wrong number of corners")
        if not 0 <= faces[row, 1] < materials:
            raise ValueError("a polygon has a material that is not listed")
        ring.resize(count)
        for corner in range(count):
            ring[corner] = corners[first + corner, 0]
            if not 0 <= ring[corner] < cython.cast(cython.int, mesh.vertices.size()):
                raise ValueError("a corner names no vertex")
        mesh.add_face(ring.data(), count, faces[row, 1])
        first += count
    if first != corners.shape[0]:
        raise ValueError("a corner belongs to no polygon")
    for row in range(first):
        if not SEAM - 3 <= corners[row, 1] < first:
            raise ValueError("an edge has a twin that does not exist")
        mesh.edges[row].twin = corners[row, 1]
    return 0


@cython.cfunc
def check_twin(
    mesh: PolyMesh, edge: cython.int, sector: Bounds, slack: cython.double
) -> cython.int:
    ours = mesh.edges[edge]
    if ours.twin >= 0:
        theirs = mesh.edges[ours.twin]
        is_mutual: cython.bint = theirs.twin == edge and theirs.face != ours.face
        if not is_mutual or theirs.origin != mesh.edges[ours.next].origin:
            raise ValueError("an edge and its twin do not match")
    elif ours.twin != WALL:
        side: cython.int = SEAM - ours.twin
        a, b = start_of(mesh, edge), end_of(mesh, edge)
        border = sector.high if side & 1 else sector.low
        along_x = max(fabs(a.x - border.x), fabs(b.x - border.x))
        if (along_x if side < 2 else max(fabs(a.z - border.z), fabs(b.z - border.z))) > slack:
            raise ValueError("a seam does not lie on its side")
    return 0


@cython.cfunc
def is_convex(mesh: PolyMesh, face: cython.int, slack: cython.double) -> cython.bint:
    first = edge = mesh.faces[face].edge
    base = start_of(mesh, first)
    bounds, travel = Bounds(base, base), 0.0
    while edge != NONE:
        a, b, c = start_of(mesh, edge), end_of(mesh, edge), end_of(mesh, mesh.edges[edge].next)
        if distance_xz(a, b) == 0 or is_reflex(a, b, c, slack) or is_reflex(base, a, b, slack):
            return False
        bounds, travel = including(bounds, b), travel + fabs(b.x - a.x) + fabs(b.z - a.z)
        edge = next_round(mesh.edges.data(), edge, first)
    # An outline that goes round once crosses its bounds just twice along each axis.
    return travel <= 2 * (bounds.high.x - bounds.low.x + bounds.high.z - bounds.low.z) + 16 * slack


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_reflex(a: Point, b: Point, c: Point, slack: cython.double) -> cython.bint:
    area = cross_xz(a, b, c)
    return area < 0 and area < -slack * (distance_xz(a, b) + distance_xz(b, c))


@cython.cfunc
def check_fans(mesh: PolyMesh) -> cython.int:
    """A search turns round a wall's corner until it meets the wall, so no ring may share one."""
    degrees, is_seen = cython.declare(vector[cython.int]), cython.declare(vector[cython.char])
    refill(degrees, mesh.vertices.size(), 0)
    refill(is_seen, mesh.edges.size(), False)
    for index in range(mesh.edges.size()):
        degrees[mesh.edges[index].origin] += 1
    first: cython.int
    for first in range(cython.cast(cython.int, mesh.edges.size())):
        edge: cython.int = first
        count: cython.int = 0
        while edge != NONE and not is_seen[edge]:
            is_seen[edge], count = True, count + 1
            twin = mesh.edges[edge].twin
            edge = NONE if twin < 0 else mesh.edges[twin].next
        if edge == first and 0 < count < degrees[mesh.edges[first].origin]:
            raise ValueError("a vertex is both amid polygons and elsewhere")
    return 0
