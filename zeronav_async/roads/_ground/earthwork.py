"""Cut and fill for one tile, from the untouched ground and every road near it.

Under a road and on its verge the ground takes the bed's height, and from there it blends back.
Then the corners of any triangle that still rises above a bed are lowered until it does not.
Points here are in the terrain's axes: X and Z in metres from the ring's first texel, and its own Y.
"""

import cython
from cython.cimports.libc.math import INFINITY, NAN, floor, isnan, llround, sqrt
from cython.cimports.zeronav_async._geometry.box_tree import branch_at
from cython.cimports.zeronav_async._geometry.cache import prefetch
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
from cython.cimports.zeronav_async._geometry.vectors import dot
from cython.cimports.zeronav_async.roads._ground.earthwork import (
    BLENDING,
    CLEARING,
    GATHERING,
    KEPT_CORNERS,
    REACHING,
    SIDE,
    Corner,
    Window,
)
from cython.cimports.zeronav_async.roads._ground.half_cells import (
    LEAST_EXCESS,
    TOUCHING,
    Texel,
    clip,
    excess_over,
    find_corners,
    give_way,
    in_half_cell,
    is_under,
    lies_beside,
    margin_of,
    mark_as_bed,
    rise_of,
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
        changed: cython.int = 0
        is_shaped: cython.bint = False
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
            was_bed: cython.bint = old is not None and old.is_bed[place] != 0
            if height != before or texel.is_bed != was_bed:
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
        work: cython.int = 6
        if self.done_in_patch == 0:
            self.done_in_patch = self.first_that_counts(entry, triangles, count)
            for kept in range(KEPT_CORNERS):
                self.corners[kept].vertex = self.corners[kept].half_cell = -1
            if self.phase == CLEARING and self.done_in_patch < count:
                fetch_patch(cython.cast(Pavement, entry.pavement), first_triangle, triangles)
        while self.done_in_patch < count and work < WORK_IN_A_TURN:
            place = self.done_in_patch
            self.done_in_patch += 1
            if place >= triangles:
                side = cython.cast(Pavement, entry.pavement).rim[first_side + place - triangles]
                work += self.reach_from(entry.pavement, side.a, side.b)
                continue
            triangle = cython.cast(Pavement, entry.pavement).top[first_triangle + place]
            if self.phase == REACHING:
                corners[0] = self.bed_under(entry.pavement, triangle.a)
                corners[1] = self.bed_under(entry.pavement, triangle.b)
                corners[2] = self.bed_under(entry.pavement, triangle.c)
                work += self.cover(corners)
            else:
                work += self.clear_triangle(entry.pavement, triangle)
        if self.done_in_patch < count:
            self.index -= 1
        else:
            self.done_in_patch = 0
        return work

    def first_that_counts(self, entry, triangles, count):
        """Most patches lie beside a fine tile, or between the texels of a coarse one."""
        bounds = cython.cast(Pavement, entry.pavement).patches[entry.patch].bounds
        bounds.low.y -= cython.cast(Pavement, entry.pavement).bed
        bounds = mapped_bounds(cython.address(self.sheet.to_grid), grown(bounds, 1e-3))
        low, high, step_x, step_z = bounds.low, bounds.high, self.sheet.step_x, self.sheet.step_z
        if self.phase == CLEARING:
            is_beside: cython.bint = (
                high.x < self.left + self.extent.left
                or low.x > self.left + self.extent.right
                or high.z < self.top + self.extent.top
                or low.z > self.top + self.extent.bottom
            )
            return count if is_beside else 0
        bounds.low = Point((low.x - self.left) * step_x, 0, (low.z - self.top) * step_z)
        bounds.high = Point((high.x - self.left) * step_x, 0, (high.z - self.top) * step_z)
        if not is_empty(self.window_round(bounds, 0)):
            return 0
        falloff = cython.cast(Pavement, entry.pavement).falloff
        return count if is_empty(self.window_round(bounds, falloff)) else triangles

    def bed_in_cells(self, pavement, vertex):
        at = cython.cast(Pavement, pavement).vertices[vertex]
        at.y -= cython.cast(Pavement, pavement).bed
        at = mapped(cython.address(self.sheet.to_grid), at)
        return Point(at.x - self.left, at.y, at.z - self.top)

    def bed_under(self, pavement, vertex):
        at = self.bed_in_cells(pavement, vertex)
        return Point(at.x * self.sheet.step_x, at.y, at.z * self.sheet.step_z)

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
            -floor_within((margin - low.x) / step_x, -SIDE, -self.extent.left),
            floor_within((high.x + margin) / step_x, -1, self.extent.right),
            -floor_within((margin - low.z) / step_z, -SIDE, -self.extent.top),
            floor_within((high.z + margin) / step_z, -1, self.extent.bottom),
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
        if is_empty(window):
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

    def corner_at(self, pavement, vertex):
        corner = self.corners + (vertex & (KEPT_CORNERS - 1))
        if corner.vertex != vertex:
            self.place_corner(corner, pavement, vertex)
        return corner

    def place_corner(self, corner, pavement, vertex):
        """The half cell that it lies in gives way to it, once for all the triangles round it."""
        texels = cython.declare(cython.pointer[Texel][3])
        at = self.bed_in_cells(pavement, vertex)
        corner.vertex, corner.at = vertex, at
        if cython.cast(Pavement, pavement).is_ribbon and vertex % 3 == 1:
            # The middle of a cross-section is clear once its two ends are.
            left, right = self.corner_at(pavement, vertex - 1), self.corner_at(pavement, vertex + 1)
            if 0 <= left.half_cell == right.half_cell:
                corner[0] = Corner(at, vertex, left.column, left.row, left.is_lower, left.half_cell)
                return 0
        # Most lie where the last one in their place did, and a guess spares waiting for the floor.
        bed = in_half_cell(at, corner.column, corner.row, corner.is_lower)
        if corner.half_cell < 0 or margin_of(bed) <= TOUCHING:
            corner.column = floor_within(at.x, self.extent.left, self.extent.right - 1)
            corner.row = floor_within(at.z, self.extent.top, self.extent.bottom - 1)
            corner.is_lower = at.z - corner.row > at.x - corner.column
            bed = in_half_cell(at, corner.column, corner.row, corner.is_lower)
            if margin_of(bed) <= TOUCHING:
                corner.half_cell = -1
                return 0
        cell, is_lower = corner.row * SIDE + corner.column, corner.is_lower
        corner.half_cell = 2 * cell + is_lower
        find_corners(self.texels + cell, SIDE, is_lower, texels)
        mark_as_bed(texels)
        if excess_over(texels, bed) > LEAST_EXCESS:
            normal = cython.cast(Pavement, pavement).normals[vertex]
            axes = cython.address(self.sheet.to_world)
            up = Point(normal.x, normal.y, normal.z)
            scale = -1 / max(dot(up, axes.y), 1e-9)
            across, down = dot(up, axes.x) * scale, dot(up, axes.z) * scale
            rise = Point(down if is_lower else across, 0, across + down)
            give_way(texels, bed, rise, self.diagonal > COARSE_DIAGONAL)
        return 0

    def clear_triangle(self, pavement, triangle):
        """On coarse ground most lie within one half cell, which their corners have cleared."""
        vertices = cython.declare(cython.int[3], [triangle.a, triangle.b, triangle.c])
        points = cython.declare(Point[3])
        first = self.corner_at(pavement, triangle.a).half_cell
        second = self.corner_at(pavement, triangle.b).half_cell
        third = self.corner_at(pavement, triangle.c).half_cell
        if first == second == third and first >= 0:
            return 4
        for place in range(3):
            points[place] = self.corner_at(pavement, vertices[place]).at
        return 2 + self.clear_under(points)

    def clear_under(self, corners):
        """Of a triangle that is given in cells. A cell that it only touches is left alone."""
        bounds, extent = grown(bounds_of_three(corners), -TOUCHING), self.extent
        left = floor_within(bounds.low.x, extent.left, SIDE)
        right = floor_within(bounds.high.x, -1, extent.right - 1)
        top = floor_within(bounds.low.z, extent.top, SIDE)
        bottom = floor_within(bounds.high.z, -1, extent.bottom - 1)
        # Which side of a cell's diagonal each corner lies on, but for the cell's own place.
        a, b, c = corners[0], corners[1], corners[2]
        least, most = min(a.x - a.z, b.x - b.z, c.x - c.z), max(a.x - a.z, b.x - b.z, c.x - c.z)
        work: cython.int = 2
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                if left < right and top < bottom and lies_beside(corners, column, row):
                    work += 1
                    continue
                if most >= column - row - TOUCHING:
                    work += self.clear_half_cell(corners, column, row, False)
                if least <= column - row + TOUCHING:
                    work += self.clear_half_cell(corners, column, row, True)
        return work

    def clear_half_cell(self, corners, column, row, is_lower):
        """Where it overlaps a road's triangle, its corners above the bed give way."""
        texels = cython.declare(cython.pointer[Texel][3])
        find_corners(self.texels + row * SIDE + column, SIDE, is_lower, texels)
        overlap = cython.declare(Point[8])
        for corner in range(3):
            overlap[corner] = in_half_cell(corners[corner], column, row, is_lower)
        if texels[0].is_bed and texels[1].is_bed and texels[2].is_bed and is_under(texels, overlap):
            return 2
        rise = rise_of(overlap)
        count: cython.int = clip(
            overlap, clip(overlap, clip(overlap, 3, 1, 0, 0), 0, 1, 0), -1, -1, 1
        )
        if count:
            mark_as_bed(texels)
        for corner in range(count):
            give_way(texels, overlap[corner], rise, self.diagonal > COARSE_DIAGONAL)
        return 3 + 2 * count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fetch_patch(pavement: Pavement, first: cython.int, count: cython.int) -> cython.void:
    """It has left the cache since it was made. A line holds about two of its vertices."""
    for place in range(first, first + count, 2):
        prefetch(pavement.vertices.data() + pavement.top[place].c)
        prefetch(pavement.normals.data() + pavement.top[place].c)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def floor_within(value: cython.double, low: cython.int, high: cython.int) -> cython.int:
    """It spares the call that `floor` is on most processors."""
    value = clamped(value, low, high)
    whole = cython.cast(cython.int, value)
    return whole - (value < whole)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_empty(window: Window) -> cython.bint:
    return window.left > window.right or window.top > window.bottom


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
