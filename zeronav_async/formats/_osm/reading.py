"""The drivable ways of an XML or PBF file, their nodes and their restrictions, read with osmium."""

import bisect
import bz2
import gzip
import io
import itertools
import re
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple, cast
from xml.parsers import expat

from ..._errors import FormatError
from ..._files import MAX_FILE_BYTES, File, library_errors, read_bytes, shortened
from .._extras import imported
from .._text import decode
from .access import ACCESS_KEYS, RESTRICTION_KEYS, restriction_for_cars, stops_cars
from .tags import is_area

UNDEFINED = 2**31 - 1
"""osmium holds this for a coordinate that the file does not give."""
UNITS_IN_A_DEGREE = 1e7
MAX_INDEXED_BYTES = 1 << 26
"""Larger files do without osmium's location index, which takes 50 bytes for every node."""
BEST_GZIP_RATIO = 1032
MAX_SEARCHED_BYTES = 1 << 26
"""Finding the line of an error parses the file some twenty times."""
ELEMENTS = {"n": "node", "w": "way", "r": "relation"}

_DECLARATION = re.compile(rb"\s*<\?xml\s[^>]*\?>", re.IGNORECASE)
_DELETION = re.compile(rb"""action\s*=\s*["']delete""")
_OVERPASS_FAILURE = re.compile(rb"<remark>\s*(runtime error[^<]*)")
_SYNTAX_ERROR = re.compile(r"XML parsing error at line (\d+), column \d+: (.*)")
_HIDDEN = re.compile(rb"""visible\s*=\s*["']false""")


class Way(NamedTuple):
    nodes: list[int]
    tags: dict[str, str]


class Restriction(NamedTuple):
    kind: str
    members: list[tuple[str, str, int]]
    """Each is a role, "n", "w" or "r" for its type, and an id."""


class Streets(NamedTuple):
    """The drivable ways, and the locations of their nodes, both by id."""

    ways: dict[int, Way]
    locations: dict[int, complex]
    """Latitude is the real part and longitude the other. Tuples would set off the GC."""
    barriers: set[int]
    restrictions: dict[int, Restriction]
    other_ways: dict[int, list[int]]
    """The nodes of ways that a restriction names, but that are not drivable."""


class LocationError(ValueError):
    def __init__(self, node: int, latitude: float, longitude: float) -> None:
        super().__init__(
            f"node {node} is at latitude {latitude:g} and longitude {longitude:g}, "
            "but they must be within 90 and 180 degrees of 0"
        )
        self.node = node


def read_pbf(file: File, classes: Sequence[str]) -> Streets:
    with library_errors(file, "valid PBF"):
        return _read_streets(read_bytes(file), "pbf", classes)


def read_xml(file: File, classes: Sequence[str]) -> Streets:
    data = _clean_xml(file)
    if failure := _OVERPASS_FAILURE.search(data):
        cause = f"the export is incomplete; Overpass says: {shortened(failure[1].decode())}"
        raise FormatError(file, _line_at(data, failure.start()), cause)
    errors = _parser_errors()
    try:
        return _read_streets(data, "osm", classes, _deleted_in(data))
    except expat.ExpatError as error:
        raise _syntax_error(file, error.lineno, expat.ErrorString(error.code)) from None
    except LocationError as error:
        found = re.search(rb"""<node\s[^>]*\bid\s*=\s*["']%d["']""" % error.node, data)
        line = _line_at(data, found.start()) if found else None
        raise FormatError(file, line, str(error)) from None
    except errors as error:
        if syntax := _SYNTAX_ERROR.match(str(error)):
            raise _syntax_error(file, int(syntax[1]), syntax[2]) from None
        cause = f"this is not valid OpenStreetMap XML: {shortened(error)}"
        raise FormatError(file, _line_of(str(error), data), cause) from None


def _clean_xml(file: File) -> bytes:
    """Convert to UTF-8, and drop the declaration, since editors do not update its encoding."""
    data = decode(file, _decompress(file, read_bytes(file))).encode()
    found = _DECLARATION.match(data)
    return b"\n" * found[0].count(b"\n") + memoryview(data)[found.end() :] if found else data


def _decompress(file: File, data: bytes) -> bytes:
    """The content decides, since browsers unpack a download and keep its name."""
    is_gzip = data.startswith(b"\x1f\x8b")
    if not is_gzip and not data.startswith(b"BZh"):
        return data
    too_large = f"unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes"
    stated_size = int.from_bytes(data[-4:], "little")  # gzip ends with it, unless it is cut short.
    if is_gzip and MAX_FILE_BYTES < stated_size <= BEST_GZIP_RATIO * len(data):
        raise FormatError(file, None, f"the gzip data is cut short, or {too_large}")
    kind, codec = ("gzip data", gzip) if is_gzip else ("bzip2 data", bz2)
    content = io.BytesIO()
    with library_errors(file, kind), codec.open(io.BytesIO(data)) as stream:
        while content.write(stream.read(1 << 20)):
            if content.tell() > MAX_FILE_BYTES:
                raise FormatError(file, None, f"the file {too_large}")
    return content.getvalue()


def _deleted_in(data: bytes) -> set[tuple[str, int]]:
    """JOSM keeps what was deleted, under an attribute that osmium does not read."""
    deleted = set()

    def note(element: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete":
            deleted.add((element, int(attributes.get("id", 0))))

    if _DELETION.search(data):
        _validate_xml(data)  # It refuses entities, which expat would expand, and wrong ids.
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        parser.Parse(data, True)
    return deleted


def _read_streets(
    data: bytes, kind: str, classes: Sequence[str], deleted: Container[tuple[str, int]] = ()
) -> Streets:
    """Give osmium bytes, since it fetches a name that looks like a URL, and reads "-" as stdin.

    The order of ways and nodes does not matter. One pass does for most files, and brings into
    Python only nodes that may stop a car. What osmium's location index cannot hold or tell is read
    in further passes.
    """
    osmium = _osmium()
    source = osmium.io.FileBuffer(data, kind)
    index = None
    if len(data) <= MAX_INDEXED_BYTES and not (kind == "osm" and _HIDDEN.search(data)):
        index = osmium.index.create_map("sparse_mem_map")
    streets = Streets({}, {}, set(), {}, {})
    for item in _of_interest(source, classes, index):
        # Running off their end throws in C++, which takes longer than reading them all.
        tags = dict(itertools.islice(item.tags, len(item.tags)))
        element = ELEMENTS[item.type_str()]
        if not (item.deleted or (element, item.id) in deleted):
            _record(streets, element, item, tags)
    named = {
        ref for each in streets.restrictions.values() for _, t, ref in each.members if t == "w"
    }
    if unknown := named - streets.ways.keys():
        _read_other_ways(streets, {way for way in unknown if ("way", way) not in deleted}, source)
    wanted = set(itertools.chain.from_iterable(way.nodes for way in streets.ways.values()))
    undeleted = {node for node in wanted if ("node", node) not in deleted} if deleted else wanted
    unread = undeleted
    if index is not None and min(undeleted, default=0) >= 0:
        unread = _locate_from_index(streets, sorted(undeleted), index)
    if unread:
        for node in osmium.FileProcessor(source, osmium.osm.NODE):
            if node.id in unread and not node.deleted:
                _record_location(streets, node.id, node.location)
    if len(streets.locations) < len(wanted):
        _locate_from_ways(streets, wanted - streets.locations.keys(), source)
    return streets


def _of_interest(source: Any, classes: Sequence[str], index: Any) -> Iterable[Any]:
    """All the nodes that go by meanwhile are put in `index`."""
    osmium = _osmium()
    kinds, filters = osmium.osm, osmium.filter
    items = osmium.FileProcessor(source, kinds.NODE | kinds.WAY | kinds.RELATION)
    if index is not None:
        indexer = osmium.NodeLocationsForWays(index)
        indexer.apply_nodes_to_ways = False
        items.with_filter(indexer)
    for kind, wanted in (
        (kinds.NODE, filters.KeyFilter("barrier", *ACCESS_KEYS)),
        (kinds.WAY, filters.TagFilter(*(("highway", name) for name in classes))),
        (kinds.RELATION, filters.TagFilter(*(("type", name) for name in RESTRICTION_KEYS))),
    ):
        wanted.enable_for(kind)
        items.with_filter(wanted)
    return cast(Iterable[Any], items)


def _record(streets: Streets, element: str, item: Any, tags: dict[str, str]) -> None:
    if element == "way":
        if not is_area(tags):
            nodes = item.nodes
            streets.ways[item.id] = Way([nodes[at].ref for at in range(len(nodes))], tags)
    elif element == "node":
        if stops_cars(tags):
            streets.barriers.add(item.id)
    elif (kind := restriction_for_cars(tags)) is not None:
        members = [
            (member.role.strip().lower(), member.type, member.ref) for member in item.members
        ]
        streets.restrictions[item.id] = Restriction(kind, members)


def _read_other_ways(streets: Streets, wanted: set[int], source: Any) -> None:
    osmium = _osmium()
    ways = osmium.FileProcessor(source, osmium.osm.WAY)
    for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
        if way.id in wanted and not way.deleted:
            streets.other_ways[way.id] = [node.ref for node in way.nodes]


def _locate_from_index(streets: Streets, nodes: Iterable[int], index: Any) -> set[int]:
    """Return the nodes listed without a location, which may hide an earlier copy with one."""
    blank = set()
    for node in nodes:
        try:
            location = index.get(node)
        except KeyError:
            continue
        _record_location(streets, node, location)
        if node not in streets.locations:
            blank.add(node)
    return blank


def _locate_from_ways(streets: Streets, missing: set[int], source: Any) -> None:
    """Overpass can write the locations into the way, and leave out the nodes."""
    osmium = _osmium()
    ways = osmium.FileProcessor(source, osmium.osm.WAY)
    for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
        if way.id in streets.ways and not missing.isdisjoint(streets.ways[way.id].nodes):
            for node in way.nodes:
                if node.ref in missing:
                    _record_location(streets, node.ref, node.location)


def _record_location(streets: Streets, node: int, location: Any) -> None:
    y, x = location.y, location.x  # Each call into osmium costs more than the arithmetic.
    latitude, longitude = y / UNITS_IN_A_DEGREE, x / UNITS_IN_A_DEGREE
    if -90 <= latitude <= 90 and -180 <= longitude <= 180:
        streets.locations[node] = complex(latitude, longitude)
    elif UNDEFINED not in (x, y):
        raise LocationError(node, latitude, longitude)


def _osmium() -> Any:
    return imported("osmium", extra="osm", needed_by="an OpenStreetMap file")


def _validate_xml(data: bytes) -> None:
    """Raise what reading would, without bringing anything into Python."""
    osmium = _osmium()
    with osmium.io.Reader(osmium.io.FileBuffer(data, "osm")) as reader:
        osmium.apply(reader)


def _parser_errors() -> tuple[type[Exception], ...]:
    return (RuntimeError, ValueError, IndexError, _osmium().InvalidLocationError)


def _line_of(message: str, data: bytes) -> int | None:
    """For a wrong value osmium gives no line, so find the shortest start that fails alike."""

    def fails(size: int) -> bool:
        try:
            _validate_xml(data[:size])
        except _parser_errors() as error:
            return str(error) == message
        return False

    if len(data) > MAX_SEARCHED_BYTES:
        return None
    size = bisect.bisect_left(range(len(data) + 1), True, lo=1, key=fails)
    return _line_at(data, size - 1) if size <= len(data) else None


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _syntax_error(file: File, line: int, reason: str) -> FormatError:
    if reason in ("no element found", "unclosed token"):
        return FormatError(file, line, "the XML ends too soon; is the file cut short?")
    return FormatError(file, line, f"this is not valid XML: {reason}")
