"""Where a network's surfaces lie. It holds those of a build under way beside those in use."""

import cython
from cython.cimports.cpython.ref import Py_DECREF, Py_INCREF, Py_XDECREF, PyObject
from cython.cimports.zeronav_async._geometry.blocks import (
    BLOCK_BYTES,
    add_block,
    drop_blocks,
    item_made_at,
)
from cython.cimports.zeronav_async._geometry.box_tree import BoxTree, Branch
from cython.cimports.zeronav_async.roads._index import Entry, entry_at
from cython.cimports.zeronav_async.roads._shape.pavement import Pavement

PATCH_WORK = 120
PATCHES_IN_A_CALL = cython.declare(cython.size_t, 16)


@cython.final
@cython.cclass
class Index:
    """`add` and `drop` do a few patches and return the work done, which is 0 when none is left."""

    def __cinit__(self):
        self.tree, self.first_free = BoxTree(), -1

    def __dealloc__(self):
        for number in range(self.entries_made):
            Py_XDECREF(cython.cast(cython.pointer[PyObject], entry_at(self, number).pavement))
        drop_blocks(self.entries, self.entries.size())

    @property
    def has_room(self) -> bool:
        """For one `add`. Without, it takes a block or two of new memory, a step's worth each."""
        return entries_fit(self) and branches_fit(self.tree)

    def grow(self):
        if entries_fit(self):
            add_block(self.tree.branches)
        else:
            add_block(self.entries)

    def add(self, pavement: Pavement) -> int:
        count = min(pavement.patches.size() - pavement.indexed, PATCHES_IN_A_CALL)
        for _ in range(count):
            if self.first_free < 0:
                item_made_at(self.entries, self.entries_made, cython.sizeof(Entry))
                self.first_free, entry_at(self, self.entries_made).leaf = self.entries_made, -1
                self.entries_made += 1
            patch, number = pavement.patches.data() + pavement.indexed, self.first_free
            leaf = self.tree.insert(patch.bounds, number)
            entry = entry_at(self, number)
            self.first_free, patch.entry = entry.leaf, number
            Py_INCREF(pavement)
            entry[0] = Entry(cython.cast(cython.p_void, pavement), pavement.indexed, leaf)
            pavement.indexed += 1
        return count * PATCH_WORK

    def drop(self, pavement: Pavement) -> int:
        count = min(pavement.indexed, PATCHES_IN_A_CALL)
        for _ in range(count):
            pavement.indexed -= 1
            number = pavement.patches[pavement.indexed].entry
            entry = entry_at(self, number)
            self.tree.remove(entry.leaf)
            entry.leaf, self.first_free, entry.pavement = self.first_free, number, cython.NULL
            Py_DECREF(pavement)
        return count * PATCH_WORK


@cython.cfunc
def entries_fit(index: Index) -> cython.bint:
    room = index.entries.size() * (BLOCK_BYTES // cython.sizeof(Entry))
    return index.entries_made + PATCHES_IN_A_CALL <= room


@cython.cfunc
def branches_fit(tree: BoxTree) -> cython.bint:
    room = tree.branches.size() * (BLOCK_BYTES // cython.sizeof(Branch))
    return tree.branches_made + 2 * PATCHES_IN_A_CALL < room
