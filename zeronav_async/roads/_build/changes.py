"""What a build has changed, as the host and live paths are told of it."""

import itertools
import marshal
from collections.abc import Iterable, Iterator

from ..._geometry.boxes import Bounds, Box, merged_bounds
from ..._scheduling.job import Steps
from .._records import Id
from .._shape.junction import Junction
from .._shape.mesh import Memo
from .built import BuiltRoads, held
from .conforming import Reshaped
from .draft import Draft

SLOT_WORK = 300
MAX_BOXES = 32
"""Live paths are told of so many boxes. More are merged."""
IDS_IN_A_PACK = 256


class PackedIds:
    """A list of ids, kept as bytes, since freeing thousands of objects would not fit in a step."""

    __slots__ = ("_loose", "_packs")

    def __init__(self) -> None:
        self._packs: list[bytes] = []
        self._loose: list[Id] = []

    def append(self, id: Id) -> None:
        self._loose.append(id)
        if len(self._loose) == IDS_IN_A_PACK:
            self._packs.append(marshal.dumps(self._loose))
            self._loose.clear()

    def __iter__(self) -> Iterator[Id]:
        for pack in self._packs:
            yield from marshal.loads(pack)
        yield from self._loose


def _owner(built: BuiltRoads, slot: int) -> int | None:
    """The slot under whose id a mesh is shown, if it has a surface."""
    mesh = built.meshes.get(slot)
    if not isinstance(mesh, Junction):
        return None if mesh is None else slot
    return held(built.planes, slot).host if mesh.is_paved else None


def list_surfaces(draft: Draft) -> Steps[tuple[PackedIds, PackedIds]]:
    """Returns the ids of those that are new or changed, and of those that are gone."""
    before, after = draft.before, draft.after
    owners = draft.slots()
    for slot in draft.restyled:
        owners.update(at for built in (before, after) if (at := _owner(built, slot)) is not None)
        if draft.budget.spend(SLOT_WORK):
            yield None
    changed, removed = PackedIds(), PackedIds()
    for slot in owners:
        was_shown, is_shown = before.surfaces.get(slot) is not None, _owner(after, slot) == slot
        after.surfaces.put(slot, Memo() if is_shown else None)
        after.surface_count += is_shown - was_shown
        if is_shown:
            mesh = held(after.meshes, slot)
            changed.append(mesh.id)
            draft.junctions += isinstance(mesh, Junction)
        if was_shown and not (is_shown and mesh.id == held(before.meshes, slot).id):
            removed.append(held(before.meshes, slot).id)
        if draft.budget.spend(SLOT_WORK):
            yield None
    return changed, removed


def replaced_bounds(draft: Draft) -> Steps[list[Bounds]]:
    """Return the bounds of the replaced surfaces, as they were and are, and of changed rules."""
    boxes: list[Bounds] = []
    for slot in itertools.chain(draft.replaced, draft.ruled):
        for mesh in (draft.before.meshes.get(slot), draft.after.meshes.get(slot)):
            if mesh is not None and mesh.patch_count:
                bounds = mesh.bounds
                is_full = len(boxes) == MAX_BOXES
                boxes.append(merged_bounds(bounds, boxes.pop()) if is_full else bounds)
        if draft.budget.spend(2 * SLOT_WORK):
            yield None
    return boxes


def terrain_boxes(draft: Draft, grounds: Iterable[Reshaped]) -> Steps[tuple[Box, ...]]:
    boxes = []
    for bounds in itertools.chain.from_iterable(ground.boxes for ground in grounds):
        boxes.append(Box(*bounds))
        if draft.budget.spend(3 * SLOT_WORK):
            yield None
    return tuple(boxes)
