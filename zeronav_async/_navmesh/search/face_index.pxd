# Finds the faces of a tile near a point.
#
# The sector is cut into strips along each axis, and a strip has a bit for each face whose bounds meet
# it. The faces near a place are those in both its column and its row, 64 of them in one word.

from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.containers cimport refill
from zeronav_async._geometry.shapes cimport Bounds
from zeronav_async._navmesh.search.query_mesh cimport QueryTile, TileSlot

cdef enum:
    STRIPS = 16

cdef struct FaceIndex:
    int serial  # It is that of the tile's slot, and 0 while it is of no tile.
    int words
    double x, z, strips_in_a_metre
    vector[uint64_t] bits  # Each word of faces has its columns, and then its rows.

cdef struct StripRange:
    int column, last_column, row, last_row


cdef inline int strip_at(const FaceIndex* index, double offset) noexcept nogil:
    return <int>min(max(offset * index.strips_in_a_metre, 0), STRIPS - 1)


cdef inline StripRange strips_under(const FaceIndex* index, Bounds bounds) noexcept nogil:
    return StripRange(
        strip_at(index, bounds.low.x - index.x),
        strip_at(index, bounds.high.x - index.x),
        STRIPS + strip_at(index, bounds.low.z - index.z),
        STRIPS + strip_at(index, bounds.high.z - index.z),
    )


cdef inline int fill_index(FaceIndex* index, QueryTile* tile, const TileSlot* slot, double size) except -1 nogil:
    cdef int face, strip
    cdef StripRange strips
    cdef uint64_t* bits
    index.serial, index.words = 0, (tile.rates.size() + 63) // 64
    index.x, index.z, index.strips_in_a_metre = slot.x * size, slot.z * size, STRIPS / size
    refill(index.bits, 2 * STRIPS * index.words, 0)
    for face in range(<int>tile.rates.size()):
        strips = strips_under(index, tile.faces[face].bounds)
        bits = &index.bits[2 * STRIPS * (face // 64)]
        for strip in range(strips.column, strips.last_column + 1):
            bits[strip] |= <uint64_t>1 << face % 64
        for strip in range(strips.row, strips.last_row + 1):
            bits[strip] |= <uint64_t>1 << face % 64
    index.serial = slot.serial
    return 0


cdef inline uint64_t faces_in(FaceIndex* index, int word, StripRange strips) noexcept nogil:
    cdef uint64_t* bits = &index.bits[2 * STRIPS * word]
    cdef uint64_t columns = bits[strips.column], rows = bits[strips.row]
    cdef int strip
    for strip in range(strips.column + 1, strips.last_column + 1):
        columns |= bits[strip]
    for strip in range(strips.row + 1, strips.last_row + 1):
        rows |= bits[strip]
    return columns & rows
