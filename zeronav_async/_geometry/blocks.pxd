# The growable array of kernels that must not stall: it grows by a block and never moves.

from libc.stdlib cimport calloc, free
from libcpp.vector cimport vector

cdef enum:
    BLOCK_BYTES = 65536

ctypedef vector[char*] Blocks


cdef inline int add_block(Blocks& blocks) except -1 nogil:
    """Append a block of zeros."""
    if blocks.size() == blocks.capacity():
        blocks.reserve(2 * blocks.size() + 16)
    cdef char* block = <char*>calloc(BLOCK_BYTES, 1)
    if block == NULL:
        with gil:
            raise MemoryError("no memory is left for a navigation job")
    blocks.push_back(block)
    return 0


cdef inline char* item_at(Blocks& blocks, size_t index, size_t item_bytes) noexcept nogil:
    cdef size_t per_block = BLOCK_BYTES // item_bytes
    return blocks[index // per_block] + index % per_block * item_bytes


cdef inline char* item_made_at(Blocks& blocks, size_t index, size_t item_bytes) except NULL nogil:
    while index // (BLOCK_BYTES // item_bytes) >= blocks.size():
        add_block(blocks)
    return item_at(blocks, index, item_bytes)


cdef inline size_t drop_blocks(Blocks& blocks, size_t most) noexcept nogil:
    """Free up to `most` blocks from the end, and return how many."""
    cdef size_t dropped = 0
    while dropped < most and not blocks.empty():
        free(blocks.back())
        blocks.pop_back()
        dropped += 1
    return dropped
