"""One whole build of a network. The next starts as a copy, and shares all that it leaves alone."""

from typing import Any, TypeVar

import attrs

from .._ground.heightfield import Ground, Tile
from .._ground.land import Land
from .._model import Layout
from .._shape.junction import Junction
from .._shape.meeting import Meeting, Seat
from .._shape.pavement import Memo, Pavement
from .._shape.ribbon import Ribbon
from .._shape.spine import Spine
from .._table import Table

Value = TypeVar("Value")

_TABLES = ("spines", "meetings", "seats", "parts", "feet", "surfaces")


@attrs.define(eq=False)
class Built:
    generation: int = 0
    layout: Layout = attrs.Factory(Layout)
    ground: Ground = attrs.Factory(lambda: Ground([]))
    """Untouched."""
    spines: Table[Spine] = attrs.Factory(Table)
    meetings: Table[Meeting] = attrs.Factory(Table)
    seats: Table[Seat] = attrs.Factory(Table)
    parts: Table[Pavement] = attrs.Factory(Table)
    feet: Table[bytes] = attrs.Factory(Table)
    """The heights to which a part's skirt goes, where that is further than its setting."""
    surfaces: Table[Memo] = attrs.Factory(Table)
    """One for each slot under whose id there is a surface."""
    layers: dict[Land, Table[Tile]] = attrs.Factory(dict)
    surface_count: int = 0
    lane_rows: int = 0
    # These three only grow. Nothing needs them to be exact.
    widest_falloff: float = 0.0
    top_speed: float = 0.0
    longest_lanes: float = 0.0

    def successor(self, layout: Layout, lands: list[Land]) -> "Built":
        return attrs.evolve(
            self,
            generation=self.generation + 1,
            layout=layout,
            ground=Ground((land.field, []) for land in lands),
            layers={land: self.layers.get(land, Table()).copy() for land in lands},
            **self._copied_tables(),
        )

    def copy(self) -> "Built":
        layers = {land: layer.copy() for land, layer in self.layers.items()}
        return attrs.evolve(self, layout=self.layout.copy(), layers=layers, **self._copied_tables())

    def tables(self) -> dict[object, Table[Any]]:
        tables: dict[Any, Table[Any]] = {name: getattr(self, name) for name in _TABLES}
        tables.update(records=self.layout.records, joins=self.layout.joins)
        tables.update(self.layers)
        return tables

    def ribbon(self, slot: int) -> Ribbon:
        ribbon = self.parts.get(slot)
        assert isinstance(ribbon, Ribbon)
        return ribbon

    def junction(self, slot: int) -> Junction:
        junction = self.parts.get(slot)
        assert isinstance(junction, Junction)
        return junction

    def _copied_tables(self) -> dict[str, Any]:
        return {name: getattr(self, name).copy() for name in _TABLES}


def held(table: Table[Value], slot: int) -> Value:
    value = table.get(slot)
    assert value is not None
    return value
