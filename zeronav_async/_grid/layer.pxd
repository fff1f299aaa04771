cimport cython
from libc.stdint cimport int8_t, uint32_t, uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async._geometry.containers cimport deque
from zeronav_async._geometry.shapes cimport Bounds
from zeronav_async._grid.cells cimport Cell, CellLayout
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._grid.tile_builder cimport TileBuilder
from zeronav_async._grid.tiles cimport TILE_BITS, TILE_SIDE, Tile
from zeronav_async._search.link_edges cimport LinkEdges
from zeronav_async._world.zone_costs cimport ZoneCosts

cdef enum:
    SLOT_BITS = 6
    SLOTS_IN_A_PAGE = 64
    MAX_CHEAP_AREAS = 8

cdef struct LinkTile:  # It marks the cells of one tile at which a link leaves or arrives.
    uint32_t lines[2][TILE_SIDE]  # They are given by row, and then by column.
    int first_end  # An end is twice its link edge plus its side, and one more so that 0 is none.

cdef struct TileSlot:
    Tile* tile
    const LinkTile* links
    uint32_t first_region

cdef struct CellRange:
    Cell low
    Cell high


@cython.final
cdef class TileStamps:
    cdef CellLayout layout
    cdef uint64_t* changed_in
    cdef uint64_t all_changed_in
    cdef readonly uint64_t now


@cython.final
cdef class TileCache:
    cdef TileStamps stamps
    cdef Tile** tiles
    cdef size_t count

    cdef bint is_current(self, size_t index, uint64_t version) noexcept nogil
    cdef Tile* find(self, size_t index, uint64_t version) noexcept nogil
    cdef void keep(self, size_t index, Tile* tile) noexcept nogil


@cython.final
cdef class LinkTiles:
    cdef CellLayout layout
    cdef readonly LinkEdges edges
    cdef unordered_map[size_t, LinkTile] tiles
    cdef vector[int] next_ends
    cdef int ends_done


@cython.final
cdef class CostLayer:
    cdef GridFilter filter
    cdef ZoneCosts zone_costs
    cdef LinkTiles links
    cdef TileCache cache, bare_cache
    cdef TileBuilder builder
    cdef CellLayout* layout
    cdef Cell tiles
    cdef uint64_t version
    cdef double lowest_rate
    cdef double plain_rate  # Outside the cheap areas, no metre costs less.
    cdef Bounds[MAX_CHEAP_AREAS] cheap_areas
    cdef int cheap_area_count
    cdef bint is_relaxed
    cdef vector[TileSlot*] pages
    cdef Py_ssize_t building  # The builder is part of the way through this tile, or none if -1.
    cdef Py_ssize_t completed
    cdef deque[uint32_t] roots  # Regions with one root are known to reach each other.
    cdef vector[int8_t] open_links

    cdef TileSlot* fill(self, size_t index, Py_ssize_t* work) except NULL nogil
    cdef bint build(self, size_t index, Py_ssize_t* work) except -1 nogil
    cdef bint is_shared(self, size_t index) except -1 nogil
    cdef bint is_bare(self, size_t index) except -1 nogil
    cdef Bounds window_of(self, size_t index) noexcept nogil
    cdef int hold(self, size_t index, Tile* tile) except -1 nogil
    cdef bint is_link_open(self, int link_edge) except -1 nogil
    cdef Cell corner_of(self, size_t index) noexcept nogil


cdef CellRange cells_near(const CellLayout* layout, Bounds bounds) noexcept nogil


cdef inline Cell tile_counts(const CellLayout* layout) noexcept nogil:
    cdef Cell size = layout.size
    return Cell(((size.x - 1) >> TILE_BITS) + 1, size.y, ((size.z - 1) >> TILE_BITS) + 1)


cdef inline size_t tile_index(Cell tiles, Cell cell) noexcept nogil:
    return (<size_t>cell.y * tiles.z + (cell.z >> TILE_BITS)) * tiles.x + (cell.x >> TILE_BITS)


cdef inline TileSlot* known_slot(CostLayer layer, size_t index) noexcept nogil:
    return layer.pages[index >> SLOT_BITS] + index % SLOTS_IN_A_PAGE


cdef inline TileSlot* slot_of(CostLayer layer, size_t index, Py_ssize_t* work) except NULL nogil:
    """It has no tile if the work ran out first. The caller must then pause, and ask again."""
    cdef TileSlot* slot = known_slot(layer, index)
    return slot if slot.tile else layer.fill(index, work)


cdef inline TileSlot* slot_at(CostLayer layer, Cell cell, Py_ssize_t* work) except NULL nogil:
    return slot_of(layer, tile_index(layer.tiles, cell), work)
