cimport cython
from cpython.ref cimport PyObject
from libcpp.vector cimport vector

cdef extern from "Python.h":
    PyObject** PySequence_Fast_ITEMS(object)
    PyObject* Py_None

cdef enum:
    SLOT_BITS = 8
    PAGE_SLOTS = 256


@cython.final
cdef class Table:
    cdef list pages
    cdef vector[PyObject**] rows
    cdef vector[char] is_own

    cdef list own_page(self, size_t page)


cdef inline void* item_in(Table table, size_t slot) noexcept nogil:
    """NULL for an empty slot."""
    if slot >> SLOT_BITS >= table.rows.size():
        return NULL
    cdef PyObject* item = table.rows[slot >> SLOT_BITS][slot % PAGE_SLOTS]
    return NULL if item == Py_None else item
