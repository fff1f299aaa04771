"""Marks the cells of a flat grid at which jumps must stop.

A seam is a cell that a link leaves from, or one whose three by three block holds steps of different
price. Marks do not depend on walls, and once they are complete they never change.
"""

import cython
from cython.cimports.zeronav_async._geometry.bits import bit_at
from cython.cimports.zeronav_async._grid.cells import flip_cell
from cython.cimports.zeronav_async._grid.plane import Plane
from cython.cimports.zeronav_async._grid.seams import seam_bits

COPY_WORK = cython.declare(cython.int, 400)  # The copy may be new to the process, and fault.


@cython.cclass
class Seams:
    def mark(self, x, z, is_seam):
        self.work -= 1
        if bit_at(seam_bits(self.rows, z), x) != is_seam:
            self.work -= work_to_write(self.rows, z + 1) + work_to_write(self.columns, x + 1)
            flip_cell(self.rows, self.columns, z + 1, x, z)
        return 0


@cython.cfunc
def work_to_write(plane: Plane, line: cython.size_t) -> cython.Py_ssize_t:
    is_owned = plane.owned[line >> plane.shift]
    return 1 if is_owned else COPY_WORK + (plane.line_bytes << plane.shift) // 32
