"""What is kept of a file, and how osmium gets it out."""

from collections.abc import Container
from typing import Any, NamedTuple

from .._extras import imported
from .tags import CLASSES, is_area

UNDEFINED = 2**31 - 1
"""What osmium holds for a coordinate that the file does not give."""


class Way(NamedTuple):
    nodes: list[int]
    tags: dict[str, str]


class Streets(NamedTuple):
    """The drivable ways, and the `(latitude, longitude)` of their nodes, both by id."""

    ways: dict[int, Way]
    places: dict[int, tuple[float, float]]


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

    Ways and nodes get a pass each, so their order does not matter. The location cache of osmium
    would need the nodes first, and cannot hold negative ids.
    """
    osmium = imported_osmium()
    source = osmium.io.FileBuffer(data, kind)
    drivable = osmium.filter.TagFilter(*(("highway", name) for name in CLASSES))
    streets = Streets({}, {})
    for way in osmium.FileProcessor(source, osmium.osm.WAY).with_filter(drivable):
        tags = dict(way.tags)
        if not (way.deleted or ("way", way.id) in deleted or is_area(tags)):
            nodes = []
            for node in way.nodes:
                nodes.append(node.ref)
                # Overpass can write the places into the way, and leave out the nodes.
                _note_place(streets, node.ref, node.location)
            streets.ways[way.id] = Way(nodes, tags)
    wanted = {node for way in streets.ways.values() for node in way.nodes}
    for node in osmium.FileProcessor(source, osmium.osm.NODE):
        if node.id in wanted and not (node.deleted or ("node", node.id) in deleted):
            _note_place(streets, node.id, node.location)
    return streets


def parse_only(data: bytes, kind: str) -> None:
    """Raises what reading would, without bringing anything into Python."""
    osmium = imported_osmium()
    with osmium.io.Reader(osmium.io.FileBuffer(data, kind)) as reader:
        osmium.apply(reader)


def _note_place(streets: Streets, node: int, location: Any) -> None:
    if location.valid():
        streets.places[node] = (location.lat, location.lon)
    elif location.x != UNDEFINED and location.y != UNDEFINED:
        raise OffTheGlobeError(node, location.lat_without_check(), location.lon_without_check())
