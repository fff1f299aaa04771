# Which steps a search that sweeps first and scans last can do without.
#
# The three by three block round a cell is a set of bits, with that of a step at 4 + 3 * dz + dx.

from libc.stdint cimport uint16_t, uint32_t
from libc.stdlib cimport abs

from zeronav_async._grid.cells cimport Layout

cdef struct Detour:  # A way round a seam that makes one step from it needless.
    uint16_t needs_open
    uint16_t needs_one_smooth


cdef inline int sign(int value) noexcept nogil:
    return (value > 0) - (value < 0)


cdef inline int place_bit(int dx, int dz) noexcept nogil:
    return 1 << (4 + 3 * dz + dx)


cdef inline bint is_scan(const Layout* layout, int dx, int dz) noexcept nogil:
    return dz == 0 or (dx == 0 and layout.diagonals)


cdef inline int last_dx(const Layout* layout, int across, int along) noexcept nogil:
    """Of the last step of a jump."""
    return sign(across) * ((abs(across) >= abs(along)) | (not layout.diagonals))


cdef inline int last_dz(const Layout* layout, int across, int along) noexcept nogil:
    return sign(along) * (abs(along) >= abs(across) if layout.diagonals else across == 0)


cdef inline Detour detour_for(const Layout* layout, int arrival, int move) noexcept nogil:
    """The way that jumps would take from the cell before a seam to the one after it."""
    cdef int from_x = 1 - arrival % 3, from_z = 1 - arrival // 3
    cdef int to_x = move % 3 - 1, to_z = move // 3 - 1
    cdef int by_z = from_z + sign(to_z - from_z)
    cdef int by_x = from_x + (sign(to_x - from_x) if layout.diagonals or by_z == from_z else 0)
    if arrival == 4 or (by_x == 0 and by_z == 0):
        return Detour(0, 0)
    cdef Detour detour = Detour(place_bit(by_x, by_z), place_bit(by_x, by_z))
    if not layout.cut_corners:
        detour.needs_open |= place_bit(from_x, by_z) | place_bit(by_x, from_z)
        detour.needs_open |= place_bit(to_x, by_z) | place_bit(by_x, to_z)
    # Its steps and the two through the seam cost alike if one smooth cell's block holds them all.
    if by_x == to_x and by_z == to_z:
        detour.needs_one_smooth |= place_bit(from_x, from_z)
    return detour


cdef inline uint32_t needed_moves(
    const Layout* layout, const Detour* detours, uint32_t is_open, uint32_t is_seam
) noexcept nogil:
    """Those that walls allow, and none of the nine `detours` replaces."""
    cdef uint32_t moves = is_open & (0b111_101_111 if layout.diagonals else 0b010_101_010)
    cdef uint32_t is_clear, is_smooth
    cdef int move
    if not layout.cut_corners:
        moves &= (is_open >> 3 & 0b111) * 0b001_001_001  # The columns that the middle row opens.
        moves &= (is_open >> 1 & 0b001_001_001) * 0b111
    for move in range(9):
        is_clear = ~is_open & detours[move].needs_open == 0
        is_smooth = ~is_seam & detours[move].needs_one_smooth != 0
        moves &= ~((is_clear & is_smooth) << move)
    return moves
