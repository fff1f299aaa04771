cimport cython
from libc.stdint cimport int64_t, uint32_t

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._grid.cells cimport Cell, Cells

cdef struct Run:
    int start
    int end  # One past the last cell.
    uint32_t parent


@cython.final
cdef class Islands:
    cdef Cells cells
    cdef Cell size
    cdef int reach
    cdef Blocks runs
    cdef Blocks first_runs
    cdef uint32_t run_count
    cdef uint32_t rows_done
    cdef uint32_t runs_flattened
    cdef readonly bint complete


cdef inline Run* run_at(Islands islands, uint32_t index) noexcept nogil:
    return <Run*>item_at(islands.runs, index, sizeof(Run))


cdef inline uint32_t first_run(Islands islands, uint32_t row) noexcept nogil:
    return (<uint32_t*>item_at(islands.first_runs, row, sizeof(uint32_t)))[0]


cdef inline int64_t island_of(Islands islands, Cell cell) noexcept nogil:
    cdef uint32_t row = cell.y * islands.size.z + cell.z
    cdef uint32_t low = first_run(islands, row), high = first_run(islands, row + 1), middle
    cdef Run* run
    while low < high:
        middle = (low + high) // 2
        run = run_at(islands, middle)
        if cell.x < run.start:
            high = middle
        elif cell.x >= run.end:
            low = middle + 1
        else:
            return run.parent
    return -1
