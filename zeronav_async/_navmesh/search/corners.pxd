cimport cython

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.search.patchwork cimport Place
from zeronav_async._navmesh.search.walker cimport Walker


@cython.final
cdef class Corner:
    cdef Walker walker
    cdef int walls
    cdef bint is_unruly  # Costs differ round it, or its faces go more than a full turn.
    cdef Point face_before  # Along the edges of the face being surveyed.
    cdef Point face_after
    cdef Point before  # Along the walls, where there are just two.
    cdef Point after

    cdef bint survey(self, Place place) except -1 nogil
    cdef int survey_edge(self, Place place, int edge) except -1 nogil
