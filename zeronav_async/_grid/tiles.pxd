# A tile of a cost layer: all that a search needs to know of 32 by 32 cells on one level.
#
# It never changes, and is one allocation. Its window also holds the ring of cells round it, so a
# cell's steps are read without a look at any other tile. X and Z count from the tile's corner.

from libc.stdint cimport int8_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free

from zeronav_async._geometry.bits cimport count_ones
from zeronav_async._grid.moves cimport (
    FIRST_FLAT, MOVES, OFFSETS, STILL, Payer, StepRule, as_moves, bit, straight_cost, successors,
)

cdef enum:
    TILE_BITS = 5
    TILE_SIDE = 32
    LAST = TILE_SIDE - 1
    WINDOW = TILE_SIDE + 2
    NO_EXIT = 0xFFFF

cdef struct TileLine:  # It is a row or a column, with a bit for each cell.
    uint64_t open  # It begins one cell early, as the window does.
    uint32_t stops[2]  # Scans up and down the line end at these.

cdef struct CellMarks:  # They have a bit for each cell of a row.
    uint32_t halts  # No jump passes these.
    uint32_t uneven  # The steps round these differ in cost, so none may be pruned.
    uint32_t priced  # A zone's face is near these, so each of their steps has its own price.
    uint32_t climbs  # These may have a step to another level.
    uint32_t run_starts  # A run is a stretch of cells that steps along X join.
    uint16_t first_run
    uint16_t first_priced

# A region is a part of a tile within which a walker can get anywhere.
cdef struct RegionExit:  # It is a cell of another tile that a region leads to.
    int8_t x
    int8_t y
    int8_t z
    int8_t ways  # It is a `Direction`. Across a ledge, the cell may be of the same tile.
    uint16_t next

# A rough cell has only flat steps, priced by halves. These have a bit for each, in reading order.
cdef struct RoughSteps:
    uint8_t on_page  # These stay on the page of the cell's record in an open list.
    uint8_t off_page
    uint8_t unpruned  # It has none of them amid even ground with no wall, and else all.

cdef enum:  # These are the three steps towards each side.
    TO_NORTH = 0x07
    TO_WEST = 0x29
    TO_EAST = 0x94
    TO_SOUTH = 0xE0

cdef struct Tile:
    uint64_t made_in
    size_t nbytes
    int references
    bint has_forbidders
    int region_count
    const uint16_t* regions  # It is indexed by run.
    const uint16_t* first_exits
    const RegionExit* exits
    const double* prices  # A row of them has the set of moves in place of STILL.
    const uint64_t* levels  # With climbs, these are the open bits below and then above.
    const CellMarks* marks
    const double* halves  # A cell adds this to a straight step.
    const RoughSteps* rough_steps  # They are laid out as the halves are, if those differ.
    const double* lengths
    Payer payer
    int stride  # It is 1, or 0 if all cells share one value.
    int depth  # The tile has this many rows, which is fewer on a thin grid.
    TileLine rows[WINDOW]  # Only those of its window are allocated. Columns follow, unless it has one row.


cdef inline void release_tile(Tile* tile) noexcept nogil:
    if tile:
        tile.references -= 1
        if not tile.references:
            free(tile)


cdef inline size_t first_column(int grid_depth) noexcept nogil:
    """Return how many lines into a tile its columns begin."""
    return min(grid_depth, <int>TILE_SIDE) + 2


cdef inline bint is_open_in(const Tile* tile, int x, int z) noexcept nogil:
    return tile.rows[z + 1].open >> (x + 1) & 1


cdef inline uint32_t square_of(uint64_t north, uint64_t own, uint64_t south, int x) noexcept nogil:
    return north >> x & 7 | (own >> x & 7) << 3 | (south >> x & 7) << 6


cdef inline uint32_t open_square(const Tile* tile, int x, int z) noexcept nogil:
    return square_of(tile.rows[z].open, tile.rows[z + 1].open, tile.rows[z + 2].open, x)


cdef inline uint32_t open_around(const Tile* tile, int x, int z) noexcept nogil:
    """Return the block of 27 cells. Other levels are left out where no step leads to them."""
    cdef uint32_t around = open_square(tile, x, z) << FIRST_FLAT
    cdef const uint64_t* level
    if tile.marks[z].climbs >> x & 1:
        level = tile.levels + z
        around |= square_of(level[0], level[1], level[2], x)
        level += tile.depth + 2
        around |= square_of(level[0], level[1], level[2], x) << 2 * FIRST_FLAT
    return around


cdef inline const double* half_at(const Tile* tile, int x, int z) noexcept nogil:
    return tile.halves + (z * WINDOW + x) * tile.stride


cdef inline const double* prices_at(const Tile* tile, int x, int z) noexcept nogil:
    """Return what each move from a cell costs, or NULL if that follows from the halves."""
    cdef uint32_t priced = tile.marks[z].priced
    if not priced >> x & 1:
        return NULL
    cdef int row = tile.marks[z].first_priced + count_ones(priced & (bit(x) - 1))
    return tile.prices + (row * MOVES if tile.levels else (row - 1) * FIRST_FLAT)


cdef inline uint32_t moves_from(const Tile* tile, int x, int z, StepRule rule) noexcept nogil:
    cdef const double* prices = prices_at(tile, x, z)
    cdef RoughSteps steps
    if prices:
        return <uint32_t>prices[<int>STILL]
    if not tile.rough_steps or not (tile.marks[z].halts & ~tile.marks[z].climbs) >> x & 1:
        return successors(rule, STILL, open_around(tile, x, z))
    steps = tile.rough_steps[z * WINDOW + x]
    return as_moves(steps.on_page | steps.off_page)


cdef inline double step_cost(const Tile* tile, int x, int z, int move) noexcept nogil:
    """The move must be allowed."""
    cdef const double* prices = prices_at(tile, x, z)
    if prices:
        return prices[move]
    cdef const double* half = half_at(tile, x, z)
    cdef int onward = (OFFSETS[move].y * (tile.depth + 2) + OFFSETS[move].z) * WINDOW + OFFSETS[move].x
    return tile.lengths[move] * straight_cost(tile.payer, half[0], half[onward * tile.stride])


cdef inline int run_at(const CellMarks* row, int x) noexcept nogil:
    return row.first_run + count_ones(<uint32_t>(row.run_starts << (LAST - x))) - 1


cdef inline int region_at(const Tile* tile, int x, int z) noexcept nogil:
    return 0 if tile.region_count == 1 else tile.regions[run_at(tile.marks + z, x)]
