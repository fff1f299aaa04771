"""A network's nodes and edges as they stand now, and what has been edited since the last build."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping

from .. import _checks
from .._errors import ArgumentError, UnknownNameError
from .._geometry.points import Spot
from ._records import EdgeRecord, Id, NodeRecord, checked_id, id_order
from ._settings import Styles
from ._table import SlotTable
from ._turns import MAX_TURN_EDGES, MAX_TURNS_OF_AN_EDGE, ForbiddenTurn

MAX_ARMS = 64
MAX_RECORDS = 1_000_000

Record = NodeRecord | EdgeRecord


class Topology:
    """Records by slot, and how they are joined. An arm is twice an edge's slot, plus its end."""

    def __init__(self) -> None:
        self.records: SlotTable[Record] = SlotTable()
        self.joins: SlotTable[tuple[int, ...]] = SlotTable()
        """A node's arms in the order of their ids, or an edge's two nodes."""
        self.turns: SlotTable[tuple[ForbiddenTurn, ...]] = SlotTable()
        """The forbidden turns that an edge is part of."""

    def copy(self) -> "Topology":
        twin = Topology()
        twin.records, twin.joins = self.records.copy(), self.joins.copy()
        twin.turns = self.turns.copy()
        return twin

    def node(self, slot: int) -> NodeRecord:
        record = self.records.get(slot)
        assert isinstance(record, NodeRecord)
        return record

    def edge(self, slot: int) -> EdgeRecord:
        record = self.records.get(slot)
        assert isinstance(record, EdgeRecord)
        return record

    def joined(self, slot: int) -> tuple[int, ...]:
        return self.joins.get(slot) or ()

    def far_node(self, arm: int) -> int:
        return self.joined(arm >> 1)[1 - (arm & 1)]

    def ends(self, edge: int) -> tuple[Spot, Spot]:
        first, last = self.joined(edge)
        return self.node(first).position, self.node(last).position


class RoadModel:
    """Ids are held as text, since 1 and "1" would give their lanes the same names."""

    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self.topology = Topology()
        self.nodes: dict[str, NodeRecord] = {}
        self.edges: dict[str, EdgeRecord] = {}
        self.turns: dict[ForbiddenTurn, None] = {}
        self.slots: dict[str, int] = {}
        """An id keeps its slot for as long as the last build may hold it."""
        self.edited: dict[int, bool] = {}
        """Each slot says whether its shape was edited, and not only its rules."""
        self._keys: list[str | None] = []
        self._free_slots: list[int] = []
        self._numbers = {"n": 0, "e": 0}
        """Each is the number in the last id that was made up with that prefix."""

    @property
    def slot_count(self) -> int:
        return len(self._keys)

    def node(self, id: object, name: str = "id") -> NodeRecord:
        record = self.nodes.get(str(checked_id(id, name)))
        if record is None:
            raise UnknownNameError(
                f"{name} is {_checks.shown(id)}, which is no node of the network"
            )
        return record

    def edge(self, id: object, name: str = "id") -> EdgeRecord:
        record = self.edges.get(str(checked_id(id, name)))
        if record is None:
            raise UnknownNameError(
                f"{name} is {_checks.shown(id)}, which is no edge of the network"
            )
        return record

    def edges_at(self, node: Id) -> list[EdgeRecord]:
        """A loop is there twice."""
        if str(node) not in self.nodes:
            return []
        return [self.topology.edge(arm >> 1) for arm in self.topology.joined(self.slots[str(node)])]

    def turns_of(self, key: str) -> tuple[ForbiddenTurn, ...]:
        return (key in self.edges and self.topology.turns.get(self.slots[key])) or ()

    def is_taken(self, id: Id) -> bool:
        return str(id) in self.nodes or str(id) in self.edges

    @contextlib.contextmanager
    def numbering(self) -> Iterator[None]:
        """Wrap an edit that makes up ids, so that it uses up none if it is refused."""
        numbers = self._numbers.copy()
        try:
            yield
        except Exception:
            self._numbers = numbers
            raise

    def fresh_id(self, prefix: str, avoiding: Container[str] = ()) -> str:
        while True:
            self._numbers[prefix] += 1
            id = f"{prefix}{self._numbers[prefix]}"
            if id not in self.slots and id not in avoiding:
                return id

    def new_id(self, given: object, prefix: str, avoiding: Container[str] = ()) -> Id:
        if given is None:
            return self.fresh_id(prefix, avoiding)
        id = checked_id(given, "id")
        if self.is_taken(id) or str(id) in avoiding:
            raise ArgumentError(f"the id {id!r} is taken; nodes and edges share one set of ids")
        return id

    def change(
        self,
        written: Iterable[Record] = (),
        removed: Iterable[Record] = (),
        forbidden: Iterable[ForbiddenTurn] = (),
        allowed: Iterable[ForbiddenTurn] = (),
    ) -> None:
        """Make all of the change, or none. Removing and writing one id changes its kind."""
        gone = {str(record.id): record for record in removed}
        new: dict[str, Record] = {}
        ruled: dict[str, Record] = {}
        for record in written:
            old = self.nodes.get(key := str(record.id)) or self.edges.get(key)
            if record != old:
                (ruled if record.is_shaped_like(old) else new)[key] = record
        wanted = dict.fromkeys(forbidden)
        lost = itertools.chain(allowed, *map(self.turns_of, gone))
        lifted = {turn for turn in lost if turn in self.turns and turn not in wanted}
        imposed = [turn for turn in wanted if turn not in self.turns]
        self._check(new, gone)
        self._check_turns(imposed, lifted)
        for table in (self.topology.records, self.topology.joins, self.topology.turns):
            table.reserve(self.slot_count + len(new))
        for key in itertools.chain(gone, new):
            if key in self.edges:
                self._unhook(self.slots[key])
        for key in gone:
            self._write(key, None)
        for key, record in new.items():
            self._write(key, record)
        for key, record in ruled.items():
            self._write(key, record, is_reshaped=False)
        self._hook({key: record for key, record in new.items() if isinstance(record, EdgeRecord)})
        self._write_turns(imposed, lifted)

    def release(self, slot: int) -> None:
        """Free the slot of something that no build holds, unless it has come back."""
        key = self._keys[slot]
        if key is not None and self.topology.records.get(slot) is None:
            del self.slots[key]
            self._keys[slot] = None
            self._free_slots.append(slot)

    def _check(self, new: Mapping[str, Record], gone: Mapping[str, Record]) -> None:
        added = sum(not self.is_taken(key) for key in new)
        if len(self.nodes) + len(self.edges) + added - len(gone) > MAX_RECORDS:
            raise ArgumentError(f"a network holds at most {MAX_RECORDS:,} nodes and edges")
        edges = {key: record for key, record in new.items() if isinstance(record, EdgeRecord)}
        arms: defaultdict[Id, int] = defaultdict(int)
        for edge in edges.values():
            for node in edge.nodes:
                arms[node] += 1
        for node, count in arms.items():
            kept = (str(edge.id) for edge in self.edges_at(node))
            if count + sum(key not in new and key not in gone for key in kept) > MAX_ARMS:
                raise ArgumentError(
                    f"more than {MAX_ARMS} edge ends would meet at the node {node!r}"
                )
        for key in new:
            for edge in self.edges_at(key):
                if str(edge.id) not in gone:
                    edges.setdefault(str(edge.id), edge)
        for edge in edges.values():
            first, last = (new.get(str(node)) or self.nodes[str(node)] for node in edge.nodes)
            assert isinstance(first, NodeRecord)
            assert isinstance(last, NodeRecord)
            edge.check_length((first.position, last.position))

    def _check_turns(
        self, imposed: Collection[ForbiddenTurn], lifted: Collection[ForbiddenTurn]
    ) -> None:
        if not imposed:
            return
        if len(self.turns) + len(imposed) - len(lifted) > MAX_RECORDS:
            raise ArgumentError(f"a network holds at most {MAX_RECORDS:,} forbidden turns")
        if max(map(len, imposed)) > MAX_TURN_EDGES:
            raise ArgumentError(f"a forbidden turn would take more than {MAX_TURN_EDGES} edges")
        for key, count in Counter(key for turn in imposed for key in dict(turn)).items():
            if count + sum(t not in lifted for t in self.turns_of(key)) > MAX_TURNS_OF_AN_EDGE:
                raise ArgumentError(
                    f"the edge {key!r} would be in more than {MAX_TURNS_OF_AN_EDGE} forbidden turns"
                )

    def _write_turns(
        self, imposed: Collection[ForbiddenTurn], lifted: Collection[ForbiddenTurn]
    ) -> None:
        table = self.topology.turns
        for turn in itertools.chain(lifted, imposed):
            for key in dict(turn):
                slot = self.slots[key]
                others = tuple(other for other in table.get(slot) or () if other != turn)
                table.put(slot, (others or None) if turn in lifted else (*others, turn))
                self.edited.setdefault(slot, False)
        for turn in lifted:
            del self.turns[turn]
        self.turns.update(dict.fromkeys(imposed))

    def _write(self, key: str, record: Record | None, is_reshaped: bool = True) -> None:
        if key not in self.slots:
            if not self._free_slots:
                self._free_slots.append(len(self._keys))
                self._keys.append(None)
            self.slots[key] = self._free_slots.pop()
            self._keys[self.slots[key]] = key
        slot = self.slots[key]
        self.topology.records.put(slot, record)
        self.edited[slot] = is_reshaped or self.edited.get(slot, False)
        if record is None:
            self.nodes.pop(key, None)
            self.edges.pop(key, None)
            self.topology.joins.put(slot, None)
        elif isinstance(record, NodeRecord):
            self.nodes[key] = record
        else:
            self.edges[key] = record

    def _unhook(self, edge: int) -> None:
        topology = self.topology
        for node in topology.joined(edge):
            topology.joins.put(
                node, tuple(arm for arm in topology.joined(node) if arm >> 1 != edge)
            )
            self.edited[node] = True

    def _hook(self, edges: Mapping[str, EdgeRecord]) -> None:
        topology, slots = self.topology, self.slots
        gained: defaultdict[int, tuple[int, ...]] = defaultdict(tuple)
        for key, record in edges.items():
            edge, first, last = slots[key], slots[str(record.nodes[0])], slots[str(record.nodes[1])]
            topology.joins.put(edge, (first, last))
            gained[first] += (2 * edge,)
            gained[last] += (2 * edge + 1,)
        for node, arms in gained.items():
            topology.joins.put(
                node, tuple(sorted(topology.joined(node) + arms, key=self._arm_order))
            )
            self.edited[node] = True

    def _arm_order(self, arm: int) -> tuple[tuple[int, str], int]:
        return id_order(self.topology.edge(arm >> 1).id), arm & 1
