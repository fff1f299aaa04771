"""The cost layer: a grid as one profile finds it at one moment, which is all that searches read.

A layer makes each tile when it is first asked for. Profiles that price the ground alike keep their
tiles in one `TileCache`, and all of one width share those that no zone or material changes. An edit
only stamps the tiles that it touches, and a cached tile serves a layer if neither is older than
that stamp. So an edit costs what it touches, and a search that began before it keeps its world.
"""

import cython
from cython.cimports.libc.math import INFINITY, ceil, floor
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.zeronav_async._geometry.blocks import BLOCK_BYTES
from cython.cimports.zeronav_async._geometry.containers import add_key, refill
from cython.cimports.zeronav_async._geometry.phased_kernel import advance
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import Bounds, bounds_of, grown, overlaps
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    CellLayout,
    Cells,
    in_cells,
    is_symmetric,
    moved,
    round_centers,
    unpacked,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter
from cython.cimports.zeronav_async._grid.layer import (
    MAX_CHEAP_AREAS,
    SLOT_BITS,
    SLOTS_IN_A_PAGE,
    CellRange,
    LinkTile,
    TileSlot,
    known_slot,
    slot_of,
    tile_counts,
    tile_index,
)
from cython.cimports.zeronav_async._grid.moves import BACKWARDS, BOTH_WAYS, FORWARDS, bit
from cython.cimports.zeronav_async._grid.tile_builder import TileBuilder
from cython.cimports.zeronav_async._grid.tiles import (
    LAST,
    TILE_BITS,
    TILE_SIDE,
    Tile,
    release_tile,
)
from cython.cimports.zeronav_async._search.link_edges import LinkEdges, link_edge_at
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts, forbids
from cython.cimports.zeronav_async._world.zones import zone_at
from cython.operator import dereference

MAX_STAMPED = cython.declare(cython.Py_ssize_t, 1 << 14)  # A larger edit stamps all at once.
SLOT_WORK = cython.declare(cython.int, 6)
TILE_WORK = cython.declare(cython.int, 120)
BYTES_FOR_A_UNIT = cython.declare(cython.int, 16)  # Fresh memory is slow to touch.
LINK_WORK = cython.declare(cython.int, 30)

FORWARD_STEPS, BACKWARD_STEPS, EITHER_WAY = FORWARDS, BACKWARDS, BOTH_WAYS

NO_LINKS = cython.declare(LinkTile)
NO_SLOTS = cython.declare(TileSlot[64])


def cells_near(layout: cython.pointer[cython.const[CellLayout]], bounds: Bounds) -> CellRange:
    """Return the cells whose steps may meet a box. It is empty if they are off the grid."""
    margin = 1.51 if layout.stagger else 1.01
    low, high, size = in_cells(layout, bounds.low), in_cells(layout, bounds.high), layout.size
    return CellRange(
        Cell(
            cython.cast(cython.int, clamp(ceil(low.x - margin), 0, size.x)),
            cython.cast(cython.int, clamp(ceil(low.y - margin), 0, size.y)),
            cython.cast(cython.int, clamp(ceil(low.z - margin), 0, size.z)),
        ),
        Cell(
            cython.cast(cython.int, clamp(floor(high.x + margin), -1, size.x - 1)),
            cython.cast(cython.int, clamp(floor(high.y + margin), -1, size.y - 1)),
            cython.cast(cython.int, clamp(floor(high.z + margin), -1, size.z - 1)),
        ),
    )


@cython.cfunc
@cython.nogil
def zeros(count: cython.size_t, size: cython.size_t) -> cython.p_char:
    memory = cython.cast(cython.p_char, calloc(count, size))
    if not memory:
        with cython.gil:
            raise MemoryError("no memory is left for a search")
    return memory


@cython.final
@cython.cclass
class TileStamps:
    """When each tile of one grid last changed, in one runtime."""

    def __cinit__(self, cells: Cells):
        self.layout = cells.layout
        tiles = tile_counts(cython.address(self.layout))
        memory = zeros(tiles.x * tiles.y * tiles.z, cython.sizeof(uint64_t))
        self.changed_in = cython.cast(cython.pointer[uint64_t], memory)

    def __dealloc__(self):
        free(self.changed_in)

    def touch(self, bounds: tuple):
        layout = cython.address(self.layout)
        cells = cells_near(layout, bounds_of(bounds))
        low, high, tiles = cells.low, cells.high, tile_counts(layout)
        self.now += 1
        columns = (high.x >> TILE_BITS) - (low.x >> TILE_BITS) + 1
        rows = (high.z >> TILE_BITS) - (low.z >> TILE_BITS) + 1
        if columns * rows * (high.y - low.y + 1) > MAX_STAMPED:
            self.all_changed_in = self.now
            return
        for y in range(low.y, high.y + 1):
            for row in range(rows):
                first = tile_index(tiles, Cell(low.x, y, low.z + row * TILE_SIDE))
                for column in range(columns):
                    self.changed_in[first + column] = self.now


@cython.final
@cython.cclass
class TileCache:
    def __cinit__(self, stamps: TileStamps):
        tiles = tile_counts(cython.address(stamps.layout))
        memory = zeros(tiles.x * tiles.y * tiles.z, cython.sizeof(cython.p_void))
        self.stamps, self.tiles = stamps, cython.cast(cython.pointer[cython.pointer[Tile]], memory)
        self.count = tiles.x * tiles.y * tiles.z

    def __dealloc__(self):
        for index in range(self.count):
            release_tile(self.tiles[index])
        free(self.tiles)

    def shrink(self, blocks: cython.Py_ssize_t) -> bool:
        """Free some tiles, and take in no new ones there. Return whether any are left."""
        budget = blocks * BLOCK_BYTES
        while self.count and budget > 0:
            self.count -= 1
            tile = self.tiles[self.count]
            budget -= tile.nbytes if tile else cython.sizeof(cython.p_void)
            release_tile(tile)
        return self.count > 0

    def is_current(self, index, version):
        """Whether a tile has not changed since a version."""
        changed_in = max(self.stamps.changed_in[index], self.stamps.all_changed_in)
        return index < self.count and version >= changed_in

    def find(self, index, version):
        tile = self.tiles[index] if self.is_current(index, version) else cython.NULL
        return tile if tile and self.is_current(index, tile.made_in) else cython.NULL

    def keep(self, index, tile):
        if self.is_current(index, tile.made_in):
            tile.references += 1
            release_tile(self.tiles[index])
            self.tiles[index] = tile


@cython.final
@cython.cclass
class LinkTiles:
    """Finds link edges by the tiles of their ends."""

    def __init__(self, cells: Cells, edges: LinkEdges):
        self.layout, self.edges = cells.layout, edges
        self.next_ends.resize(2 * edges.count + 1)

    def step(self, work: cython.Py_ssize_t) -> int:
        layout = cython.address(self.layout)
        while work > 0 and self.ends_done < 2 * self.edges.count:
            end = self.ends_done
            cell = unpacked(layout, link_edge_at(self.edges, end >> 1).codes[end & 1])
            index = tile_index(tile_counts(layout), cell)
            add_key(self.tiles, index)
            tile = cython.address(self.tiles[index])
            tile.lines[0][cell.z & LAST] |= bit(cell.x & LAST)
            tile.lines[1][cell.x & LAST] |= bit(cell.z & LAST)
            self.ends_done += 1
            self.next_ends[end + 1], tile.first_end = tile.first_end, end + 1
            work -= SLOT_WORK
        return max(work, 0) if self.ends_done == 2 * self.edges.count else -1


@cython.final
@cython.cclass
class CostLayer:
    """No metre costs less than `lowest_rate`. `TileBuilder` says what the last two do."""

    def __init__(
        self,
        grid_filter: GridFilter,
        zone_costs: ZoneCosts | None,
        lowest_rate: cython.double,
        max_rate: cython.double,
        direction: cython.int = FORWARDS,
    ):
        self.filter, self.zone_costs = grid_filter, zone_costs
        self.layout = cython.address(grid_filter.cells.layout)
        self.lowest_rate, self.is_relaxed = min(lowest_rate, max_rate), max_rate < INFINITY
        self.plain_rate = self.lowest_rate
        direction = FORWARDS if is_symmetric(grid_filter.cells) else direction
        self.builder, self.building = TileBuilder(grid_filter, zone_costs, max_rate, direction), -1
        self.tiles = tiles = tile_counts(self.layout)
        pages = (tiles.x * tiles.y * tiles.z >> SLOT_BITS) + 1
        refill(self.pages, pages, cython.address(NO_SLOTS[0]))

    def __dealloc__(self):
        for page in self.pages:
            drop_page(page)

    @property
    def kind(self) -> tuple:
        """It is equal for layers that find bare ground alike."""
        return self.filter.fit, self.builder.direction

    def share(self, cache: TileCache | None, bare_cache: TileCache, version: uint64_t):
        """`version` is the stamps' `now` as of the filter and zones."""
        self.cache, self.bare_cache, self.version = cache, bare_cache, version

    def list_cheap_areas(self, plain_rate: cython.double):
        """If few zones cost less than 1, the heuristic need not take all ground to be as cheap."""
        last = moved(self.layout.size, Cell(-1, -1, -1))
        grid = round_centers(self.layout, Cell(0, 0, 0), last)
        self.zone_costs.gather(grid, self.zone_costs.found)
        count = 0
        for effect in self.zone_costs.found:
            if effect.multiplier < 1:
                if count == MAX_CHEAP_AREAS:
                    return
                # A step is priced at its midpoint, so it may begin outside.
                self.cheap_areas[count] = grown(effect.shape.bounds, self.layout.cell_size)
                count += 1
        self.plain_rate, self.cheap_area_count = plain_rate, count

    def add_links(self, links: LinkTiles):
        """Call this before any tile is asked for. The links must be complete."""
        refill(self.open_links, links.edges.count, -1)
        self.links = links

    @property
    def tiles_left(self) -> int:
        """At most this many are missing."""
        return max(self.tiles.x * self.tiles.y * self.tiles.z - self.completed, 0)

    def step(self, work: cython.Py_ssize_t) -> int:
        """Make every tile and ask every link, after which threads may read it side by side."""
        tiles = self.tiles.x * self.tiles.y * self.tiles.z
        total = tiles + cython.cast(cython.Py_ssize_t, self.open_links.size())
        while work > 0 and self.completed < total:
            if self.completed < tiles:
                self.completed += (
                    slot_of(self, self.completed, cython.address(work)).tile != cython.NULL
                )
            else:
                self.is_link_open(self.completed - tiles)
                self.completed += 1
                work -= LINK_WORK
            work -= 1
        return max(work, 0) if self.completed == total else -1

    def freeze(self):
        """Let go of the zones and links, which it would keep alive. It makes no more tiles."""
        self.zone_costs = self.builder = self.links = None

    def shrink(self, blocks: cython.Py_ssize_t) -> bool:
        """Once nothing reads it, free some of its tiles. Return whether any are left."""
        while blocks > 0 and not self.pages.empty():
            blocks -= 4 * drop_page(self.pages.back())
            self.pages.pop_back()
        return not self.pages.empty()

    def fill(self, index, work):
        # The builder may have stopped in a tile for another search, which must not lose that work.
        if self.building >= 0 and not self.build(self.building, work):
            return known_slot(self, index)
        if known_slot(self, index).tile:
            return known_slot(self, index)
        work[0] -= SLOT_WORK
        tile = self.cache.find(index, self.version) if self.is_shared(index) else cython.NULL
        if not tile and self.is_bare(index):
            tile = self.bare_cache.find(index, self.version)
        if tile:
            self.hold(index, tile)
        else:
            self.builder.begin(self.corner_of(index))
            self.build(index, work)
        return known_slot(self, index)

    def build(self, index, work):
        """Go on with the tile that the builder has begun, and return whether it is done."""
        self.building = -1  # If memory runs out, the tile is begun afresh.
        # A caller may spend all its work on the way here each time, and must still get on.
        work[0] = advance(self.builder, max(work[0], 1))
        if work[0] < 0:
            self.building = index
            return False
        tile = self.builder.finish()
        work[0] -= 0 if self.builder.is_twin else TILE_WORK + tile.nbytes // BYTES_FOR_A_UNIT
        tile.made_in = self.version
        try:
            self.hold(index, tile)
        finally:
            release_tile(tile)
        if self.is_shared(index):
            self.cache.keep(index, tile)
        if self.is_bare(index):
            self.bare_cache.keep(index, tile)
        return True

    def is_shared(self, index):
        """Whether a tile is the same for every layer of this pricing."""
        return self.cache is not None and (
            self.zone_costs is None or not has_own_zones(self.zone_costs, self.window_of(index))
        )

    def is_bare(self, index):
        """Whether no zone or material makes a tile differ from the ground's own, for this body."""
        if self.bare_cache is None or not self.filter.multipliers.empty():
            return False
        if self.zone_costs is not None:
            self.zone_costs.gather(self.window_of(index), self.zone_costs.found)
        return self.zone_costs is None or self.zone_costs.found.empty()

    def window_of(self, index):
        corner = self.corner_of(index)
        low, high = moved(corner, Cell(-1, -1, -1)), moved(corner, Cell(TILE_SIDE, 1, TILE_SIDE))
        return round_centers(self.layout, low, high)

    def hold(self, index, tile):
        page = cython.address(self.pages[index >> SLOT_BITS])
        if page[0] == NO_SLOTS:
            memory = zeros(SLOTS_IN_A_PAGE, cython.sizeof(TileSlot))
            page[0] = cython.cast(cython.pointer[TileSlot], memory)
        slot = TileSlot(tile, cython.address(NO_LINKS), self.roots.size())
        self.roots.resize(slot.first_region + tile.region_count)
        for region in range(slot.first_region, self.roots.size()):
            self.roots[region] = region
        if self.links is not None:
            found = self.links.tiles.find(index)
            if found != self.links.tiles.end():
                slot.links = cython.address(dereference(found).second)
        tile.references += 1
        known_slot(self, index)[0] = slot
        return 0

    def is_link_open(self, link_edge):
        """Whether no zone forbids either of a link's own ends."""
        if self.open_links[link_edge] < 0:
            ends = link_edge_at(self.links.edges, link_edge).ends
            self.open_links[link_edge] = self.is_relaxed or not (
                forbids(self.zone_costs, ends[0]) or forbids(self.zone_costs, ends[1])
            )
        return self.open_links[link_edge]

    def corner_of(self, index):
        row = index // self.tiles.x
        x, z = index % self.tiles.x, row % self.tiles.z
        return Cell(x << TILE_BITS, row // self.tiles.z, z << TILE_BITS)


@cython.cfunc
@cython.exceptval(check=False)
def drop_page(page: cython.pointer[TileSlot]) -> cython.bint:
    """Return whether there was one."""
    if page == NO_SLOTS:
        return False
    for slot in range(SLOTS_IN_A_PAGE):
        release_tile(page[slot].tile)
    free(page)
    return True


@cython.cfunc
@cython.nogil
def has_own_zones(zone_costs: ZoneCosts, window: Bounds) -> cython.bint:
    """Whether a box that this search excludes, or a blocker that it ignores, is near."""
    window = grown(window, 1.5 * zone_costs.radius)
    for index in range(zone_costs.excluded.size()):
        if overlaps(cython.address(zone_costs.excluded[index].bounds), cython.address(window)):
            return True
    zone_costs.slots.clear()
    if not zone_costs.ignored.empty():
        zone_costs.index.tree.collect(window, zone_costs.slots)
    for slot in zone_costs.slots:
        if zone_costs.ignored.count(zone_at(zone_costs.index, slot).serial):
            return True
    return False
