cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._grid.cells cimport Cell, CellLayout
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._grid.moves cimport Direction
from zeronav_async._grid.regions cimport RegionFinder, Window
from zeronav_async._grid.tiles cimport WINDOW, RoughSteps, Tile, TileLine
from zeronav_async._world.zone_costs cimport Effect, Effects, EffectSum, ZoneCosts

cdef enum:
    READING
    RATING
    FENCING
    ZONING
    SCALING
    PRICING
    SURVEYING
    COMPARING
    JOINING

cdef enum:
    TWINS = 16


@cython.final
cdef class TileBuilder(PhasedKernel):
    cdef GridFilter filter
    cdef ZoneCosts zone_costs
    cdef CellLayout* layout
    cdef double max_half
    cdef Direction direction
    cdef Cell corner
    cdef int rows  # The window has this many on each level.
    cdef int climb  # It is 1 while the levels below and above count, and else 0.
    cdef Window window
    cdef uint64_t[3][WINDOW] ground  # These cells are open but for zones.
    cdef uint64_t[WINDOW] differing
    cdef bint meets_walls, meets_sides, has_rates, has_forbidders, is_uniform
    cdef double half
    cdef vector[double] ground_halves
    cdef vector[double] halves
    cdef Effects effects
    cdef int zone_row  # The zone that is being drawn goes on from this row.
    cdef Effects near
    cdef vector[EffectSum] sums
    cdef vector[uint16_t] priced_cells
    cdef vector[double] prices
    cdef RegionFinder regions
    cdef Tile* twins[TWINS]  # Plain tiles of this layer, which serve again where the walls repeat.
    cdef Tile** twin
    cdef bint is_twin

    cdef void begin(self, Cell corner) noexcept nogil
    cdef Tile* finish(self) except NULL nogil
    cdef Py_ssize_t read_row(self, int level, int row) noexcept nogil
    cdef void find_climbs(self) noexcept nogil
    cdef int gather_effects(self) except -1 nogil
    cdef Py_ssize_t rate_row(self, int level, int row) noexcept nogil
    cdef Py_ssize_t fence_row(self, int z) noexcept nogil
    cdef uint32_t possible_moves(self, int x, int z) noexcept nogil
    cdef uint32_t stopped_moves(self, int x, int z) noexcept nogil
    cdef Py_ssize_t draw_zone(self, const Effect* effect) noexcept nogil
    cdef Py_ssize_t scale_row(self, int level, int row) noexcept nogil
    cdef Py_ssize_t list_priced_cells(self) except -1 nogil
    cdef Py_ssize_t price_cell(self, Py_ssize_t index) except -1 nogil
    cdef Py_ssize_t survey_row(self, int level, int row) noexcept nogil
    cdef Py_ssize_t compare_rows(self, int row) noexcept nogil
    cdef double scaled(self, double half, EffectSum total) noexcept nogil
    cdef bint find_twin(self) noexcept nogil
    cdef void mark_cells(self) noexcept nogil
    cdef void list_rough_steps(self, const Tile* tile, RoughSteps* steps) noexcept nogil
    cdef void find_stops(self, TileLine* rows, TileLine* columns) noexcept nogil
    cdef Cell cell_at(self, int level, int row, int column) noexcept nogil
    cdef size_t line_at(self, int level, int row) noexcept nogil
