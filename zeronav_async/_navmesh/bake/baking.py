"""The stages of one sector's bake as one kernel, which needs no GIL from start to end.

The same stages run in steps on the ticking thread and at once on a worker, so the mesh does not
depend on the budget or the executor.
"""

import cython
from cython.cimports.cpython.ref import PyObject
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel, advance
from cython.cimports.zeronav_async._geometry.shapes import corners_of, xyz
from cython.cimports.zeronav_async._navmesh.bake.cell_geometry import CellGeometry
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    CompactHeightfield,
    FieldFreer,
)
from cython.cimports.zeronav_async._navmesh.bake.cover_candidates import CoverSampler
from cython.cimports.zeronav_async._navmesh.bake.decimation import Decimation
from cython.cimports.zeronav_async._navmesh.bake.erosion import Erosion
from cython.cimports.zeronav_async._navmesh.bake.heightfield import Heightfield
from cython.cimports.zeronav_async._navmesh.bake.input import BakeInput
from cython.cimports.zeronav_async._navmesh.bake.ledge_links import LinkFinder
from cython.cimports.zeronav_async._navmesh.bake.merging import PolygonMerger
from cython.cimports.zeronav_async._navmesh.bake.rectangles import RectangleCover
from cython.cimports.zeronav_async._navmesh.finishing import MeshFinisher

ALL_THE_WORK = cython.declare(cython.Py_ssize_t, 1 << 60)


@cython.final
@cython.cclass
class SectorBake:
    """A stage looks at what the one before it made only once its own turn has come."""

    stages: list
    stage: cython.Py_ssize_t
    sampler: CoverSampler
    links: LinkFinder

    def __init__(self, bake_input: BakeInput):
        size, error = bake_input.config.cell_size, bake_input.config.height_error
        heightfield = Heightfield(bake_input)
        compact = CompactHeightfield(heightfield)
        geometry = CellGeometry(heightfield)
        rectangles = RectangleCover(compact)
        finisher = MeshFinisher(rectangles.mesh, size)
        self.sampler = CoverSampler(finisher.mesh, bake_input.config.cover_spacing)
        self.links = LinkFinder(compact, geometry, finisher.mesh)
        self.stages = [
            heightfield,
            compact,
            Erosion(compact, geometry),
            rectangles,
            Decimation(rectangles, size, error),
            PolygonMerger(rectangles.mesh, error / 3),
            finisher,
            self.sampler,
            self.links,
            FieldFreer(compact),
        ]

    def step(self, work: cython.Py_ssize_t) -> int:
        while self.stage < len(self.stages):
            work = advance(self.stages[self.stage], work)
            if work < 0:
                return -1
            self.stage += 1
        return work

    def output(self):
        """Return a `BakeOutput`."""
        mesh, sums = self.sampler.mesh, self.links.compact.heightfield.survey
        survey = None
        if mesh.faces.empty() and sums.bounds.low.x <= sums.bounds.high.x:
            areas = xyz(sums.forwards), xyz(sums.backwards)
            survey = areas, corners_of(sums.bounds), sums.has_walkable
        return mesh, self.sampler.candidates(), self.links.rows(), survey


def finish(bakes: list):
    """Let go of the GIL once for them all: getting it back from a busy thread takes 5 ms."""
    stages = cython.declare(vector[cython.pointer[PyObject]])
    bake: SectorBake
    for bake in bakes:
        for stage in bake.stages:
            stages.push_back(cython.cast(cython.pointer[PyObject], stage))
    with cython.nogil:
        for index in range(stages.size()):
            advance(cython.cast(PhasedKernel, stages[index]), ALL_THE_WORK)
