"""Cut and fill for one tile, from the untouched ground and every road near it.

Under a road and on its verge the ground takes the bed's height, and from there it blends back.
Then the corners of any triangle that still rises above a bed are lowered until it does not.
Points here are in the terrain's axes: X and Z in metres from the ring's first texel, and its own Y.
"""

import cython
from cython.cimports.libc.math import INFINITY, NAN, ceil, fabs, floor, isnan, llround, sqrt
from cython.cimports.zeronav_async._geometry.box_tree import branch_at
from cython.cimports.zeronav_async._geometry.flat import flat_distance, share_along, turn
from cython.cimports.zeronav_async._geometry.loops import Loops
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    between,
    bounds_round,
    grown,
    merged,
    overlaps,
)
from cython.cimports.zeronav_async._geometry.vectors import cross, dot, minus
from cython.cimports.zeronav_async.roads._ground.earthwork import (
    BLENDING,
    CLEARING,
    GATHERING,
    REACHING,
    SIDE,
    Texel,
    Window,
)
from cython.cimports.zeronav_async.roads._ground.heightfield import (
    TILE,
    Heightfield,
    Tile,
    mapped,
    mapped_bounds,
)
from cython.cimports.zeronav_async.roads._index import Index, belongs, entry_at
from cython.cimports.zeronav_async.roads._shape.frames import clamped, eased, xyz
from cython.cimports.zeronav_async.roads._shape.pavement import Pavement
from cython.cimports.zeronav_async.roads._table import Table

VERGE_SHARE = cython.declare(cython.double, 0.4)  # Of the falloff. At most it is a cell's diagonal.
SLIGHT_EXCESS = cython.declare(cython.double, 0.05)
COARSE_DIAGONAL = cython.declare(cython.double, 8)  # Such a cell is wider than most roads.
WORK_IN_A_TURN = cython.declare(cython.int, 400)
FIXED_POINT = cython.declare(cython.double, 1 << 20)


@cython.final
@cython.cclass
class Earthwork(Loops):
    """No surface in `parts` has a larger falloff than `reach`."""

    def __init__(self, field: Heightfield, number: cython.int, roads: Index, parts: Table, reach):
        self.field, self.roads, self.parts = field, roads, parts
        self.sheet = sheet = cython.address(field.sheet)
        if not 0 <= number < sheet.tiles_across * sheet.tiles_down:
            raise IndexError(number)
        self.left = number % sheet.tiles_across * TILE - 1
        self.top = number // sheet.tiles_across * TILE - 1
        self.extent.left, self.extent.top = self.left < 0, self.top < 0
        self.extent.right = min(SIDE, sheet.columns - self.left) - 1
        self.extent.bottom = min(SIDE, sheet.rows - self.top) - 1
        self.diagonal = sqrt(sheet.step_x * sheet.step_x + sheet.step_z * sheet.step_z)
        for texel in range(SIDE * SIDE):
            self.texels[texel] = Texel(INFINITY, INFINITY, 0, 1, 0, 0, 0, 0, 0, False)
        tree = roads.tree
        if tree.root >= 0:
            self.depth, self.stack[0] = 1, tree.root
            column = mapped_bounds(cython.address(sheet.to_grid), branch_at(tree, tree.root).bounds)
            across, down = reach / sheet.step_x, reach / sheet.step_z
            column.low.x, column.high.x = self.left - across, self.left + SIDE + across
            column.low.z, column.high.z = self.top - down, self.top + SIDE + down
            self.wanted = grown(mapped_bounds(cython.address(sheet.to_world), column), 1e-3)

    @property
    def found_count(self) -> int:
        return self.found.size()

    def slots(self, first: cython.size_t, count: cython.size_t) -> set:
        """Those of the surfaces to which some of the patches near the tile belong."""
        stop: cython.size_t = min(first + count, self.found.size())
        return {cython.cast(Pavement, self.found[at].pavement).slot for at in range(first, stop)}

    def finish(self, old: Tile | None) -> tuple:
        """Make `tile`. Returns how many texels differ from `old`, and the bounds of that ground."""
        tile: Tile = Tile()
        changed, is_shaped = 0, False
        box = Bounds(Point(INFINITY, INFINITY, INFINITY), Point(-INFINITY, -INFINITY, -INFINITY))
        for place in range(TILE * TILE):
            column, row = place % TILE + 1, place // TILE + 1
            texel = cython.address(self.texels[row * SIDE + column])
            height = texel.height - texel.lowering
            before = texel.base if old is None or isnan(old.heights[place]) else old.heights[place]
            tile.heights[place] = height if texel.is_bed or height != texel.base else NAN
            tile.is_bed[place] = texel.is_bed
            is_shaped |= not isnan(tile.heights[place])
            changed += height != before
            # Where a bed comes or goes, another network's cut or fill may show or be hidden.
            if height != before or texel.is_bed != (old is not None and old.is_bed[place]):
                x, z = self.left + column, self.top + row
                box = merged(
                    box, bounds_round(Point(x - 1, height, z - 1), Point(x + 1, before, z + 1))
                )
        self.tile = tile if is_shaped else None
        if box.low.x > box.high.x:
            return 0, None
        # The triangles that move reach to their neighbours' heights, whoever has shaped those.
        box.low.y = self.field.lowest_cut = min(self.field.lowest_cut, box.low.y)
        box.high.y = self.field.highest_fill = max(self.field.highest_fill, box.high.y)
        box = mapped_bounds(cython.address(self.sheet.to_world), box)
        return changed, (xyz(box.low), xyz(box.high))

    def begin_phase(self):
        if self.phase == GATHERING:
            return self.depth
        if self.phase == BLENDING:
            return self.extent.bottom + 1 - self.extent.top
        return cython.cast(cython.Py_ssize_t, self.found.size()) if self.phase <= CLEARING else -1

    def visit(self, index):
        if self.phase == GATHERING:
            return self.gather()
        if self.phase == BLENDING:
            return self.blend(self.extent.top + index)
        return self.work_on_patch(self.found.data() + index)

    def gather(self):
        self.depth -= 1
        branch = branch_at(self.roads.tree, self.stack[self.depth])
        if overlaps(cython.address(branch.bounds), cython.address(self.wanted)):
            if branch.height:
                self.stack[self.depth] = branch.children[0]
                self.stack[self.depth + 1] = branch.children[1]
                self.depth += 2
            else:
                entry = entry_at(self.roads, branch.children[0])
                if belongs(entry, self.parts) and cython.cast(Pavement, entry.pavement).conforms:
                    self.found.push_back(entry[0])
        self.index -= self.depth > 0
        return 3

    def work_on_patch(self, entry):
        """Some of its triangles, and after them its sides."""
        patch = cython.cast(Pavement, entry.pavement).patches.data() + entry.patch
        first_triangle: cython.int = (patch - 1).triangles_end if entry.patch else 0
        first_side: cython.int = (patch - 1).rim_end if entry.patch else 0
        triangles: cython.int = patch.triangles_end - first_triangle
        count: cython.int = triangles + (patch.rim_end - first_side) * (self.phase == REACHING)
        corners = cython.declare(Point[3])
        work: cython.int = 1
        while self.done_in_patch < count and work < WORK_IN_A_TURN:
            place = self.done_in_patch
            self.done_in_patch += 1
            if place >= triangles:
                side = cython.cast(Pavement, entry.pavement).rim[first_side + place - triangles]
                work += self.reach_from(entry.pavement, side.a, side.b)
                continue
            triangle = cython.cast(Pavement, entry.pavement).top[first_triangle + place]
            corners[0] = self.bed_under(entry.pavement, triangle.a)
            corners[1] = self.bed_under(entry.pavement, triangle.b)
            corners[2] = self.bed_under(entry.pavement, triangle.c)
            work += self.cover(corners) if self.phase == REACHING else self.clear_under(corners)
        if self.done_in_patch < count:
            self.index -= 1
        else:
            self.done_in_patch = 0
        return work

    def bed_under(self, pavement, vertex):
        at = cython.cast(Pavement, pavement).vertices[vertex]
        at.y -= cython.cast(Pavement, pavement).bed
        at = mapped(cython.address(self.sheet.to_grid), at)
        return Point(
            (at.x - self.left) * self.sheet.step_x, at.y, (at.z - self.top) * self.sheet.step_z
        )

    def rise_at(self, pavement, vertex):
        """Of the surface, for each metre along X and Z."""
        normal = cython.cast(Pavement, pavement).normals[vertex]
        up, axes = (
            Point(normal.x, max(normal.y, 0.7), normal.z),
            cython.address(self.sheet.to_world),
        )
        tilt = max(dot(up, axes.y), 0.2 * sqrt(dot(axes.y, axes.y)))
        return Point(
            -dot(up, axes.x) / tilt / self.sheet.step_x,
            0,
            -dot(up, axes.z) / tilt / self.sheet.step_z,
        )

    def window_round(self, bounds, margin):
        """The texels within a margin of some bounds."""
        low, high, margin = bounds.low, bounds.high, margin + 1e-9
        step_x, step_z = self.sheet.step_x, self.sheet.step_z
        return Window(
            whole(ceil((low.x - margin) / step_x), self.extent.left, SIDE),
            whole(floor((high.x + margin) / step_x), -1, self.extent.right),
            whole(ceil((low.z - margin) / step_z), self.extent.top, SIDE),
            whole(floor((high.z + margin) / step_z), -1, self.extent.bottom),
        )

    def cover(self, corners):
        a, b, c = corners[0], corners[1], corners[2]
        window, area = self.window_round(bounds_of_three(corners), 0), turn(a, b, c)
        work: cython.int = 4
        for row in range(window.top, window.bottom + 1 if area else 0):
            for column in range(window.left, window.right + 1):
                at = Point(column * self.sheet.step_x, 0, row * self.sheet.step_z)
                to_b, to_c = turn(a, at, c) / area, turn(a, b, at) / area
                if min(to_b, to_c, 1 - to_b - to_c) >= -1e-9:
                    texel = cython.address(self.texels[row * SIDE + column])
                    texel.covered = min(
                        texel.covered, a.y + to_b * (b.y - a.y) + to_c * (c.y - a.y)
                    )
                work += 1
        return work

    def reach_from(self, pavement, first, last):
        """Note a side of a surface in the texels within its falloff."""
        falloff = cython.cast(Pavement, pavement).falloff
        a, b = self.bed_under(pavement, first), self.bed_under(pavement, last)
        window = self.window_round(bounds_round(a, b), falloff)
        if window.left > window.right or window.top > window.bottom:
            return 4
        verge, length = min(self.diagonal, VERGE_SHARE * falloff), flat_distance(a, b)
        early, late = self.rise_at(pavement, first), self.rise_at(pavement, last)
        for row in range(window.top, window.bottom + 1):
            for column in range(window.left, window.right + 1):
                texel = cython.address(self.texels[row * SIDE + column])
                if texel.covered < INFINITY:
                    continue
                at = Point(column * self.sheet.step_x, 0, row * self.sheet.step_z)
                along = share_along(a, b, at)
                foot = between(a, b, along)
                gap = flat_distance(foot, at)
                if gap < falloff:
                    rise = between(early, late, along)
                    onward = rise.x * (at.x - foot.x) + rise.z * (at.z - foot.z)
                    bed = foot.y + (onward if gap <= verge else onward * verge / gap)
                    note_side(texel, gap - verge, (gap - verge) / (falloff - verge), bed, length)
        return 8 + (window.right - window.left + 1) * (window.bottom - window.top + 1)

    def blend(self, row):
        first: cython.Py_ssize_t = (
            cython.cast(cython.Py_ssize_t, self.top + row) * self.sheet.columns
        )
        for column in range(self.extent.left, self.extent.right + 1):
            texel = cython.address(self.texels[row * SIDE + column])
            texel.height = texel.base = self.sheet.base[first + self.left + column]
            texel.is_bed = texel.covered < INFINITY
            if texel.is_bed:
                texel.height = texel.covered
            elif texel.share <= 0:
                texel.height = texel.nearest
            elif texel.share < 1:
                bed = texel.nearest
                if texel.weights > 1000:
                    bed = cython.cast(cython.double, texel.weighted) / texel.weights
                texel.height = bed + (texel.base - bed) * eased(texel.share)
        return SIDE

    def clear_under(self, corners):
        bounds = bounds_of_three(corners)
        bounds.low.x, bounds.low.z = (
            bounds.low.x - self.sheet.step_x,
            bounds.low.z - self.sheet.step_z,
        )
        cells = self.window_round(bounds, -2e-9)
        work: cython.int = 4
        row: cython.int
        column: cython.int
        for row in range(cells.top, min(cells.bottom + 1, self.extent.bottom)):
            for column in range(cells.left, min(cells.right + 1, self.extent.right)):
                work += self.clear_half_cell(corners, column, row, False)
                work += self.clear_half_cell(corners, column, row, True)
        return work

    def clear_half_cell(self, corners, column, row, is_lower):
        """Where it overlaps a road's triangle, its corners above the bed give way."""
        texels = cython.declare(cython.pointer[Texel][3])
        texels[0] = cython.address(self.texels[row * SIDE + column])
        texels[1], texels[2] = texels[0] + (SIDE if is_lower else 1), texels[0] + SIDE + 1
        # X and Z become the shares of the second corner and the third.
        overlap = cython.declare(Point[8])
        for corner in range(3):
            across = corners[corner].x / self.sheet.step_x - column
            down = corners[corner].z / self.sheet.step_z - row
            overlap[corner] = Point(across - down, corners[corner].y, down)
            if is_lower:
                overlap[corner] = Point(down - across, corners[corner].y, across)
        rise = rise_of(overlap)
        count: cython.int = clip(
            overlap, clip(overlap, clip(overlap, 3, 1, 0, 0), 0, 1, 0), -1, -1, 1
        )
        for corner in range(count):
            give_way(texels, overlap[corner], rise, self.diagonal > COARSE_DIAGONAL)
        return 2 + 2 * count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def whole(value: cython.double, low: cython.int, high: cython.int) -> cython.int:
    return cython.cast(cython.int, clamped(value, low, high))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bounds_of_three(corners: cython.pointer[cython.const[Point]]) -> Bounds:
    return merged(bounds_round(corners[0], corners[1]), Bounds(corners[2], corners[2]))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def note_side(
    texel: cython.pointer[Texel],
    gap: cython.double,
    share: cython.double,
    bed: cython.double,
    length: cython.double,
) -> cython.void:
    """On a verge the nearest side counts. Beyond, all do, so that no cliff parts two roads."""
    if gap < texel.gap or (gap == texel.gap and bed < texel.nearest):
        texel.gap, texel.nearest = gap, bed
    texel.share = min(texel.share, share)
    if share > 0:
        weight = floor(length * ((1 - share) / (share + 0.1)) ** 2 * FIXED_POINT + 0.5)
        texel.weights += llround(weight)
        texel.weighted += llround(weight * bed)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def clip(
    polygon: cython.pointer[Point],
    count: cython.int,
    x: cython.double,
    z: cython.double,
    rest: cython.double,
) -> cython.int:
    """Keep the part of a convex polygon where a linear function is not negative."""
    values = cython.declare(cython.double[8])
    inside: cython.int = 0
    for index in range(count):
        values[index] = polygon[index].x * x + polygon[index].z * z + rest
        inside += values[index] >= 0
    if inside in (0, count):
        return inside
    kept = cython.declare(Point[16])
    inside = 0
    for index in range(count):
        after: cython.int = index + 1 if index + 1 < count else 0
        if values[index] >= 0:
            kept[inside], inside = polygon[index], inside + 1
        if (values[index] >= 0) != (values[after] >= 0):
            share = values[index] / (values[index] - values[after])
            kept[inside], inside = between(polygon[index], polygon[after], share), inside + 1
    inside = min(inside, 8)
    for index in range(inside):
        polygon[index] = kept[index]
    return inside


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rise_of(corners: cython.pointer[Point]) -> Point:
    """Of a triangle's plane, along X and along Z."""
    normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]))
    return Point(-normal.x / normal.y, 0, -normal.z / normal.y) if normal.y else Point(0, 0, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lowerings(weights: Point, shares: Point, excess: cython.double) -> Point:
    """Of three corners, in proportion to their weights, that lower a point by `excess`."""
    weights = Point(max(weights.x, 0), max(weights.y, 0), max(weights.z, 0))
    scale = excess / dot(weights, shares)
    return Point(weights.x * scale, weights.y * scale, weights.z * scale)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def give_way(
    texels: cython.pointer[cython.pointer[Texel]], bed: Point, rise: Point, is_coarse: cython.bint
) -> cython.void:
    """Lower a triangle to a point of the bed, by the lesser of two ways.

    The wall of a cutting gives way where it is high, which spares the bed. Elsewhere the nearest
    corners do, or a road that grazed a large triangle would level a hill at its far corner.
    """
    texels[0].is_bed = texels[1].is_bed = texels[2].is_bed = True
    shares = Point(fabs(1 - bed.x - bed.z), fabs(bed.x), fabs(bed.z))
    heights = Point(texels[0].height - bed.y, texels[1].height - bed.y, texels[2].height - bed.y)
    excess = dot(heights, shares)
    if excess <= 1e-7:
        return
    least = lowerings(shares if is_coarse or excess < SLIGHT_EXCESS else heights, shares, excess)
    first = -dot(rise, bed)
    other = lowerings(minus(heights, Point(first, first + rise.x, first + rise.z)), shares, excess)
    if other.x + other.y + other.z < least.x + least.y + least.z:
        least = other
    texels[0].lowering = max(texels[0].lowering, least.x)
    texels[1].lowering = max(texels[1].lowering, least.y)
    texels[2].lowering = max(texels[2].lowering, least.z)
