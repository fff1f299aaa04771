"""Cuts zones into a copy of a sector's polygons, so that each face has one cost.

Every shape is first made a ring of straight sides. Growing a polygon gives its raw offset curve,
which may cross itself, and winds round just the points of the grown shape (Chen and McMains,
"Polygon Offsetting by Computing Winding Numbers", 2005). Arcs become tangents, so the ring encloses
the shape. It is clipped to the sector (Sutherland and Hodgman, "Reentrant Polygon Clipping", 1974).

Each zone is then a phase that loops over the faces. A face is split along each side that crosses
it, as in a binary space partition. The parts are convex, cover the face and hold no side, so each
is wholly inside or outside, and its middle tells which. No part gets one zone twice.
"""

import cython
from cython.cimports.libc.math import (
    INFINITY,
    M_PI,
    acos,
    atan2,
    ceil,
    cos,
    fabs,
    hypot,
    sin,
)
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.containers import add_key, refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Interval,
    Point,
    bounds_round,
    clip,
    grown,
    including,
    lerp,
    overlaps,
)
from cython.cimports.zeronav_async._geometry.solids import (
    ALIGNED_BOX,
    CIRCLE,
    POLYGON,
    Shape,
    in_own_axes,
    in_world,
    turned_back,
    winding_step,
)
from cython.cimports.zeronav_async._navmesh.cutting import Footprint, Side
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    NONE,
    PolyMesh,
    ZoneList,
    end_of,
    next_round,
    start_of,
)
from cython.cimports.zeronav_async._navmesh.splitting import HalfPlane, beyond, split_face
from cython.cimports.zeronav_async._world.zone_costs import AVOIDS, FORBIDS, Effects, ZoneCosts

# A path hugs expensive and forbidden zones. This keeps it just outside, since shapes are closed.
CLEARANCE = cython.declare(cython.double, 2e-6)
# The tangents round an arc stray from it by at most these parts of its radius.
CIRCLE_ERROR = cython.declare(cython.double, 0.005)
CORNER_ERROR = cython.declare(cython.double, 0.02)
MOST_TANGENTS = cython.declare(cython.int, 256)  # This many make a full turn.
MOST_WORK_IN_A_VISIT = cython.declare(cython.int, 2000)
NO_LINE = cython.declare(HalfPlane, HalfPlane(0, 0, 0))


def shapes_over(mesh: PolyMesh, zone_costs: ZoneCosts | None) -> bytes:
    """Return the zones that must be cut into a sector, in the form that `ZoneCutter` takes."""
    effects, sides = cython.declare(Effects), cython.declare(vector[Side])
    if zone_costs is not None and not mesh.faces.empty():
        zone_costs.gather(grown(mesh.extent, zone_costs.slack), effects)
    parts = []
    for index in range(effects.size()):
        effect = cython.address(effects[index])
        is_cheap: cython.bint = effect.kind not in (AVOIDS, FORBIDS) and effect.multiplier < 1
        margin = 0 if is_cheap else CLEARANCE
        sides.clear()
        area = grown(mesh.extent, 1)
        add_ring(cython.address(sides), effect.shape, margin - 2e-9, area, zone_costs.slack)
        bounds = Bounds(Point(INFINITY, 0, INFINITY), Point(-INFINITY, 0, -INFINITY))
        for side in range(sides.size()):
            bounds = including(bounds, sides[side].start)
        if effect.kind == FORBIDS:  # A path's heights stray a little from the mesh's.
            margin += zone_costs.slack
        bounds.low.y = effect.shape.bounds.low.y - margin
        bounds.high.y = effect.shape.bounds.high.y + margin
        zone = Footprint(bounds, sides.size())
        parts.append(bytes_at(cython.address(zone), cython.sizeof(Footprint)))
        parts.append(bytes_at(sides.data(), sides.size() * cython.sizeof(Side)))
    return b"".join(parts)


@cython.final
@cython.cclass
class ZoneCutter(PhasedKernel):
    """`mesh` is rough, and has to be finished."""

    def __init__(self, mesh: PolyMesh, shapes: bytes):
        self.mesh, self.footprints = mesh.copy(), shapes
        self.unread = shapes
        self.end = self.unread + len(shapes)

    def begin_phase(self):
        if self.unread == self.end:
            return -1
        self.zone = cython.cast(cython.pointer[Footprint], self.unread)
        self.sides = cython.cast(cython.pointer[Side], self.zone + 1)
        self.unread = cython.cast(cython.p_char, self.sides + self.zone.count)
        self.lists_with_zone.clear()
        refill(self.sides_tried, self.mesh.faces.size(), 0)
        # Sides that are far apart come first. In turn, they would cut long slivers round an arc.
        self.order.clear()
        stride: cython.int = 1
        while stride < self.zone.count:
            stride *= 2
        side: cython.int = 0
        step: cython.int = stride
        while stride:
            while side < self.zone.count:
                if self.sides[side].line.normal_x or self.sides[side].line.normal_z:
                    self.order.push_back(side)
                side += step
            side, step, stride = stride // 2, stride, stride // 2
        return self.mesh.faces.size()

    def visit(self, index):
        first = self.sides_tried[index]
        bounds = cython.address(self.mesh.faces[index].bounds)
        if first == NONE or not overlaps(bounds, cython.address(self.zone.bounds)):
            return 1
        self.work_done = 8
        for place in range(first, cython.cast(cython.int, self.order.size())):
            side, outer = self.order[place], cython.declare(cython.int, NONE)
            if self.crosses(index, side):
                outer = self.split(index, self.sides[side].line, place + 1)
            if outer not in (NONE, index) or self.work_done > MOST_WORK_IN_A_VISIT:
                self.sides_tried[index] = place + 1
                self.index -= 1
                return self.work_done
        if self.is_inside(index) and self.keep_to_heights(index):
            rest = self.mesh.faces[index].zones
            if not self.lists_with_zone.count(rest):
                add_key(self.lists_with_zone, rest)
                self.lists_with_zone[rest] = self.mesh.zone_lists.size()
                self.mesh.zone_lists.push_back(ZoneList(self.phase, rest))
            self.mesh.faces[index].zones = self.lists_with_zone[rest]
        return self.work_done + self.zone.count // 4

    def crosses(self, face, side):
        """Whether a side meets a face with more than one of its ends."""
        a, b = self.sides[side].start, self.sides[(side + 1) % self.zone.count].start
        around = bounds_round(a, b)
        self.work_done += 1
        around.low.y, around.high.y = -INFINITY, INFINITY
        if not overlaps(cython.address(around), cython.address(self.mesh.faces[face].bounds)):
            return False
        inset = min(EPSILON / distance_xz(a, b), 0.25)
        span = Interval(inset, 1 - inset)
        first = edge = self.mesh.faces[face].edge
        while edge != NONE and span.enter <= span.leave:
            start, end = start_of(self.mesh, edge), end_of(self.mesh, edge)
            self.work_done += 1
            # A very short edge has no direction to speak of, and leaving it out only cuts more.
            if dot_xz(start, end, end) > 1e-8:
                here, there = cross_xz(start, end, a), cross_xz(start, end, b)
                clip(cython.address(span), here, there, 0, INFINITY)
            edge = next_round(self.mesh.edges.data(), edge, first)
        return span.enter <= span.leave

    def is_inside(self, face):
        first = edge = self.mesh.faces[face].edge
        middle, count = start_of(self.mesh, first), 0.0
        while edge != NONE:
            count += 1
            middle = lerp(middle, start_of(self.mesh, edge), 1 / count)
            edge = next_round(self.mesh.edges.data(), edge, first)
        winding: cython.int = 0
        before = self.sides[self.zone.count - 1].start
        for side in range(self.zone.count):
            winding += winding_step(before, self.sides[side].start, middle)
            before = self.sides[side].start
        return winding > 0

    def keep_to_heights(self, face):
        """Cut off the parts of a sloping face that leave the zone. Return whether any is left."""
        polygon, bounds = self.mesh.faces[face], self.zone.bounds
        slope = hypot(polygon.slope_x, polygon.slope_z)
        if slope <= 1e-6:
            return True
        up_x, up_z = polygon.slope_x / slope, polygon.slope_z / slope
        level = polygon.pivot.x * up_x + polygon.pivot.z * up_z
        top = HalfPlane(up_x, up_z, level + (bounds.high.y - polygon.pivot.y) / slope)
        if polygon.bounds.high.y > bounds.high.y and self.split(face, top, NONE) == face:
            return False
        bottom = HalfPlane(-up_x, -up_z, (polygon.pivot.y - bounds.low.y) / slope - level)
        return polygon.bounds.low.y >= bounds.low.y or self.split(face, bottom, NONE) != face

    def split(self, face, line, sides_tried):
        """Do as `split_face` does, and add a new face to the loop."""
        outer = split_face(self.mesh, face, line)
        if outer not in (NONE, face):
            self.work_done += 3 * (self.mesh.fit_plane(outer) + self.mesh.fit_plane(face))
            self.sides_tried.push_back(sides_tried)
            self.count += 1
        return outer


@cython.cfunc
def add_ring(
    sides: cython.pointer[vector[Side]],
    shape: cython.pointer[cython.const[Shape]],
    margin: cython.double,
    area: Bounds,
    slack: cython.double,
) -> cython.int:
    """List the sides of a shape that is grown by a margin, as far as they matter to an area."""
    if shape.kind not in (CIRCLE, POLYGON):
        return add_box(sides, shape[0], margin, area)
    radius = max(shape.radius + margin, 0)
    # The error follows the mesh's own. A hair of a radius gets plain mitres, and no tiny edges.
    error = radius * (CIRCLE_ERROR if shape.kind == CIRCLE else CORNER_ERROR)
    error = max(clamp(error, slack / 256, slack / 8), 100 * CLEARANCE)
    step = max(2 * acos(radius / (radius + error)), 2 * M_PI / MOST_TANGENTS)
    if shape.kind == CIRCLE:
        count: cython.int = 4 * cython.cast(cython.int, ceil(M_PI / 2 / step))
        center = Point(shape.center_x, 0, shape.center_z)
        add_arc(sides, center, radius, Point(1, 0, 0), Point(1, 0, 0), 2 * M_PI, count)
    for corner in range(shape.ring.count if shape.kind == POLYGON else 0):
        add_corner(sides, shape, corner, radius, step)
    clip_ring(sides, HalfPlane(1, 0, area.high.x))
    clip_ring(sides, HalfPlane(-1, 0, -area.low.x))
    clip_ring(sides, HalfPlane(0, 1, area.high.z))
    return clip_ring(sides, HalfPlane(0, -1, -area.low.z))


@cython.cfunc
def add_box(
    sides: cython.pointer[vector[Side]], box: Shape, margin: cython.double, area: Bounds
) -> cython.int:
    """It is clipped in its own axes, or a huge box's near side would be lost in rounding."""
    own = Bounds(Point(-box.half_x, 0, -box.half_z), Point(box.half_x, 0, box.half_z))
    if box.kind == ALIGNED_BOX:
        own, box.center_x, box.center_z = box.bounds, 0, 0
    else:
        middle = in_own_axes(cython.address(box), lerp(area.low, area.high, 0.5))
        area = grown(Bounds(middle, middle), distance_xz(area.low, area.high) / 2)
    x, far_x = max(own.low.x - margin, area.low.x), min(own.high.x + margin, area.high.x)
    z, far_z = max(own.low.z - margin, area.low.z), min(own.high.z + margin, area.high.z)
    if x < far_x and z < far_z:
        sides.push_back(side_of_box(cython.address(box), far_x, z, Point(1, 0, 0)))
        sides.push_back(side_of_box(cython.address(box), far_x, far_z, Point(0, 0, 1)))
        sides.push_back(side_of_box(cython.address(box), x, far_z, Point(-1, 0, 0)))
        sides.push_back(side_of_box(cython.address(box), x, z, Point(0, 0, -1)))
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def side_of_box(
    box: cython.pointer[Shape], x: cython.double, z: cython.double, normal: Point
) -> Side:
    return side_from(in_world(box, Point(x, 0, z)), turned_back(box, normal))


@cython.cfunc
def add_corner(
    sides: cython.pointer[vector[Side]],
    shape: cython.pointer[cython.const[Shape]],
    corner: cython.int,
    radius: cython.double,
    step: cython.double,
) -> cython.int:
    """Add the sides round one corner of a polygon, and the start of the one that follows."""
    corners = shape.ring.corners
    before = normal_of(shape, corners[(corner or shape.ring.count) - 1], corners[corner])
    after = normal_of(shape, corners[corner], corners[corner + 1])
    at = in_world(shape, corners[corner])
    cross = before.x * after.z - before.z * after.x
    turn = atan2(fabs(cross), before.x * after.x + before.z * after.z)
    if radius == 0:
        sides.push_back(side_from(at, after))
    elif cross >= -1e-12:  # The tip of a spike is convex, whichever way it was rounded.
        count: cython.int = cython.cast(cython.int, max(ceil(turn / step), 1))
        add_arc(sides, at, radius, before, after, turn, count)
    else:  # By way of the corner itself, the ring winds backwards round nothing.
        sides.push_back(Side(moved_by(at, before, radius), NO_LINE))
        sides.push_back(Side(at, NO_LINE))
        sides.push_back(side_from(moved_by(at, after, radius), after))
    return 0


@cython.cfunc
def add_arc(
    sides: cython.pointer[vector[Side]],
    center: Point,
    radius: cython.double,
    first: Point,
    last: Point,
    turn: cython.double,
    count: cython.int,
) -> cython.int:
    """Add tangents whose normals turn from `first`, which is left out, to `last`."""
    step = turn / count
    for index in range(count):
        start = moved_by(center, rotated(first, (index + 0.5) * step), radius / cos(step / 2))
        normal = last if index + 1 == count else rotated(first, (index + 1) * step)
        sides.push_back(side_from(start, normal))
    return 0


@cython.cfunc
def clip_ring(sides: cython.pointer[vector[Side]], line: HalfPlane) -> cython.int:
    """Every point inside the line keeps its winding number."""
    kept = cython.declare(vector[Side])
    for index in range(sides.size()):
        side, end = sides[0][index], sides[0][(index + 1) % sides.size()].start
        here, there = beyond(line, side.start), beyond(line, end)
        if here <= 0:
            kept.push_back(side)
        if (here <= 0) != (there <= 0):
            at = lerp(side.start, end, here / (here - there))
            kept.push_back(Side(at, NO_LINE if here <= 0 else side.line))
    sides.swap(kept)
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def side_from(start: Point, normal: Point) -> Side:
    return Side(start, HalfPlane(normal.x, normal.z, start.x * normal.x + start.z * normal.z))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def normal_of(shape: cython.pointer[cython.const[Shape]], a: Point, b: Point) -> Point:
    length = distance_xz(a, b)
    return turned_back(shape, Point((b.z - a.z) / length, 0, (a.x - b.x) / length))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def moved_by(point: Point, direction: Point, length: cython.double) -> Point:
    return Point(point.x + direction.x * length, 0, point.z + direction.z * length)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def rotated(direction: Point, angle: cython.double) -> Point:
    along, across = cos(angle), sin(angle)
    return Point(
        direction.x * along - direction.z * across, 0, direction.x * across + direction.z * along
    )


@cython.cfunc
def bytes_at(start: cython.p_void, size: cython.size_t) -> bytes:
    return cython.cast(cython.p_char, start)[:size] if size else b""
