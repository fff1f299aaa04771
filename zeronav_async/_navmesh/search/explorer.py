"""The frame of a kernel that goes over a patchwork, and stops where that lacks a sector."""

import cython
from cython.cimports.zeronav_async._navmesh.search.explorer import IS_OVER, IS_WAITING


@cython.cclass
class Explorer:
    def step(self, work: cython.Py_ssize_t) -> int:
        """Go on until it `is_over`, `is_waiting` or has done the work. Returns the work left."""
        self.work = work
        state = self.advance()
        self.is_over, self.is_waiting = state == IS_OVER, state == IS_WAITING
        return self.work

    def advance(self):
        """Go on while there is `work`, and return a `State`."""
        return IS_OVER
