"""Where one navmesh gets its triangles: from the input geometry, and the user's source."""

from collections.abc import Callable

from .._geometry.boxes import EVERYWHERE, Bounds
from .._geometry.prisms import AnyShape
from .._scheduling.job import Steps
from .._scheduling.work import WorkBudget
from .bake.closed_solids import SolidFinder
from .bake.input import BakeInput
from .bake.pipeline import NO_LINKS, BakedSector, bake_in_steps, packed
from .config import NOWHERE, Key, Lattice, SectorRect
from .diagnosis import Diagnosis
from .dispatcher import PendingBake
from .input_geometry import InputGeometry, InputPiece
from .mesh import PolyMesh
from .soup import TriangleSoup, streamed_pieces, streamed_soup
from .source import Source, SourceCall

SOUP_WORK, OBSTACLE_WORK = 400, 300


class GeometryProvider:
    def __init__(
        self, lattice: Lattice, geometry: InputGeometry, source: Source | None, scope: int
    ) -> None:
        self._lattice = lattice
        self._geometry = geometry
        self._scope = scope
        self.source = source
        self.diagnosis = Diagnosis(lattice.config)

    @property
    def is_async(self) -> bool:
        return self.source is not None and self.source.is_async

    @property
    def is_small(self) -> bool:
        return self._geometry.is_small

    @property
    def extent(self) -> SectorRect:
        """No added geometry lies outside it."""
        bounds = self._geometry.bounds
        return NOWHERE if bounds is None else self._lattice.rect(bounds, self._lattice.cell_size)

    def uses(self, piece: InputPiece) -> bool:
        return piece.applies(self._scope, self._lattice.config.layers)

    def pieces_in(self, bounds: Bounds) -> list[InputPiece]:
        return [piece for piece in self._geometry.pieces_in(bounds) if self.uses(piece)]

    def rects_in(self, bounds: Bounds = EVERYWHERE) -> list[SectorRect]:
        """Return the sectors under each added geometry that reaches into the bounds."""
        soups = (piece for piece in self.pieces_in(bounds) if isinstance(piece.shape, TriangleSoup))
        return list(dict.fromkeys(self._lattice.rect(piece.bounds) for piece in soups))

    def may_cover(self, rect: SectorRect) -> bool:
        """Check for added geometry. Over more than one sector, any piece at all counts."""
        low, _ = self._lattice.bounds(rect.first, with_border=True)
        _, high = self._lattice.bounds((rect.xs[-1], rect.zs[-1]), with_border=True)
        if rect.size > 1:
            return self._geometry.touches((low, high))
        return any(
            isinstance(piece.shape, TriangleSoup)
            and self._lattice.rect(piece.bounds).holds(rect.first)
            for piece in self.pieces_in((low, high))
        )

    def explain_no_floor(self, is_resident: Callable[[Key], bool]) -> None:
        """Log why the bakes so far have found no floor, if they have not and that can be told."""
        if self.diagnosis.has_news:
            keys = (key for rect in self.rects_in() for key in rect.sectors())
            self.diagnosis.report(is_complete=self.source is None and all(map(is_resident, keys)))

    def may_have(self, material: str) -> bool:
        return self.source is not None or material in self._geometry.materials

    def bake(
        self, key: Key, pending: PendingBake | None, call: SourceCall | None
    ) -> Steps[BakedSector]:
        """With `pending`, a worker does all but fetch the triangles."""
        bounds = self._lattice.bounds(key, with_border=True)
        shapes = [piece.shape for piece in self.pieces_in(bounds)]
        streamed: list[TriangleSoup] = []
        if call is not None:
            box = self._lattice.box(key, with_border=True)
            for piece in streamed_pieces((yield from call.ask(box, pending))):
                yield None
                soup = streamed_soup(piece)
                finder = yield from WorkBudget().run(
                    SolidFinder(soup.vertices, soup.triangles, bounds)
                )
                streamed.append(soup._replace(solids=finder.solids))
        soups = [shape for shape in shapes if isinstance(shape, TriangleSoup)] + streamed
        if not soups:
            return BakedSector(PolyMesh())
        obstacles = [shape for shape in shapes if isinstance(shape, AnyShape)]
        named = {soup.material for soup in soups if soup.material is not None}
        config, materials = self._lattice.bake_config(key), (None, *sorted(named))
        bake_input = yield from _filled(BakeInput(config), soups, obstacles, materials)
        mesh, candidates, links, survey = yield from (
            pending.bake(bake_input) if pending else bake_in_steps(bake_input)
        )
        self.diagnosis.note(survey, has_floor=mesh.polygons > 0)
        baked = BakedSector(mesh, materials, candidates, (), links if len(links) else NO_LINKS)
        if not streamed:
            return baked
        yield None
        kept = yield from packed(
            (yield from _filled(BakeInput(config, 0), streamed, [], materials))
        )
        return baked._replace(streamed=tuple(page for page, *_ in kept.pages))


def _filled(
    bake_input: BakeInput,
    soups: list[TriangleSoup],
    obstacles: list[AnyShape],
    materials: tuple[str | None, ...],
) -> Steps[BakeInput]:
    budget = WorkBudget()
    for soup in soups:
        bake_input.add_soup(
            soup.vertices, soup.triangles, soup.levels, materials.index(soup.material), soup.solids
        )
        if budget.spend(SOUP_WORK):
            yield None
    for box in obstacles:
        bake_input.add_obstacle(box)
        if budget.spend(OBSTACLE_WORK):
            yield None
    return bake_input
