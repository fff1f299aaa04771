"""A plan of roads from an OpenStreetMap file, by suffix."""

import numpy as np

from ... import _checks
from ..._errors import ArgumentError, FormatError
from ..._files import File, reader_for
from ..._geometry.points import Point
from ..._geometry.projection import centre_of, checked_degrees, projected
from ...roads import Plan
from ...roads._records import MAX_COORDINATE
from .edges import build_plan
from .reading import read_pbf, read_xml
from .tags import CLASSES

READERS = dict.fromkeys((".osm", ".xml", ".gz", ".bz2"), read_xml) | {".pbf": read_pbf}


def load_osm(file: File, *, origin: Point | None = None, service: bool = False) -> Plan:
    """Read the drivable ways of a `.osm`, `.osm.gz`, `.osm.bz2` or `.osm.pbf` as a road plan.

    East is +X and south +Z, in metres from `origin=(latitude, longitude)`, which is by default
    the centre of those ways. Access, barriers and turn restrictions are read as they apply to a
    car, and `service` adds service roads. A file that is missing, broken or has no roads raises
    `FormatError`.
    """
    given = None if origin is None else checked_degrees(origin, "origin")
    classes = [*CLASSES, "service"] if _checks.flag(service, "service") else [*CLASSES]
    streets = reader_for(file, READERS, "OpenStreetMap data")(file, classes)
    if not streets.ways:
        raise FormatError(file, None, "the file holds no drivable ways")
    if not streets.locations:
        cause = "the file holds drivable ways but none of their nodes; export it with the nodes"
        raise FormatError(file, None, cause)
    degrees = np.fromiter(streets.locations.values(), np.complex128).view(np.float64).reshape(-1, 2)
    centre = given or centre_of(degrees)
    metres = projected(degrees, centre)
    if np.abs(metres).max() > MAX_COORDINATE:
        too_far = f"more than {MAX_COORDINATE / 1000:,.0f} km from"
        if given is None:
            raise FormatError(file, None, f"some roads lie {too_far} the centre of them all")
        raise ArgumentError(f"origin is {too_far} the roads; give it as (latitude, longitude)")
    positions = dict(
        zip(streets.locations, metres.view(np.complex128).ravel().tolist(), strict=True)
    )
    plan = build_plan(file, streets, positions)
    if not plan.edges:
        raise FormatError(file, None, "no drivable way has two nodes in a row that lie apart")
    plan.origin = centre
    return plan
