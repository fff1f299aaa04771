"""Turns polygons that were made elsewhere into sectors.

Half-edges are paired by their two vertices. Those left over are stitched to any that lie against
them, and all are paired again. Faces are then split along the sectors' borders, and each sector's
faces are copied out. Both sides of a seam come from one split, so they meet exactly.
"""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.algorithm import reverse, sort
from cython.cimports.libcpp.unordered_map import unordered_map
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.containers import add_key, refill
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    NONE,
    SEAM,
    PolyMesh,
    end_of,
    height_on,
    next_round,
    start_of,
)
from cython.cimports.zeronav_async._navmesh.splitting import HalfPlane, split_face

from .._errors import ArgumentError
from .stitching import Stitcher

FLATNESS = cython.declare(cython.double, 0.01)  # A corner may be so many metres off its plane.
NEAR = cython.declare(cython.double, 2e-4)  # Edges are joined within this share of the median one.
NEAR_IN_HEIGHT = cython.declare(cython.double, 10)  # They may differ so many times more in height.


def joined(points: cython.const[cython.double][:, ::1], polygons: list, most: cython.double):
    """Return the polygons as one rough mesh. No gap is closed that is wider than `most`."""
    given: PolyMesh = PolyMesh()
    for row in range(points.shape[0]):
        given.add_vertex(Point(points[row, 0], points[row, 1], points[row, 2]))
    near = min(NEAR * median_edge(given, polygons), most)
    add_polygons(given, polygons, near)
    Stitcher(given, near, NEAR_IN_HEIGHT * near).stitch()
    return rejoined(given)


def split_at_borders(mesh: PolyMesh, size: cython.double):
    face: cython.int = 0
    while face < cython.cast(cython.int, mesh.faces.size()):
        for axis in range(2):
            mesh.fit_plane(face)
            low = mesh.faces[face].bounds.low
            border = (floor(((low.z if axis else low.x) + EPSILON) / size) + 1) * size
            split_face(mesh, face, HalfPlane(1 - axis, axis, border))
        mesh.fit_plane(face)
        face += 1


def rough_sectors(mesh: PolyMesh, size: cython.double) -> dict:
    split_at_borders(mesh, size)
    members = {}
    face: cython.int
    for face in range(cython.cast(cython.int, mesh.faces.size())):
        members.setdefault(
            (sector_along(mesh, face, 0, size), sector_along(mesh, face, 1, size)), []
        ).append(face)
    new_edges = cython.declare(vector[cython.int])
    refill(new_edges, mesh.edges.size(), NONE)
    return {key: extracted(mesh, faces, size, new_edges.data()) for key, faces in members.items()}


@cython.cfunc
def median_edge(mesh: PolyMesh, polygons: list) -> cython.double:
    lengths = cython.declare(vector[cython.double])
    polygon: list
    for polygon in polygons:
        for corner in range(len(polygon)):
            a, b = (
                mesh.vertices.at(polygon[corner]),
                mesh.vertices.at(polygon[(corner + 1) % len(polygon)]),
            )
            lengths.push_back(distance_xz(a.at, b.at))
    sort(lengths.begin(), lengths.end())
    return 0 if lengths.empty() else lengths[lengths.size() // 2]


@cython.cfunc
def add_polygons(mesh: PolyMesh, polygons: list, near: cython.double) -> cython.int:
    """Slivers come last. Rounding may have turned one over, and stitching fills in for those."""
    edges, corners = (
        cython.declare(unordered_map[uint64_t, cython.int]),
        cython.declare(vector[cython.int]),
    )
    for slivers in range(2):
        for index, polygon in enumerate(polygons):
            corners.clear()
            for vertex in polygon:
                corners.push_back(vertex)
            width = wind_rightwards(mesh, corners.data(), corners.size())
            if width == 0 or (width <= near) != slivers:
                continue
            face = mesh.add_face(corners.data(), corners.size(), 0)
            if not is_convex(mesh, face, 1e-4):
                cause = "is not convex as seen from above; divide it into triangles"
            elif repeats_an_edge(mesh, face, cython.address(edges)):
                cause = "overlaps another along an edge"
            else:
                pair_edges(mesh, mesh.faces[face].edge, cython.address(edges))
                continue
            if not slivers:
                raise ArgumentError(f"polygons[{index}] {cause}")
            drop_last_face(mesh)
    return 0


@cython.cfunc
def rejoined(given: PolyMesh) -> PolyMesh:
    """Pair the edges of stitched faces. One that is not flat, or now has a dent, becomes a fan."""
    mesh: PolyMesh = PolyMesh()
    mesh.vertices.assign(given.vertices.begin(), given.vertices.end())
    edges, corners = (
        cython.declare(unordered_map[uint64_t, cython.int]),
        cython.declare(vector[cython.int]),
    )
    for old in range(given.faces.size()):
        corners.clear()
        first = edge = given.faces[old].edge
        while edge != NONE:
            if distance_xz(start_of(given, edge), end_of(given, edge)) > 0:
                corners.push_back(given.edges[edge].origin)
            edge = next_round(given.edges.data(), edge, first)
        if corners.size() < 3:
            continue
        first = mesh.edges.size()
        face = mesh.add_face(corners.data(), corners.size(), 0)
        mesh.fit_plane(face)
        if mesh.area_of(face) <= 0:
            drop_last_face(mesh)
        elif not (is_flat(mesh, face) and is_convex(mesh, face, 1e-8)) and is_a_star(mesh, face):
            replace_with_fan(mesh, face, corners.data(), corners.size())
        pair_edges(mesh, first, cython.address(edges))
    return mesh


@cython.cfunc
def wind_rightwards(mesh: PolyMesh, corners: cython.p_int, count: cython.int) -> cython.double:
    """Return about how wide the polygon is, or 0 if it has no area."""
    area = spread = perimeter = 0.0
    for corner in range(count):
        a, b = mesh.vertices[corners[corner]].at, mesh.vertices[corners[(corner + 1) % count]].at
        part = cross_xz(mesh.vertices[corners[0]].at, a, b)
        area, spread, perimeter = area + part, spread + abs(part), perimeter + distance_xz(a, b)
    if area < 0:
        reverse(corners, corners + count)
    return 0 if spread < 1e-12 else spread / perimeter


@cython.cfunc
def key_of(mesh: PolyMesh, edge: cython.int) -> uint64_t:
    start: uint64_t = mesh.edges[edge].origin
    return start << 32 | cython.cast(uint64_t, mesh.edges[mesh.edges[edge].next].origin)


@cython.cfunc
def repeats_an_edge(
    mesh: PolyMesh, face: cython.int, edges: cython.pointer[unordered_map[uint64_t, cython.int]]
) -> cython.bint:
    """The face must be the one added last."""
    for edge in range(mesh.faces[face].edge, cython.cast(cython.int, mesh.edges.size())):
        if edges.count(key_of(mesh, edge)):
            return True
    return False


@cython.cfunc
def pair_edges(
    mesh: PolyMesh, first: cython.int, edges: cython.pointer[unordered_map[uint64_t, cython.int]]
) -> cython.int:
    """Give twins to the edges from `first` on. Of several that are the same, the first gets one."""
    for edge in range(first, cython.cast(cython.int, mesh.edges.size())):
        key = key_of(mesh, edge)
        if not edges.count(key):
            add_key(edges[0], key)
            edges[0][key] = edge
            twin = edges[0][key << 32 | key >> 32] if edges.count(key << 32 | key >> 32) else NONE
            if twin != NONE and mesh.edges[twin].face != mesh.edges[edge].face:
                mesh.edges[edge].twin, mesh.edges[twin].twin = twin, edge
    return 0


@cython.cfunc
def is_convex(mesh: PolyMesh, face: cython.int, slack: cython.double) -> cython.bint:
    first = edge = mesh.faces[face].edge
    while edge != NONE:
        a, b, c = start_of(mesh, edge), end_of(mesh, edge), end_of(mesh, mesh.edges[edge].next)
        bend = cross_xz(a, b, c) / max(distance_xz(a, c), 1e-9)
        if distance_xz(a, b) == 0 or bend < -slack or (bend <= 0 and dot_xz(b, a, c) > 0):
            return False
        if cross_xz(start_of(mesh, first), a, b) < -1e-4 * distance_xz(a, b):
            return False  # It winds round more than once.
        edge = next_round(mesh.edges.data(), edge, first)
    return True


@cython.cfunc
def is_flat(mesh: PolyMesh, face: cython.int) -> cython.bint:
    first = edge = mesh.faces[face].edge
    while edge != NONE:
        at = start_of(mesh, edge)
        if abs(height_on(cython.address(mesh.faces[face]), at) - at.y) > FLATNESS:
            return False
        edge = next_round(mesh.edges.data(), edge, first)
    return True


@cython.cfunc
def is_a_star(mesh: PolyMesh, face: cython.int) -> cython.bint:
    """Check that its middle sees every edge."""
    first = edge = mesh.faces[face].edge
    while edge != NONE:
        if cross_xz(start_of(mesh, edge), end_of(mesh, edge), mesh.faces[face].pivot) <= 0:
            return False
        edge = next_round(mesh.edges.data(), edge, first)
    return True


@cython.cfunc
def drop_last_face(mesh: PolyMesh) -> cython.int:
    mesh.edges.resize(mesh.faces.back().edge)
    mesh.faces.pop_back()
    return 0


@cython.cfunc
def replace_with_fan(
    mesh: PolyMesh, face: cython.int, corners: cython.p_int, count: cython.int
) -> cython.int:
    """The face must be the one added last."""
    middle = mesh.add_vertex(mesh.faces[face].pivot)
    drop_last_face(mesh)
    triangle = cython.declare(cython.int[3])
    triangle[0] = middle
    for corner in range(count):
        triangle[1], triangle[2] = corners[corner], corners[(corner + 1) % count]
        mesh.add_face(triangle, 3, 0)
    return 0


@cython.cfunc
def sector_along(
    mesh: PolyMesh, face: cython.int, axis: cython.int, size: cython.double
) -> int64_t:
    pivot = mesh.faces[face].pivot
    return cython.cast(int64_t, floor((pivot.z if axis else pivot.x) / size))


@cython.cfunc
def extracted(
    mesh: PolyMesh, faces: list, size: cython.double, new_edges: cython.p_int
) -> PolyMesh:
    """Each corner gets a vertex of its own at first, so that faces which only touch stay apart."""
    part: PolyMesh = PolyMesh()
    corners, old_edges = cython.declare(vector[cython.int]), cython.declare(vector[cython.int])
    face: cython.int
    for face in faces:
        corners.clear()
        first = edge = mesh.faces[face].edge
        while edge != NONE:
            new_edges[edge] = old_edges.size()
            old_edges.push_back(edge)
            corners.push_back(part.add_vertex(start_of(mesh, edge)))
            edge = next_round(mesh.edges.data(), edge, first)
        part.add_face(corners.data(), corners.size(), 0)
    for edge in range(cython.cast(cython.int, old_edges.size())):
        old = mesh.edges[old_edges[edge]]
        if old.twin >= 0:
            part.edges[edge].twin = new_edges[old.twin]
            for axis in range(2):
                step = sector_along(mesh, mesh.edges[old.twin].face, axis, size) - sector_along(
                    mesh, old.face, axis, size
                )
                if step:
                    part.edges[edge].twin = SEAM - (2 * axis + (step > 0))
    weld_fans(part)
    return part


@cython.cfunc
def weld_fans(mesh: PolyMesh) -> cython.int:
    is_settled = False
    while not is_settled:
        is_settled = True
        for edge in range(mesh.edges.size()):
            if mesh.edges[edge].twin >= 0:
                ours = cython.address(mesh.edges[edge].origin)
                theirs = cython.address(mesh.edges[mesh.edges[mesh.edges[edge].twin].next].origin)
                is_settled &= ours[0] == theirs[0]
                ours[0] = theirs[0] = min(ours[0], theirs[0])
    return 0
