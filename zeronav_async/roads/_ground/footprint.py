"""Where a surface meets the ground: the tiles that it reaches, and how far down its skirt goes."""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.zeronav_async._geometry.loops import Loops
from cython.cimports.zeronav_async._geometry.shapes import grown
from cython.cimports.zeronav_async.roads._ground.heightfield import (
    TILE,
    Ground,
    Heightfield,
    mapped_bounds,
)
from cython.cimports.zeronav_async.roads._shape.frames import clamped
from cython.cimports.zeronav_async.roads._shape.pavement import Pavement

BURIED = cython.declare(cython.double, 0.1)  # How far a lengthened skirt goes into the ground.


@cython.final
@cython.cclass
class Footprint(Loops):
    """Collects the tiles that surfaces reach, each once. Run it after each `begin`."""

    def __cinit__(self, field: Heightfield):
        self.field = field
        tiles = field.sheet.tiles_across * field.sheet.tiles_down
        self.marks = cython.cast(cython.p_char, calloc(tiles, 1))
        if not self.marks:
            raise MemoryError("no memory is left for a build")

    def __dealloc__(self):
        free(self.marks)

    def __len__(self):
        return self.tiles.size()

    def __getitem__(self, index: cython.size_t):
        return self.tiles.at(index)

    def begin(self, pavement: Pavement):
        self.pavement, self.phase, self.index, self.count, self.rows_done = pavement, -1, 0, 0, 0

    def begin_phase(self):
        if self.phase or self.pavement is None:
            return -1
        return self.pavement.patches.size()

    def visit(self, index):
        """One row of the tiles round a patch."""
        sheet = cython.address(self.field.sheet)
        bounds = self.pavement.patches[index].bounds
        bounds.low.y -= self.pavement.bed
        bounds = mapped_bounds(cython.address(sheet.to_grid), grown(bounds, 1e-3))
        across = self.pavement.falloff / sheet.step_x + 1
        down = self.pavement.falloff / sheet.step_z + 1
        left = tile_at(bounds.low.x - across, 0, sheet.tiles_across)
        right = tile_at(bounds.high.x + across, -1, sheet.tiles_across - 1)
        row = tile_at(bounds.low.z - down, 0, sheet.tiles_down) + self.rows_done
        if row > tile_at(bounds.high.z + down, -1, sheet.tiles_down - 1):
            self.rows_done = 0
            return 6
        for tile in range(row * sheet.tiles_across + left, row * sheet.tiles_across + right + 1):
            if not self.marks[tile]:
                self.marks[tile] = True
                self.tiles.push_back(tile)
        self.index, self.rows_done = self.index - 1, self.rows_done + 1
        return 8 + max(right - left, 0)


@cython.final
@cython.cclass
class Footing(Loops):
    """Finds the height of each foot of a skirt that must reach further to meet the ground."""

    def __init__(self, pavement: Pavement, ground: Ground):
        self.pavement, self.ground = pavement, ground

    def heights(self):
        """Of all feet, as the bytes of doubles. None if they can stay as they are."""
        if not self.is_needed:
            return None
        return cython.cast(cython.p_char, self.depths.data())[: 8 * self.depths.size()]

    def begin_phase(self):
        if self.phase:
            return -1
        self.depths.reserve((self.pavement.vertices.size() - self.pavement.top_vertices) // 2)
        return (self.pavement.vertices.size() - self.pavement.top_vertices) // 2

    def visit(self, index):
        post = self.pavement.vertices.data() + self.pavement.top_vertices + 2 * index
        work = self.ground.work_done
        height = self.ground.height(post.x, post.z)
        is_short: cython.bint = height < min(post[1].y, post[0].y - self.pavement.bed - BURIED)
        self.is_needed |= is_short
        # To the millimetre, which hides rounding that depends on earlier builds.
        self.depths.push_back(floor(height * 1000 + 0.3) / 1000 - BURIED if is_short else post[1].y)
        return 2 + self.ground.work_done - work


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def tile_at(texel: cython.double, low: cython.int, high: cython.int) -> cython.int:
    return cython.cast(cython.int, clamped(floor(texel / TILE), low, high))
