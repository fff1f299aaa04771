"""Measures and splits an edge as the network stands now, without waiting for a build."""

import itertools
import math

import numpy as np

from .._errors import ArgumentError
from .._geometry.points import Points
from .._scheduling.blocking import run_inline
from .._scheduling.work import WorkBudget
from ._build.builder import RoadBuilder
from ._build.built import held
from ._build.centrelines import centreline_of, ends_of
from ._build.heights import NodeHeights
from ._records import LEAST_LENGTH, EdgeRecord, Id, checked_points, edge_record, node_record
from ._settings import Elevation, plain_settings
from ._turns import split_turns

MEASURING_STEP = 2.0
MOST_MEASURING_STEPS = 2000
SHAPE_ERROR = 0.05
"""The lines between the points of a split edge may stray so far from its old centreline."""
MOST_HALVINGS = 4


class DraftCentreline:
    def __init__(self, builder: RoadBuilder, record: EdgeRecord) -> None:
        self._model, self._record = builder.model, record
        self._ground = builder.untouched_ground()
        slot, topology = self._model.slots[str(record.id)], self._model.topology
        budget = WorkBudget()
        ends = run_inline(ends_of(topology, NodeHeights(topology, self._ground, budget), slot))
        self._centreline = run_inline(budget.run(centreline_of(topology, slot, ends, self._ground)))
        built = builder.built
        is_built = record.is_shaped_like(built.topology.records.get(slot))
        is_current = is_built and held(built.centrelines, slot).key == ends.key()
        self._ribbon = built.ribbon(slot) if is_current else None

    def length(self) -> float:
        return float(self._measured()[1][-1]) if self._ribbon is None else self._ribbon.length

    def split(self, s: float, node_id: Id, edge_id: Id) -> None:
        """Points are added where the halves would otherwise lose the curve."""
        model, record = self._model, self._record
        if self._ribbon is None:
            stations, lengths = self._measured()
            station = float(np.interp(s, lengths, stations))
        else:
            station = self._ribbon.station_at(s)
        if not 2 * LEAST_LENGTH < station < self._centreline.length - 2 * LEAST_LENGTH:
            raise ArgumentError(
                f"s is {s:g}, but the edge {record.id!r} can be split only between its ends, "
                f"0 and {self.length():g}"
            )
        x, y, z, _ = self._centreline.point(station)
        is_span = record.style.elevation is Elevation.SPAN
        position = (x, y, z) if self._has_heights() or is_span else (x, z)
        node = node_record(node_id, position)
        first = self._half(record.id, (record.nodes[0], node.id), 0.0, station)
        last = self._half(edge_id, (node.id, record.nodes[1]), station, self._centreline.length)
        before = model.turns_of(str(record.id))
        after = [part for turn in before for part in split_turns(turn, record, edge_id)]
        model.change([node, first, last], forbidden=after, allowed=before)

    def _has_heights(self) -> bool:
        record = self._record
        return (
            record.style.elevation is Elevation.POINTS
            or any(self._model.node(node).position[1] is not None for node in record.nodes)
            or not np.isnan(record.points[:, 1]).all()
        )

    def _half(self, id: Id, nodes: tuple[Id, Id], start: float, end: float) -> EdgeRecord:
        knots = (at for at in self._centreline.knot_stations() if start + 0.1 < at < end - 0.1)
        stations = [start]
        for first, last in itertools.pairwise([start, *knots, end]):
            stations += self._stations_up_to(first, last, MOST_HALVINGS)
        samples = np.array([self._centreline.point(station) for station in stations])
        settings = plain_settings(self._record.stated)
        if isinstance(self._record.style.bank, tuple):
            settings["bank"] = np.degrees(np.arctan(-samples[:, 3])).round(9).tolist()
        points = checked_points(samples[1:-1, : 3 : 1 if self._has_heights() else 2])
        return edge_record(id, nodes, points, settings, self._model.styles)

    def _stations_up_to(self, first: float, last: float, halvings: int) -> list[float]:
        start, end = (np.array(self._centreline.point(station)[:3]) for station in (first, last))
        direction = (end - start) / max(math.dist(start, end), 1e-9)
        probes = np.array(
            [self._centreline.point(first + (last - first) * t)[:3] for t in (0.25, 0.5, 0.75)]
        )
        error = np.linalg.norm(np.cross(probes - start, direction), axis=1).max()
        if not halvings or error < SHAPE_ERROR:
            return [last]
        middle = (first + last) / 2
        early = self._stations_up_to(first, middle, halvings - 1)
        return early + self._stations_up_to(middle, last, halvings - 1)

    def _measured(self) -> tuple[Points, Points]:
        """Return some stations, and the length in 3D up to each."""
        length = self._centreline.length
        stations = np.linspace(
            0, length, min(math.ceil(length / MEASURING_STEP), MOST_MEASURING_STEPS) + 1
        )
        heights, is_grounded = [], self._record.style.elevation is Elevation.TERRAIN
        for station in stations.tolist():
            x, y, z, _ = self._centreline.point(station)
            ground = self._ground.height_at(x, z) if is_grounded else None
            heights.append(y if ground is None else ground)
        steps = np.hypot(np.diff(stations), np.diff(heights))
        return stations, np.concatenate([[0], steps.cumsum()])
