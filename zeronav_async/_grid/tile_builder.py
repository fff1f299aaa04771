"""Resolves walls, thin walls, clearance, materials and zones into one tile of a cost layer.

It works on a window of three levels, of which 1 is the tile's own, and of 34 rows and columns,
whose first and last belong to the neighbours. A zone that covers all of a cell's neighbours scales
or closes that cell. Nearer to a zone's face, each step is priced as `edge_cost` says. So the tile
gives every step exactly the cost that the rules do.
"""

import cython
from cython.cimports.libc.float import DBL_MIN
from cython.cimports.libc.math import INFINITY, ceil, floor
from cython.cimports.libc.stdint import UINT32_MAX, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import malloc
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.zeronav_async._geometry.bits import count_ones, trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import Bounds, lerp, overlaps
from cython.cimports.zeronav_async._geometry.solids import (
    Shape,
    contains,
    encloses,
    meets_square,
    work_of,
)
from cython.cimports.zeronav_async._grid.cells import (
    COLUMNS,
    ROWS,
    SQUARES,
    Cell,
    can_climb,
    center_of,
    in_cells,
    lean_of,
    moved,
    round_centers,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter, has_one_cost, own_cost
from cython.cimports.zeronav_async._grid.moves import (
    ALL_OPEN,
    BACKWARDS,
    BOTH_CELLS,
    BOTH_WAYS,
    FIRST_FLAT,
    MOVES,
    OFFSETS,
    STILL,
    as_moves,
    as_steps,
    bit,
    flat_successors,
    lengths_of,
    payer_of,
    step_rule,
    straight_cost,
    successors,
)
from cython.cimports.zeronav_async._grid.regions import RegionFinder
from cython.cimports.zeronav_async._grid.sides import cells_with_step
from cython.cimports.zeronav_async._grid.tile_builder import (
    COMPARING,
    FENCING,
    JOINING,
    PRICING,
    RATING,
    READING,
    SCALING,
    SURVEYING,
    TWINS,
    ZONING,
)
from cython.cimports.zeronav_async._grid.tiles import (
    LAST,
    TILE_BITS,
    TILE_SIDE,
    TO_EAST,
    TO_NORTH,
    TO_SOUTH,
    TO_WEST,
    WINDOW,
    CellMarks,
    RegionExit,
    RoughSteps,
    Tile,
    TileLine,
    open_square,
    release_tile,
    square_of,
)
from cython.cimports.zeronav_async._world.zone_costs import (
    FORBIDS,
    SCALES,
    ZoneCosts,
    add_effect,
    edge_cost,
    no_effects,
)

# Among more uneven cells than this, jumps are too short to pay for themselves.
MAX_HALTS = cython.declare(cython.int, 128)
ROW_WORK = cython.declare(cython.int, 8)
MOST_ZONE_WORK = cython.declare(cython.int, 3000)


@cython.final
@cython.cclass
class TileBuilder(PhasedKernel):
    """With a finite `max_rate` it relaxes the world: no zone forbids, and no metre costs more.

    Going backwards, each step stands for the one back. Going both ways, for the cheaper of the two.
    """

    def __init__(self, grid_filter: GridFilter, zone_costs: ZoneCosts | None, max_rate, direction):
        self.filter, self.zone_costs, self.regions = grid_filter, zone_costs, RegionFinder()
        self.layout = cython.address(grid_filter.cells.layout)
        self.max_half = max_rate * self.layout.cell_size / 2
        self.direction = direction
        self.window.depth = min(self.layout.size.z, TILE_SIDE)
        self.rows = self.window.depth + 2

    def __dealloc__(self):
        for index in range(TWINS):
            release_tile(self.twins[index])

    def begin(self, corner):
        self.corner, self.phase, self.index, self.count = corner, -1, 0, 0
        self.zone_row = 0
        self.climb = can_climb(self.filter.cells)
        low, high = self.cell_at(0, 0, 0), self.cell_at(2, WINDOW - 1, WINDOW - 1)
        self.meets_walls = self.filter.meets_walls(low, high)
        self.meets_sides = self.filter.meets_sides(low, high)
        memset(self.window.fenced, 0, cython.sizeof(self.window.fenced))
        memset(self.ground, 0, cython.sizeof(self.ground))
        memset(self.differing, 0, cython.sizeof(self.differing))
        memset(self.window.marks, 0, cython.sizeof(self.window.marks))

    def begin_phase(self):
        if self.phase == RATING:
            self.find_climbs()
            self.gather_effects()
            self.is_twin = self.find_twin()
            if self.is_twin:
                return -1
        lines = (1 + 2 * self.climb) * self.rows
        if self.phase == READING:
            return lines
        if self.phase == FENCING:
            return self.window.depth * self.meets_sides
        if self.phase == ZONING:
            return self.effects.size()
        if self.phase == PRICING:
            return self.list_priced_cells()
        if self.phase == COMPARING:
            return 0 if self.is_uniform else self.rows - 1
        if self.phase == JOINING:
            return self.regions.begin(cython.address(self.window), self.layout, self.climb)
        return -1 if self.phase > JOINING else lines * self.has_rates

    def visit(self, index):
        if self.phase == FENCING:
            return self.fence_row(index)
        if self.phase == ZONING:
            return self.draw_zone(cython.address(self.effects[index]))
        if self.phase == PRICING:
            return self.price_cell(index)
        if self.phase == COMPARING:
            return self.compare_rows(index)
        if self.phase == JOINING:
            return self.regions.follow(index)
        level: cython.int = 1 - self.climb + cython.cast(cython.int, index) // self.rows
        row: cython.int = cython.cast(cython.int, index) % self.rows
        if self.phase == READING:
            return self.read_row(level, row)
        if self.phase == SCALING:
            return self.scale_row(level, row)
        return self.survey_row(level, row) if self.phase == SURVEYING else self.rate_row(level, row)

    def cell_at(self, level, row, column):
        return moved(self.corner, Cell(column - 1, level - 1, row - 1))

    def line_at(self, level, row):
        """Return where a row begins in the arrays that hold a value for each cell."""
        return ((level - 1 + self.climb) * self.rows + row) * WINDOW

    def read_row(self, level, row):
        first = self.cell_at(level, row, 0)
        if 0 <= first.z < self.layout.size.z and 0 <= first.y < self.layout.size.y:
            self.ground[level][row] = self.filter.fitting_from(first, WINDOW, self.meets_walls)
        material_work: cython.int = self.filter.forbids * 2 * ROW_WORK * (1 + 2 * self.filter.high)
        return material_work + (ROW_WORK + 2 * self.filter.body.size() if self.meets_walls else 2)

    def find_climbs(self):
        below, own, above = (
            cython.address(self.ground[0][0]),
            cython.address(self.ground[1][0]),
            cython.address(self.ground[2][0]),
        )
        climbs: uint32_t = 0
        for z in range(self.window.depth * self.climb):
            near = below[z + 1] | above[z + 1]
            if self.layout.cut_corners:
                near |= below[z] | above[z] | below[z + 2] | above[z + 2]
                near |= near << 1 | near >> 1
            self.window.marks[z].climbs = (near & own[z + 1]) >> 1
            climbs |= self.window.marks[z].climbs
        self.climb = climbs != 0
        memcpy(self.window.open, self.ground, cython.sizeof(self.ground))

    def gather_effects(self):
        self.near.clear()
        self.effects.clear()
        if self.zone_costs is not None:
            self.zone_costs.gather(window_bounds(self, 1), self.near)
        own_steps, total = window_bounds(self, self.climb), no_effects()
        # No jump crosses hexagons or passes a thin wall, and steps read a half for each cell.
        is_irregular: cython.bint = self.layout.stagger != SQUARES or self.meets_sides
        self.has_rates, self.has_forbidders = is_irregular or not has_one_cost(self.filter), False
        is_even: cython.bint = not self.has_rates
        for effect in self.near:
            if effect.kind == SCALES or self.max_half == INFINITY:
                self.effects.push_back(effect)
                self.has_forbidders |= effect.kind == FORBIDS
                self.has_rates |= effect.kind != FORBIDS
                is_even &= effect.kind != FORBIDS and encloses(
                    effect.shape, cython.address(own_steps)
                )
                add_effect(
                    cython.address(total),
                    cython.address(effect),
                    self.zone_costs.cost_rules.conflict,
                )
        usual = self.filter.cells.usual_cost * self.layout.cell_size / 2
        self.is_uniform = not is_irregular
        self.half = self.scaled(usual, total if is_even else no_effects())
        if is_even:  # Whatever zones there are cover all of it, so no cell need be looked at.
            self.has_rates = False
            self.effects.clear()
            return 0
        size = self.line_at(2 + self.climb, 0)
        refill(self.ground_halves, size, usual)
        if self.has_rates:
            self.halves.resize(size)
            refill(self.sums, 0 if self.effects.empty() else size, no_effects())
            self.half = -1
        return 0

    def scaled(self, half, total):
        if total.avoided:
            half = self.zone_costs.cost_rules.avoid_cost * self.layout.cell_size / 2
        return min(half * total.multiplier, self.max_half)

    def find_twin(self):
        """Return whether an earlier tile is just like this one, as most are on open ground."""
        self.twin = cython.NULL
        if self.has_rates or not self.effects.empty():
            return False
        digest: uint64_t = 0
        for row in range(self.rows):
            digest = 31 * digest + self.ground[1][row]
        self.twin = cython.address(self.twins[(digest ^ digest >> 29) % (TWINS - 1) + self.climb])
        twin = self.twin[0]
        if not twin or twin.halves[0] != self.half or (twin.levels != cython.NULL) != self.climb:
            return False
        differing: uint64_t = 0
        for row in range(self.rows):
            differing |= twin.rows[row].open ^ self.ground[1][row]
            if self.climb:
                differing |= twin.levels[row] ^ self.ground[0][row]
                differing |= twin.levels[self.rows + row] ^ self.ground[2][row]
        return not differing

    def rate_row(self, level, row):
        halves = cython.address(self.ground_halves[self.line_at(level, row)])
        left: uint64_t = 0 if has_one_cost(self.filter) else self.ground[level][row]
        first, half_size = self.cell_at(level, row, 0), self.layout.cell_size / 2
        if self.filter.high:
            return rate_footprints(self.filter, first, left, half_size, halves)
        while left:
            column = trailing_zeros(left)
            left &= left - 1
            halves[column] = own_cost(self.filter, moved(first, Cell(column, 0, 0))) * half_size
        return 2 * ROW_WORK

    def fence_row(self, z):
        first, window = self.cell_at(1, z + 1, 1), cython.address(self.window)
        moves: cython.int = MOVES if self.climb else FIRST_FLAT
        for move in range((MOVES - moves) // 2, (MOVES + moves) // 2):
            to = OFFSETS[move]
            out: uint32_t = self.filter.stopped_by_sides(first, to)
            back: uint32_t = self.filter.stopped_by_sides(
                moved(first, to), OFFSETS[MOVES - 1 - move]
            )
            present: uint32_t = cells_with_step(self.layout, first, to) if move != STILL else 0
            window.fenced[z] |= (out | back) & present
            if self.direction == BOTH_WAYS:
                out = back = out & back
            elif self.direction == BACKWARDS:
                out, back = back, out
            window.stopped[0][move][z], window.stopped[1][move][z] = out & present, back & present
        if self.layout.stagger:  # A hexagon's steps tell nothing of the sides round those.
            window.fenced[z] = UINT32_MAX
        # Only prices can list the steps to other levels.
        window.marks[z].priced |= window.fenced[z] & window.marks[z].climbs
        return moves * (2 + 4 * self.climb) * (1 + self.filter.high)

    def possible_moves(self, x, z):
        """Leave out the two diagonals that a hexagon lacks."""
        if self.layout.stagger == ROWS:
            return ~as_moves(0x84 if lean_of(self.layout, z) < 0 else 0x21)
        if self.layout.stagger == COLUMNS:
            return ~as_moves(0xA0 if lean_of(self.layout, x) < 0 else 0x05)
        return UINT32_MAX

    def stopped_moves(self, x, z):
        stopped: uint32_t = 0
        moves: cython.int = (MOVES if self.climb else FIRST_FLAT) * (self.window.fenced[z] >> x & 1)
        for move in range((MOVES - moves) // 2, (MOVES + moves) // 2):
            stopped |= (self.window.stopped[0][move][z] >> x & 1) << move
        return stopped

    def draw_zone(self, effect):
        """A polygon of many sides takes several turns, each of a few rows."""
        shape, corner = effect.shape, self.corner
        low, high = (
            in_cells(self.layout, shape.bounds.low),
            in_cells(self.layout, shape.bounds.high),
        )
        first = cython.cast(cython.int, clamp(floor(low.x) - corner.x - 1, 0, WINDOW))
        stop = cython.cast(cython.int, clamp(ceil(high.x) - corner.x + 4, 0, WINDOW))
        first_row = cython.cast(cython.int, clamp(floor(low.z) - corner.z - 1, 0, self.rows))
        stop_row = cython.cast(cython.int, clamp(ceil(high.z) - corner.z + 4, 0, self.rows))
        row_work = 1 + (1 + self.climb) * (stop - first) * (1 + work_of(shape))
        first_row, self.zone_row = max(first_row, self.zone_row), 0
        if first_row + 1 + MOST_ZONE_WORK // row_work < stop_row:
            stop_row = self.zone_row = first_row + 1 + MOST_ZONE_WORK // row_work
            self.index -= 1
        for level in range(1 - self.climb, 2 + self.climb):
            for row in range(first_row, stop_row):
                for column in range(first, stop):
                    if not self.ground[level][row] >> column & 1:
                        continue
                    cell = self.cell_at(level, row, column)
                    if contains(shape, center_of(self.layout, cell)):
                        if effect.kind == FORBIDS:
                            self.window.open[level][row] &= ~(cython.cast(uint64_t, 1) << column)
                        else:
                            total = cython.address(self.sums[self.line_at(level, row) + column])
                            add_effect(total, effect, self.zone_costs.cost_rules.conflict)
                    if level == 1 and 0 < row <= TILE_SIDE and 0 < column <= TILE_SIDE:
                        block = block_round(self, cell)
                        if may_touch(shape, block) and not encloses(shape, cython.address(block)):
                            self.window.marks[row - 1].priced |= bit(column - 1)
        return 4 + row_work * (stop_row - first_row)

    def scale_row(self, level, row):
        line = self.line_at(level, row)
        for place in range(line, line + WINDOW):
            total = no_effects() if self.sums.empty() else self.sums[place]
            self.halves[place] = self.scaled(self.ground_halves[place], total)
        return ROW_WORK

    def list_priced_cells(self):
        self.priced_cells.clear()
        for z in range(self.window.depth if self.meets_sides or not self.effects.empty() else 0):
            self.window.marks[z].priced &= self.window.open[1][z + 1] >> 1
            left = self.window.marks[z].priced
            while left:
                self.priced_cells.push_back(z << TILE_BITS | trailing_zeros(left))
                left &= left - 1
        self.prices.resize(self.priced_cells.size() * (MOVES if self.climb else FIRST_FLAT))
        if not self.priced_cells.empty():
            memset(self.window.priced_moves, 0, cython.sizeof(self.window.priced_moves))
        return self.priced_cells.size()

    def price_cell(self, index):
        x, z = self.priced_cells[index] & LAST, self.priced_cells[index] >> TILE_BITS
        cell = self.cell_at(1, z + 1, x + 1)
        block = block_round(self, cell)
        self.near.clear()
        step_work: cython.Py_ssize_t = 1
        for effect in self.effects:
            if may_touch(effect.shape, block):
                self.near.push_back(effect)
                step_work += 1 + work_of(effect.shape)
        around: uint32_t = 0
        for level in range(1 - self.climb, 2 + self.climb):
            rows = cython.address(self.ground[level][z])
            around |= square_of(rows[0], rows[1], rows[2], x) << FIRST_FLAT * level
        left = successors(step_rule(self.layout), STILL, around) & self.possible_moves(x, z)
        work = 4 + self.effects.size() // 2 + count_ones(left) * step_work
        prices = self.prices.data() + (index * MOVES if self.climb else (index - 1) * FIRST_FLAT)
        payer, own = payer_of(self.layout, self.direction), self.line_at(1, z + 1) + x + 1
        moves: uint32_t = 0
        while left:
            move = trailing_zeros(left)
            left &= left - 1
            to, length = OFFSETS[move], lengths_of(self.layout)[move]
            other = self.line_at(1 + to.y, z + 1 + to.z) + x + 1 + to.x
            a, b = center_of(self.layout, cell), center_of(self.layout, moved(cell, to))
            ground = length * straight_cost(
                payer, self.ground_halves[own], self.ground_halves[other]
            )
            metres = length * self.layout.cell_size
            price = edge_cost(self.zone_costs, self.near, no_effects(), a, b, metres, ground)
            if payer != BOTH_CELLS and price < INFINITY and self.has_rates:
                # Zones too count at the centre of the cell that is paid for.
                price = length * straight_cost(payer, self.halves[own], self.halves[other])
            prices[move] = min(price, 2 * length * self.max_half)
            if prices[move] < INFINITY:
                moves |= bit(move)
                self.window.priced_moves[move][z] |= bit(x)
        prices[cython.cast(cython.int, STILL)] = moves & ~self.stopped_moves(x, z)
        return work

    def survey_row(self, level, row):
        halves = cython.address(self.halves[self.line_at(level, row)])
        left: uint64_t = self.window.open[level][row]
        if left and self.half < 0:
            self.half = halves[trailing_zeros(left)]
        while left and self.is_uniform:
            self.is_uniform = halves[trailing_zeros(left)] == self.half
            left &= left - 1
        return 1 + ROW_WORK * self.is_uniform

    def compare_rows(self, row):
        """Mark the open cells of two rows that cost nothing, or not what a neighbour does."""
        a = cython.address(self.halves[self.line_at(1, row)])
        b = a + WINDOW
        east: uint64_t = 0
        south: uint64_t = 0
        south_east: uint64_t = 0
        south_west: uint64_t = 0
        free: uint64_t = 0
        for column in range(WINDOW - 2, -1, -1):
            east = 2 * east + (a[column] != a[column + 1])
            south = 2 * south + (a[column] != b[column])
            south_east = 2 * south_east + (a[column] != b[column + 1])
            south_west = 2 * south_west + (a[column + 1] != b[column])
            free = 2 * free + (a[column] < DBL_MIN)
        upper, lower = self.window.open[1][row], self.window.open[1][row + 1]
        east &= upper & upper >> 1
        south &= upper & lower
        south_east &= upper & lower >> 1
        south_west &= upper >> 1 & lower
        self.differing[row] |= free | east | east << 1 | south | south_east | south_west << 1
        self.differing[row + 1] |= south | south_east << 1 | south_west
        return 2 * ROW_WORK

    def finish(self):
        """Return the tile, with a reference for the caller."""
        if self.is_twin:
            self.twin[0].references += 1
            return self.twin[0]
        self.regions.finish()
        self.mark_cells()
        if self.is_uniform:
            refill(self.halves, 1, self.half)
        depth = self.window.depth
        head = cython.sizeof(Tile) - (TILE_SIDE - depth) * cython.sizeof(TileLine)
        columns = TILE_SIDE * cython.sizeof(TileLine) if depth > 1 else 0
        level, marks = 8 * self.rows * self.climb, depth * cython.sizeof(CellMarks)
        halves, prices = 8 * self.halves.size(), 8 * self.prices.size()
        runs, regions = 2 * self.regions.parents.size(), 2 * self.regions.first_exits.size()
        exits = self.regions.exits.size() * cython.sizeof(RegionExit)
        rough = 0 if self.is_uniform else depth * WINDOW * cython.sizeof(RoughSteps)
        nbytes = head + columns + 2 * level + halves + prices + marks + runs + regions + exits
        nbytes += rough
        tile = cython.cast(cython.pointer[Tile], malloc(nbytes))
        if not tile:
            with cython.gil:
                raise MemoryError("no memory is left for a search")
        tile.nbytes, tile.references, tile.has_forbidders = nbytes, 1, self.has_forbidders
        tile.lengths, tile.payer = lengths_of(self.layout), payer_of(self.layout, self.direction)
        tile.depth, tile.stride, tile.region_count = depth, not self.is_uniform, regions // 2
        end = cython.cast(cython.p_char, tile) + head
        self.find_stops(
            tile.rows, cython.cast(cython.pointer[TileLine], end if columns else cython.NULL)
        )
        end += columns
        tile.levels = cython.cast(cython.pointer[uint64_t], end if level else cython.NULL)
        end = append(append(end, self.window.open[0], level), self.window.open[2], level)
        tile.halves = cython.cast(cython.p_double, end) + (self.line_at(1, 1) + 1) * tile.stride
        end = append(end, self.halves.data(), halves)
        tile.prices = cython.cast(cython.p_double, end)
        end = append(end, self.prices.data(), prices)
        tile.marks = cython.cast(cython.pointer[CellMarks], end)
        end = append(end, self.window.marks, marks)
        tile.regions = cython.cast(cython.pointer[uint16_t], end)
        end = append(end, self.regions.parents.data(), runs)
        tile.first_exits = cython.cast(cython.pointer[uint16_t], end)
        end = append(end, self.regions.first_exits.data(), regions)
        tile.exits = cython.cast(cython.pointer[RegionExit], end)
        end = append(end, self.regions.exits.data(), exits)
        tile.rough_steps = cython.cast(cython.pointer[RoughSteps], end if rough else cython.NULL)
        if rough:
            self.list_rough_steps(tile, cython.cast(cython.pointer[RoughSteps], end))
        if self.twin:
            release_tile(self.twin[0])
            self.twin[0], tile.references = tile, 2
        return tile

    def mark_cells(self):
        halts = priced = 0
        for z in range(self.window.depth):
            marks = cython.address(self.window.marks[z])
            marks.uneven = marks.priced | self.window.fenced[z] | self.differing[z + 1] >> 1
            if self.layout.stagger:
                marks.uneven = UINT32_MAX
            elif not self.is_uniform:
                marks.uneven |= marks.climbs
            elif self.half < DBL_MIN:
                marks.uneven = UINT32_MAX
            marks.halts = (marks.uneven | marks.climbs) & self.window.open[1][z + 1] >> 1
            marks.first_priced = priced
            priced += count_ones(marks.priced) if marks.priced else 0
            halts += count_ones(marks.halts) if marks.halts else 0
        for z in range(self.window.depth if halts > MAX_HALTS else 0):
            self.window.marks[z].halts = UINT32_MAX

    def list_rough_steps(self, tile, steps):
        memset(steps, 0, tile.depth * WINDOW * cython.sizeof(RoughSteps))
        rule, page_bits = step_rule(self.layout), self.layout.page_bits
        last_x, last_z = bit(page_bits.x) - 1, bit(page_bits.z) - 1
        for z in range(tile.depth):
            marks = tile.marks[z]
            left: uint32_t = (
                marks.halts & ~(marks.priced | marks.climbs) & tile.rows[z + 1].open >> 1
            )
            row = (self.corner.z + z) & last_z
            by_z: uint32_t = TO_NORTH * (row == 0) | TO_SOUTH * (row == last_z)
            while left:
                x = trailing_zeros(left)
                left &= left - 1
                square = open_square(tile, x, z)
                moves = flat_successors(rule, STILL, square) & self.possible_moves(x, z)
                moves = as_steps(moves & ~self.stopped_moves(x, z))
                is_even: cython.bint = square == ALL_OPEN and not marks.uneven >> x & 1
                column = (self.corner.x + x) & last_x
                leaving: uint32_t = by_z | TO_WEST * (column == 0) | TO_EAST * (column == last_x)
                steps[z * WINDOW + x] = RoughSteps(moves & ~leaving, moves & leaving, is_even - 1)

    def find_stops(self, rows, columns):
        """A scan stops at a wall, and where a wall beside it forces a neighbour."""
        lines, early = cython.address(self.window.open[1][0]), self.layout.cut_corners
        for z in range(self.rows):
            rows[z].open = lines[z]
        opens, southwards = cython.declare(uint32_t[32]), cython.declare(uint32_t[32])
        northwards = cython.declare(uint32_t[32])
        for z in range(TILE_SIDE if columns else 1):
            north, own, south = lines[z], lines[z + 1], lines[z + 2]
            always: uint64_t = ~own | cython.cast(uint64_t, self.window.marks[z].halts) << 1
            if z < self.window.depth:
                stops = cython.address(rows[z + 1].stops[0])
                stops[0] = (always | (north & ~(north << 1) | south & ~(south << 1)) >> early) >> 1
                stops[1] = (always | (north & ~(north >> 1) | south & ~(south >> 1)) << early) >> 1
            down = south & ~own if early else own & ~north
            up = north & ~own if early else own & ~south
            southwards[z] = (always | down << 1 | down >> 1) >> 1
            opens[z], northwards[z] = own >> 1, (always | up << 1 | up >> 1) >> 1
        if not columns:
            return
        transpose(opens)
        transpose(southwards)
        transpose(northwards)
        for x in range(TILE_SIDE):
            before, after = lines[0] >> (x + 1) & 1, lines[LAST + 2] >> (x + 1) & 1
            columns[x].open = before | cython.cast(uint64_t, opens[x]) << 1 | after << (LAST + 2)
            columns[x].stops[0], columns[x].stops[1] = southwards[x], northwards[x]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def rate_footprints(
    grid_filter: GridFilter,
    first: Cell,
    places: uint64_t,
    scale: cython.double,
    rates: cython.p_double,
) -> cython.int:
    """Write the dearest cost under each of some places along X, and return the work done.

    Neighbouring footprints share all but one column, so each column is read only once.
    """
    width: cython.int = grid_filter.high - grid_filter.low + 1
    dearest_in = cython.declare(cython.double[64])
    columns_read: cython.int = 0
    while places:
        place: cython.int = trailing_zeros(places)
        places &= places - 1
        for x in range(max(place, columns_read), place + width):
            dearest_in[x] = 0
            for z in range(grid_filter.low, grid_filter.high + 1):
                cost = own_cost(grid_filter, moved(first, Cell(grid_filter.low + x, 0, z)))
                dearest_in[x] = max(dearest_in[x], cost)
        columns_read, dearest = place + width, 0.0
        for x in range(place, place + width):
            dearest = max(dearest, dearest_in[x])
        rates[place] = dearest * scale
    return 2 * ROW_WORK + columns_read * width // 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def window_bounds(builder: TileBuilder, climb: cython.int) -> Bounds:
    low, high = builder.cell_at(1 - climb, 0, 0), builder.cell_at(1 + climb, WINDOW - 1, WINDOW - 1)
    return round_centers(builder.layout, low, high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def block_round(builder: TileBuilder, cell: Cell) -> Bounds:
    """It encloses every step between a cell and its neighbours, and among those."""
    low, high = moved(cell, Cell(-1, -builder.climb, -1)), moved(cell, Cell(1, builder.climb, 1))
    return round_centers(builder.layout, low, high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def may_touch(shape: cython.pointer[cython.const[Shape]], block: Bounds) -> cython.bint:
    if not overlaps(cython.address(shape.bounds), cython.address(block)):
        return False
    half = 0.501 * max(block.high.x - block.low.x, block.high.z - block.low.z)
    return meets_square(shape, lerp(block.low, block.high, 0.5), half)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def append(end: cython.p_char, source: cython.p_void, count: cython.size_t) -> cython.p_char:
    if count:
        memcpy(end, source, count)
    return end + count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def transpose(lines: cython.pointer[uint32_t]) -> cython.void:
    """Turn 32 rows of bits into columns, by swapping ever smaller blocks across the diagonal."""
    side: cython.int = TILE_SIDE // 2
    low: uint32_t = 0xFFFF
    while side:
        first = 0
        while first < TILE_SIDE:
            for row in range(first, first + side):
                swapped: uint32_t = (lines[row] >> side ^ lines[row + side]) & low
                lines[row] ^= swapped << side
                lines[row + side] ^= swapped
            first += 2 * side
        side //= 2
        low ^= low << side
