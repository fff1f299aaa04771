"""What is kept of a file, and how osmium gets it out."""

import itertools
import re
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from .._extras import imported
from .tags import CLASSES, is_area

UNDEFINED = 2**31 - 1
"""What osmium holds for a coordinate that the file does not give."""
UNITS_IN_A_DEGREE = 1e7
MAX_STORED_BYTES = 1 << 26
"""Of a file. The store takes some 50 bytes for each of its nodes, wanted or not."""

_HIDDEN = re.compile(rb"""visible\s*=\s*["']false""")


class Way(NamedTuple):
    nodes: list[int]
    tags: dict[str, str]


class Streets(NamedTuple):
    """The drivable ways, and the places of their nodes, both by id."""

    ways: dict[int, Way]
    places: dict[int, complex]
    """Latitude is the real part and longitude the other. Tuples would set off the collector."""


class OffTheGlobeError(ValueError):
    def __init__(self, node: int, latitude: float, longitude: float) -> None:
        super().__init__(
            f"node {node} is at latitude {latitude:g} and longitude {longitude:g}, "
            "but they must be within 90 and 180 degrees of 0"
        )
        self.node = node


def imported_osmium() -> Any:
    return imported("osmium", extra="osm", needed_by="an OpenStreetMap file")


def streets_in(data: bytes, kind: str, deleted: Container[tuple[str, int]] = ()) -> Streets:
    """Takes bytes, never a name: osmium fetches one that looks like a URL, and reads "-" as stdin.

    The order of ways and nodes does not matter. One pass does for most files, and brings no node
    into Python. What osmium's store of locations cannot hold or tell is read in further passes.
    """
    osmium = imported_osmium()
    source = osmium.io.FileBuffer(data, kind)
    store = None
    if len(data) <= MAX_STORED_BYTES and not (kind == "osm" and _HIDDEN.search(data)):
        store = osmium.index.create_map("sparse_mem_map")
    streets = Streets({}, {})
    for way in _drivable_ways(source, store):
        # Running off their end throws in C++, which takes longer than reading them all.
        tags = dict(itertools.islice(way.tags, len(way.tags)))
        if not (way.deleted or ("way", way.id) in deleted or is_area(tags)):
            nodes = way.nodes
            streets.ways[way.id] = Way([nodes[at].ref for at in range(len(nodes))], tags)
    wanted = set(itertools.chain.from_iterable(way.nodes for way in streets.ways.values()))
    standing = {node for node in wanted if ("node", node) not in deleted} if deleted else wanted
    unread = standing
    if store is not None and min(standing, default=0) >= 0:
        unread = _place_from_store(streets, sorted(standing), store)
    if unread:
        for node in osmium.FileProcessor(source, osmium.osm.NODE):
            if node.id in unread and not node.deleted:
                _note_place(streets, node.id, node.location)
    if len(streets.places) < len(wanted):
        _place_from_ways(streets, wanted - streets.places.keys(), source)
    return streets


def _drivable_ways(source: Any, store: Any = None) -> Iterable[Any]:
    """The nodes that go by meanwhile are put in `store`."""
    osmium = imported_osmium()
    if store is None:
        ways = osmium.FileProcessor(source, osmium.osm.WAY)
    else:
        keeper = osmium.NodeLocationsForWays(store)
        keeper.apply_nodes_to_ways = False
        ways = osmium.FileProcessor(source, osmium.osm.NODE | osmium.osm.WAY).with_filter(keeper)
        ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
    drivable: Iterable[Any] = ways.with_filter(
        osmium.filter.TagFilter(*(("highway", name) for name in CLASSES))
    )
    return drivable


def _place_from_store(streets: Streets, nodes: Iterable[int], store: Any) -> set[int]:
    """Returns those listed without a place, which may have overwritten a copy that has one."""
    blank = set()
    for node in nodes:
        try:
            location = store.get(node)
        except KeyError:
            continue
        _note_place(streets, node, location)
        if node not in streets.places:
            blank.add(node)
    return blank


def _place_from_ways(streets: Streets, missing: set[int], source: Any) -> None:
    """Overpass can write the places into the way, and leave out the nodes."""
    for way in _drivable_ways(source):
        if way.id in streets.ways and not missing.isdisjoint(streets.ways[way.id].nodes):
            for node in way.nodes:
                if node.ref in missing:
                    _note_place(streets, node.ref, node.location)


def parse_only(data: bytes, kind: str) -> None:
    """Raises what reading would, without bringing anything into Python."""
    osmium = imported_osmium()
    with osmium.io.Reader(osmium.io.FileBuffer(data, kind)) as reader:
        osmium.apply(reader)


def _note_place(streets: Streets, node: int, location: Any) -> None:
    y, x = location.y, location.x  # Each call into osmium costs more than the arithmetic.
    latitude, longitude = y / UNITS_IN_A_DEGREE, x / UNITS_IN_A_DEGREE
    if -90 <= latitude <= 90 and -180 <= longitude <= 180:
        streets.places[node] = complex(latitude, longitude)
    elif UNDEFINED not in (x, y):
        raise OffTheGlobeError(node, latitude, longitude)
