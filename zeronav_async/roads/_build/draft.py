"""A build under way: the last one, the next, and what has been redone so far."""

from array import array
from collections.abc import Iterable, Iterator

from ..._scheduling.work import WorkBudget
from .._index import RoadIndex
from .._rules import Rules
from .._shape.mesh import RoadMesh
from .._shape.ribbon import Ribbon
from .built import BuiltRoads


class SlotSet:
    """An ordered set that may grow while it is read, and that never stalls a frame to rehash."""

    __slots__ = ("_marks", "listed")

    def __init__(self, size: int) -> None:
        self._marks = bytearray(size)
        self.listed = array("i")

    def add(self, slot: int) -> bool:
        """Returns whether it is new."""
        if self._marks[slot]:
            return False
        self._marks[slot] = True
        self.listed.append(slot)
        return True

    def update(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self.add(slot)

    def __contains__(self, slot: int) -> bool:
        return bool(self._marks[slot])

    def __iter__(self) -> Iterator[int]:
        return iter(self.listed)

    def __len__(self) -> int:
        return len(self.listed)


class Draft:
    def __init__(self, before: BuiltRoads, after: BuiltRoads, index: RoadIndex) -> None:
        self.before, self.after, self.index = before, after, index
        self.topology = after.topology
        self.budget = WorkBudget()
        self.size = max(before.topology.records.size, after.topology.records.size)
        self.replaced = self.slots()
        """The mesh in each of these is new, or gone."""
        self.restyled = self.slots()
        """The mesh in each of these looks different, if only by a longer skirt."""
        self.ruled = self.slots()
        """The rules at an end of each of these edges may have changed."""
        self.warnings: list[str] = []
        self.edges = self.junctions = self.texels = self.triangles = self.lanes = 0
        self.progress = 0.0

    def slots(self) -> SlotSet:
        return SlotSet(self.size)

    def each(self, slots: SlotSet | range, until: float) -> Iterator[int]:
        """Go through a stage's items, and bring `progress` to `until` meanwhile."""
        start = self.progress
        for count, slot in enumerate(slots):
            self.progress = start + (until - start) * count / len(slots)
            yield slot

    def put_mesh(self, slot: int, mesh: RoadMesh | None) -> None:
        after = self.after
        after.lane_rows -= self._lane_rows(slot)
        after.meshes.put(slot, mesh)
        after.lane_rows += self._lane_rows(slot)
        after.feet.put(slot, None)
        self.replaced.add(slot)
        self.restyled.add(slot)
        if mesh is not None:
            self.triangles += mesh.triangle_count
            after.widest_falloff = max(after.widest_falloff, mesh.style.falloff)

    def put_rules(self, slot: int, rules: Rules | None) -> None:
        after = self.after
        if rules is not after.rules.get(slot):
            after.lane_rows -= self._lane_rows(slot)
            after.extra_states -= self._states(slot)
            after.rules.put(slot, rules)
            after.lane_rows += self._lane_rows(slot)
            after.extra_states += self._states(slot)

    def _states(self, slot: int) -> int:
        rules = self.after.rules.get(slot)
        return 1 if rules is None else rules.states

    def _lane_rows(self, slot: int) -> int:
        mesh = self.after.meshes.get(slot)
        if not isinstance(mesh, Ribbon):
            return 0
        return mesh.rows * len(mesh.style.offsets) * self._states(slot)
