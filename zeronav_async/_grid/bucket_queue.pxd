# The open list of a search on a grid: a ring of narrow buckets (Dial, 1969) in front of a heap.
#
# Only estimates beyond the ring wait in the heap. A bucket is an unsorted list, so the entries
# are not quite in order. The search makes up for that by reopening cells.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from zeronav_async._geometry.bits cimport trailing_zeros
from zeronav_async._geometry.blocks cimport item_made_at
from zeronav_async._geometry.heap cimport ROOT, HeapEntry, entry_at, heap_pop, heap_push
from zeronav_async._grid.records cimport record_of
from zeronav_async._search.open_list cimport Node, OpenList

cdef enum:
    RING = 2048
    RING_WORDS = RING // 64
    MOVED_AT_ONCE = 16  # This many entries come over from the heap in one call.

cdef struct QueueEntry:
    QueueEntry* next
    double estimate
    Node* node
    uint32_t key
    uint32_t code

cdef struct BucketQueue:
    QueueEntry* front  # These have been taken from the current bucket, and come next.
    QueueEntry* spare
    size_t entries_made
    QueueEntry** ring  # A bucket is a list, which is good only while its bit is `filled`.
    Py_ssize_t bucket  # This is the current one. It counts on round the ring.
    double base  # Bucket 0 begins at this estimate, less a fraction.
    double per_cost
    uint64_t filled[RING_WORDS]


cdef inline int clear_queue(BucketQueue* queue, OpenList open_list, double base) except -1 nogil:
    queue.ring = <QueueEntry**>item_made_at(open_list.buckets, 0, RING * sizeof(void*))
    queue.entries_made = RING * sizeof(void*) // sizeof(QueueEntry) + 1
    queue.front = queue.spare = NULL
    queue.bucket, queue.base = 0, base
    memset(queue.filled, 0, sizeof(queue.filled))
    return 0


cdef inline QueueEntry* new_entry(
    BucketQueue* queue, OpenList open_list, double estimate, Node* node, uint32_t key, uint32_t code
) except NULL nogil:
    cdef QueueEntry* entry = queue.spare
    if entry:
        queue.spare = entry.next
    else:
        entry = <QueueEntry*>item_made_at(open_list.buckets, queue.entries_made, sizeof(QueueEntry))
        queue.entries_made += 1
    entry.estimate, entry.node, entry.key, entry.code = estimate, node, key, code
    return entry


cdef inline double buckets_ahead(const BucketQueue* queue, double estimate) noexcept nogil:
    # The fraction keeps round numbers, which often tie, away from the buckets' edges.
    return (estimate - queue.base) * queue.per_cost + (0.37 - queue.bucket)


cdef inline int push(
    BucketQueue* queue, OpenList open_list, double estimate, Node* node, uint32_t key, uint32_t code
) except -1 nogil:
    cdef double ahead = buckets_ahead(queue, estimate)
    cdef uint64_t rank
    if ahead >= RING - 1:
        memcpy(&rank, &estimate, 8)
        return heap_push(open_list.heap, &open_list.heap_size, HeapEntry(rank, key, code))
    cdef size_t index = <size_t>(queue.bucket + <int>max(ahead, 0)) % RING
    cdef uint64_t* word = &queue.filled[index // 64]
    cdef QueueEntry* entry = new_entry(queue, open_list, estimate, node, key, code)
    # Whether the bucket is empty cannot be predicted, so the link is chosen by a mask.
    entry.next = <QueueEntry*>(<size_t>queue.ring[index] & -<size_t>(word[0] >> index % 64 & 1))
    queue.ring[index] = entry
    word[0] |= <uint64_t>1 << index % 64
    return 0


cdef inline const QueueEntry* take_front(BucketQueue* queue) noexcept nogil:
    """The entry is good until the next is queued."""
    cdef QueueEntry* entry = queue.front
    queue.front = entry.next
    entry.next, queue.spare = queue.spare, entry
    return entry


cdef inline double heap_estimate(OpenList open_list) noexcept nogil:
    cdef double estimate
    memcpy(&estimate, &entry_at(open_list.heap, ROOT).rank, 8)
    return estimate


cdef inline bint refill_front(BucketQueue* queue, OpenList open_list, bint may_move_on) except -1 nogil:
    """Return False if nothing is left, or nothing in this bucket unless it `may_move_on`.

    The front may stay empty, and the caller then asks again.
    """
    cdef HeapEntry far
    cdef double estimate
    cdef int moved = 0
    while open_list.heap_size and buckets_ahead(queue, heap_estimate(open_list)) < RING - 1:
        if moved == MOVED_AT_ONCE:
            return True
        estimate, moved = heap_estimate(open_list), moved + 1
        far = heap_pop(open_list.heap, &open_list.heap_size)
        push(queue, open_list, estimate, record_of(open_list, far.key), far.key, far.extra)
    cdef size_t bucket = queue.bucket
    cdef uint64_t word = queue.filled[bucket % RING // 64] >> bucket % 64
    if not may_move_on and not word & 1:
        return False
    while not word:
        bucket = (bucket | 63) + 1
        if bucket > <size_t>queue.bucket + RING:
            if open_list.heap_size:
                queue.bucket, queue.base = 0, heap_estimate(open_list)
            return open_list.heap_size != 0
        word = queue.filled[bucket % RING // 64]
    queue.bucket = bucket = bucket + trailing_zeros(word)
    queue.filled[bucket % RING // 64] ^= <uint64_t>1 << bucket % 64
    queue.front = queue.ring[bucket % RING]
    return True
