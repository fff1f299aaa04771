"""Every modifier and blocker that is in force, in an AABB tree with multiversion entries.

A zone never changes. An edit ends one and adds another, and each knows the versions in which it
lives. So a search reads the world as it was when it began, and no edit copies anything.
"""

import cython
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint64_t
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async._geometry.box_tree import NONE, BoxTree
from cython.cimports.zeronav_async._geometry.containers import add_key
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, corners_of
from cython.cimports.zeronav_async._geometry.solids import (
    POLYGON,
    RingStorage,
    Shape,
    box_shape,
    rounded_shape,
)
from cython.cimports.zeronav_async._world.zones import AVOID, BLOCK, Zone, zone_at
from cython.operator import dereference

from .._geometry.boxes import Box, cos_sin
from .._geometry.prisms import Circle, heights_of, placement_of

BLOCK_LABEL = BLOCK
AVOID_LABEL = AVOID

SWEPT_IN_AN_EDIT = cython.declare(cython.int, 8)


@cython.final
@cython.cclass
class ZoneIndex:
    def __cinit__(self):
        self.tree, self.polygons = BoxTree(), {}
        self.first_free = self.first_dead = NONE

    def __dealloc__(self):
        drop_blocks(self.zones, self.zones.size())

    def add(self, box, serial: int64_t, label: int64_t, scope: uint64_t) -> int:
        """Returns the slot to remove it by."""
        return add_zone(self, box, shape_of(box), serial, label, scope)

    def move(self, slot: cython.int, box, x: cython.double, y: cython.double, z: cython.double):
        """Give a zone another shape, shifted by so much. Returns its new slot and its bounds."""
        zone = living_zone(self, slot)[0]
        shape = shifted_shape(box, x, y, z)
        moved = add_zone(self, box, shape, zone.serial, zone.label, zone.scope)
        self.remove(slot)
        return moved, corners_of(shape.bounds)

    def remove(self, slot: cython.int):
        zone = living_zone(self, slot)
        if self.first_dead == NONE:
            self.first_dead = slot
        else:
            zone_at(self, self.last_dead).next = slot
        self.last_dead = slot
        self.version += 1
        zone.died = self.version
        sweep(self)

    def bounds(self, slot: cython.int) -> tuple:
        return corners_of(living_zone(self, slot).shape.bounds)

    def modifiers_round(self, box) -> int:
        """Count the modifiers that may overlap a shape."""
        slots = cython.declare(vector[cython.int])
        self.tree.collect(shape_of(box).bounds, slots)
        count = 0
        for other in slots:
            count += zone_at(self, other).died == UINT64_MAX and zone_at(self, other).label >= 0
        return count

    def pin(self):
        """Keep the zones of the current version, which is returned, until `unpin`."""
        sweep(self)
        add_key(self.readers, self.version)
        self.readers[self.version] += 1
        return self.version

    def unpin(self, version):
        self.readers[version] -= 1
        if not self.readers[version]:
            self.readers.erase(version)


@cython.cfunc
def add_zone(
    index: ZoneIndex, given, shape: Shape, serial: int64_t, label: int64_t, scope: uint64_t
) -> cython.int:
    slot: cython.int = index.zones_made if index.first_free == NONE else index.first_free
    item_made_at(index.zones, slot, cython.sizeof(Zone))
    if shape.kind == POLYGON:
        index.polygons[slot] = given
    leaf = index.tree.insert(shape.bounds, slot)
    zone = zone_at(index, slot)
    if slot == index.zones_made:
        index.zones_made += 1
    else:
        index.first_free = zone.next
    index.version += 1
    zone[0] = Zone(shape, serial, label, scope, index.version, UINT64_MAX, leaf, NONE)
    return slot


@cython.cfunc
def corner_of(point) -> Point:
    """Indexing a `Vec3` is several times quicker than unpacking it."""
    coordinates = cython.cast(tuple, point)
    return Point(coordinates[0], coordinates[1], coordinates[2])


def shape_of(box):
    """Take a box, a circle or a polygon. The caller must keep a polygon for as long as this."""
    return shifted_shape(box, 0, 0, 0)


@cython.cfunc
def shifted_shape(given, x: cython.double, y: cython.double, z: cython.double) -> Shape:
    if isinstance(given, Box):
        low, high, yaw = corner_of(given.min), corner_of(given.max), given.yaw
        low = Point(low.x + x, low.y + y, low.z + z)
        high = Point(high.x + x, high.y + y, high.z + z)
        if not yaw:
            return box_shape(Bounds(low, high), 1, 0, False)
        cos, sin = cos_sin(yaw)
        return box_shape(Bounds(low, high), cos, sin, True)
    bottom, top = heights_of(given)
    if isinstance(given, Circle):
        center = corner_of(given.center)
        x, z = x + center.x, z + center.z
        place = Bounds(Point(x, y + bottom, z), Point(x, y + top, z))
        return rounded_shape(cython.NULL, place, 1, 0, given.radius)
    _, storage, east, south, yaw = placement_of(given)
    cos, sin = cos_sin(yaw)
    place = Bounds(Point(x + east, y + bottom, z + south), Point(x + east, y + top, z + south))
    ring = cython.address(cython.cast(RingStorage, storage, typecheck=True).ring)
    return rounded_shape(ring, place, cos, sin, 0)


@cython.cfunc
def living_zone(index: ZoneIndex, slot: cython.int) -> cython.pointer[Zone]:
    if not 0 <= slot < index.zones_made or zone_at(index, slot).died != UINT64_MAX:
        raise KeyError(slot)
    return zone_at(index, slot)


@cython.cfunc
def sweep(index: ZoneIndex) -> cython.int:
    """Free a few of the dead zones that no reader can see. The others go to the back.

    One long search then keeps only the zones of its own moment, however many move meanwhile.
    """
    for _ in range(SWEPT_IN_AN_EDIT):
        slot = index.first_dead
        if slot == NONE:
            break
        zone = zone_at(index, slot)
        reader = index.readers.lower_bound(zone.born)
        if reader == index.readers.end() or dereference(reader).first >= zone.died:
            if zone.shape.kind == POLYGON:
                del index.polygons[slot]
            index.tree.remove(zone.leaf)
            index.first_dead, zone.next, index.first_free = zone.next, index.first_free, slot
        elif slot != index.last_dead:
            zone_at(index, index.last_dead).next = slot
            index.first_dead, zone.next, index.last_dead = zone.next, NONE, slot
    return 0
