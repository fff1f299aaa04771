# The jumps of jump point search (Harabor and Grastien, 2011 and 2014), over a cost layer's tiles.
#
# Across even ground the pruning rule leaves a straight move nothing but to go on, so a scan skips
# to the next stop in one operation on a word. A sweep moves diagonally, or along Z where there are
# no diagonals, and scans from every cell. To end a jump early is always safe: that cell is queued.

from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t

from zeronav_async._geometry.bits cimport leading_zeros, trailing_zeros
from zeronav_async._geometry.prefetch cimport prefetch
from zeronav_async._grid.astar cimport GOAL_LINES, AStar, GoalCell, relax
from zeronav_async._grid.cells cimport Cell, key_of_cell, moved
from zeronav_async._grid.layer cimport CellRange, TileSlot, slot_of, tile_index
from zeronav_async._grid.moves cimport (
    CUT_CORNERS, EAST, LENGTHS, OFFSETS, STILL, STRAIGHT_ONLY, WEST, bit, flat_move, flat_successors,
)
from zeronav_async._grid.records cimport reached_record
from zeronav_async._grid.tiles cimport LAST, TILE_BITS, Tile, TileLine, first_column, is_open_in, open_square
from zeronav_async._search.heuristics cimport octile_distance
from zeronav_async._search.open_list cimport Node

cdef enum:
    PAUSED = -1
    NEVER = 1 << 30
    # These bound the time of one expansion.
    LONGEST_SCAN = 8192
    MOST_CROSSINGS = 1024
    LONGEST_SWEEP = 96
    MOST_GOALS_IN_LINE = 8
    LINES_AHEAD = 4  # This many fill a line of the cache.

cdef struct Jump:  # It is where a sweep or scan has got to.
    Cell cell
    size_t index
    TileSlot* slot
    double cost
    double step  # A straight step costs this.
    int longest_scan
    int tiles_crossed
    int drift_x, drift_z


cdef inline int longest_scan(AStar search, double step) noexcept nogil:
    """A short search must not make the tiles of a whole row, so no scan outruns its estimate."""
    return <int>min(search.entry.estimate / step + 8, LONGEST_SCAN)


cdef inline int cells_to(int low, int high, int start, int sign) noexcept nogil:
    """Return after how many steps along an axis a range is met."""
    return NEVER if (start >= high if sign > 0 else start <= low) else max(low - start if sign > 0 else start - high, 1)


cdef inline int cells_to_goals(const CellRange* goals, Cell cell, Cell to) noexcept nogil:
    """Return after how many steps a jump may meet the cell that is aimed at, or have it in line."""
    cdef int across = cells_to(goals.low.x, goals.high.x, cell.x, to.x)
    cdef int along = cells_to(goals.low.z, goals.high.z, cell.z, to.z)
    if not goals.low.y <= cell.y <= goals.high.y:
        return NEVER
    if to.x and to.z:
        return NEVER if max(across, along) == NEVER else min(across, along)
    return across if to.x else along


cdef inline int cells_to_next_goal(AStar search, Cell cell, int sign, bint is_along_z, int least, int most) noexcept nogil:
    """Return how far along a line the next of several goals may be, from `least` to `most`."""
    cdef int index = search.goal_lines[is_along_z * GOAL_LINES + <uint32_t>(cell.x if is_along_z else cell.z) % GOAL_LINES]
    cdef int ahead, left = MOST_GOALS_IN_LINE
    cdef const GoalCell* goal
    while index >= 0:
        goal, left = &search.goals[index], left - 1
        if left < 0:
            return least
        ahead = sign * (goal.cell.z - cell.z if is_along_z else goal.cell.x - cell.x)
        if goal.cell.y == cell.y and (goal.cell.x == cell.x if is_along_z else goal.cell.z == cell.z) and ahead >= least:
            most = min(most, ahead)
        index = goal.next[is_along_z]
    return most


cdef inline int scan(AStar search, Jump* jump, int sign, bint is_along_z, int most) except -2 nogil:
    """Queue the next jump point along X or Z, or the cell `most` ahead. Return 0, or PAUSED."""
    if not search.goal_lines.empty():
        most = cells_to_next_goal(search, jump.cell, sign, is_along_z, 1, most)
    cdef int x = jump.cell.x, z = jump.cell.z
    cdef int start = z if is_along_z else x, line = (x if is_along_z else z) & LAST
    cdef int corner = start & ~LAST
    cdef uint32_t ahead = (UINT32_MAX - 1) << (start & LAST) if sign > 0 else bit(start & LAST) - 1
    cdef uint64_t beyond = 1ULL << (LAST + 2) if sign > 0 else 1
    cdef Py_ssize_t onward = sign * (search.layer.tiles.x if is_along_z else 1)
    cdef int tiles = (most - 2 - (~start & LAST if sign > 0 else start & LAST)) >> TILE_BITS, tiles_left = tiles
    cdef TileSlot* slot = jump.slot
    cdef size_t index = jump.index
    cdef size_t place_in_tile = first_column(search.layout.size.z) + line if is_along_z else line + 1
    cdef int drift = LINES_AHEAD * (jump.drift_x if is_along_z else jump.drift_z)
    cdef const TileLine* cells
    cdef uint32_t stops
    while True:
        cells = &slot.tile.rows[0] + place_in_tile
        prefetch(cells + drift)  # The sweep's later scans cross the same tiles.
        stops = (cells.stops[sign < 0] | slot.links.lines[is_along_z][line]) & ahead
        if stops | ~cells.open & beyond or tiles_left < 0:
            break
        index, corner, ahead, tiles_left = index + onward, corner + sign * (LAST + 1), UINT32_MAX, tiles_left - 1
        slot = slot_of(search.layer, index, &search.work)
        if not slot.tile:
            return PAUSED
    jump.tiles_crossed += tiles - tiles_left
    # With no stop, this is the first cell of the next tile.
    cdef int place = trailing_zeros(stops | 1ULL << 32) if sign > 0 else 62 - leading_zeros(2ULL * stops | 1)
    cdef bint is_open = cells.open >> (place + 1) & 1
    cdef int distance = sign * (corner + place - start)
    if not is_open and distance <= most:
        return 0
    distance = min(distance, most)
    cdef Cell cell = Cell(x if is_along_z else x + sign * distance, jump.cell.y, z + sign * distance if is_along_z else z)
    cdef int move = flat_move(0, sign) if is_along_z else flat_move(sign, 0)
    return relax(search, cell, jump.cost + distance * jump.step, move, search.entry.code)


cdef inline int longest_sweep(AStar search, const Jump* jump, int move) noexcept nogil:
    """A sweep that leads away from the goal waits its turn, or open ground is swept to its edge."""
    if search.seeks_every_goal and not search.goal_lines.empty():
        return min(jump.longest_scan, <int>LONGEST_SWEEP)
    cdef Cell cell = jump.cell, to = OFFSETS[move]
    cdef int x = cell.x - search.heuristic.aim.x, z = cell.z - search.heuristic.aim.z
    cdef double left = octile_distance(x, 0, z, search.step_lengths)
    cdef double loss = LENGTHS[move] + octile_distance(x + to.x, 0, z + to.z, search.step_lengths) - left
    cdef int steps = <int>min((left / 4 + 2) / (loss + 1e-3) + 1, LONGEST_SWEEP)
    return min(steps, cells_to_goals(&search.aim_cell, cell, to))


cdef inline int sweep(AStar search, Jump* jump, int dx, int dz) except -2 nogil:
    """The first step must be allowed. Return 0, or PAUSED."""
    cdef int move = flat_move(dx, dz), steps = longest_sweep(search, jump, move), x, z
    cdef uint32_t natural = bit(move) | bit(flat_move(dx, 0)) | bit(flat_move(0, dz))
    cdef double step = LENGTHS[move] * jump.step
    cdef bint cuts = search.rule == CUT_CORNERS
    cdef const Tile* tile = jump.slot.tile
    jump.drift_x, jump.drift_z = dx, dz
    while True:
        x, z = (jump.cell.x & LAST) + dx, (jump.cell.z & LAST) + dz
        jump.cell.x, jump.cell.z, jump.cost = jump.cell.x + dx, jump.cell.z + dz, jump.cost + step
        if (x | z) & ~LAST:
            jump.index = tile_index(search.layer.tiles, jump.cell)
            jump.slot = slot_of(search.layer, jump.index, &search.work)
            tile, x, z = jump.slot.tile, x & LAST, z & LAST
            if not tile:
                return PAUSED
        steps -= 1
        search.work -= 4
        # A cell that no jump may pass stops the scans from both sides.
        if (
            not steps
            or jump.tiles_crossed > MOST_CROSSINGS
            or (tile.rows[z + 1].stops[0] & tile.rows[z + 1].stops[1] | jump.slot.links.lines[0][z]) >> x & 1
            or not (search.goal_lines.empty() or cells_to_next_goal(search, jump.cell, 1, False, 0, 1))
            or (cuts and flat_successors(CUT_CORNERS, move, open_square(tile, x, z)) & ~natural)
        ):
            return relax(search, jump.cell, jump.cost, move, search.entry.code)
        if scan(search, jump, dx or 1, False, jump.longest_scan):
            return PAUSED
        if scan(search, jump, dz if dx else -1, dx != 0, jump.longest_scan):
            return PAUSED
        if not is_open_in(tile, x + dx, z + dz) & (cuts | is_open_in(tile, x + dx, z) & is_open_in(tile, x, z + dz)):
            return 0


cdef inline bint is_scan(AStar search, int move) noexcept nogil:
    return not OFFSETS[move].z or (search.rule != STRAIGHT_ONLY and not OFFSETS[move].x)


cdef inline int jump_on(AStar search, const Jump* jump, uint32_t moves) except -2 nogil:
    """Return 0, or PAUSED."""
    cdef int move, state = 0
    cdef const CellRange* goals = &search.aim_cell
    cdef bint is_in_row = goals.low.z <= jump.cell.z <= goals.high.z
    cdef bint is_in_column = goals.low.x <= jump.cell.x <= goals.high.x
    cdef Cell to
    cdef Jump moving
    cdef int most
    while moves and not state:
        move = trailing_zeros(moves)
        moves &= moves - 1
        to, moving, most = OFFSETS[move], jump[0], jump.longest_scan
        if not is_scan(search, move):
            state = sweep(search, &moving, to.x, to.z)
        else:
            if is_in_row if to.x else is_in_column:
                most = min(most, cells_to_goals(goals, jump.cell, to))
            state = scan(search, &moving, to.x + to.z, to.z != 0, most)
        search.work -= moving.tiles_crossed // 2
    return state


cdef inline int straightest_arrival(AStar search, const Jump* jump, int arrival) noexcept nogil:
    """Replace a sweep's step by a scan's that ties with it, or each cell beside a zone would sweep."""
    cdef Cell to = OFFSETS[arrival], back
    cdef int[2] scans = [flat_move(to.x, 0) if to.x else WEST, flat_move(0, to.z) if to.x else EAST]
    cdef const Node* node
    cdef int move
    for move in scans:
        back = OFFSETS[2 * STILL - move]
        if is_open_in(jump.slot.tile, (jump.cell.x & LAST) + back.x, (jump.cell.z & LAST) + back.z):
            node = reached_record(search.open_list, key_of_cell(&search.layout, moved(jump.cell, back)))
            if node and node.cost + jump.step <= jump.cost * (1 + 1e-14):
                return move
    return arrival
