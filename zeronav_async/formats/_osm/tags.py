"""A way's tags as the settings of an edge. Anyone may type a tag, so junk counts as no value."""

import functools
import re
from typing import Any

from ...roads._settings import MAX_LANES, Access
from .access import MODES, STRICTNESS, Tags, access_along, value_of

CLASSES = {
    "motorway": 110, "motorway_link": 60,
    "trunk": 90, "trunk_link": 50,
    "primary": 70, "primary_link": 50,
    "secondary": 60, "secondary_link": 50,
    "tertiary": 50, "tertiary_link": 40,
    "unclassified": 40, "residential": 30, "living_street": 10,
}  # fmt: skip
"""The drivable values of `highway`, each with its km/h where a way states no limit."""
SERVICE_KMH = 15

YES = ("yes", "true", "1")
NO = ("no", "false", "0")
AGAINST = ("-1", "reverse")
REVERSIBLE = ("reversible", "alternating")
ONE_WAY_KEYS = (*(f"oneway:{mode}" for mode in MODES), "oneway")
FORWARD, BACKWARD = "forward", "backward"

_COUNT = re.compile(r"\s*([0-9]{1,2})(?:\.[0-9]*)?\s*(?:;|$)")
_LAYER = re.compile(r"([-+]?[0-9]{1,2})\s*(?:;|$)")

KMH = 1 / 3.6
MPH = 0.44704
KNOT = 1852 / 3600
MAX_SPEED = 300 * KMH

UNITS = {"": KMH, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": MPH, "knots": KNOT, "kn": KNOT}

# These are typical values, since the law differs a little from country to country.
NAMED_SPEEDS = {
    "none": 130 * KMH,
    "walk": 7 * KMH,
    "living_street": 10 * KMH,
    "bicycle_road": 30 * KMH,
    "urban": 50 * KMH,
    "rural": 90 * KMH,
    "trunk": 100 * KMH,
    "motorway": 120 * KMH,
    "nsl_restricted": 30 * MPH,
    "nsl_single": 60 * MPH,
    "nsl_dual": 70 * MPH,
}
COUNTRIES_IN_MPH = ("gb", "uk", "us")

_NUMBER = re.compile(r"([0-9]+(?:[.,][0-9]+)?)\s*([a-z/]*)")
_ZONE = re.compile(r"([a-z]{2})(?:-[a-z]+)?:(?:zone:?)?(.+)")


def is_area(tags: Tags) -> bool:
    """Such a way outlines a square. Nobody drives along it."""
    return value_of(tags, "area") in YES


def settings_of(tags: Tags) -> tuple[dict[str, Any], bool]:
    """Also return whether its edges point against the way, as they do if all its traffic does."""
    allowed = {direction: access_along(tags, direction) for direction in _directions(tags)}
    usable = [name for name, access in allowed.items() if access is not Access.CLOSED]
    directions = usable or [*allowed]
    is_one_way = len(directions) == 1
    settings: dict[str, Any] = {
        "lanes": (_one_way_lanes(tags, *directions), 0) if is_one_way else _two_way_lanes(tags),
        "speed_limit": round(_speed_limit(tags, directions), 4),
    }
    if (access := max(map(allowed.__getitem__, directions), key=STRICTNESS)) is not Access.OPEN:
        settings["access"] = access.value
    if any(value_of(tags, key) not in ("", *NO) for key in ("bridge", "tunnel")):
        settings |= {"elevation": "span", "conform": False}
    if layer := _layer(tags):
        settings["layer"] = layer
    return settings, directions == [BACKWARD]


def _layer(tags: Tags) -> int:
    """A passage through a building is tagged as a tunnel, but stays on the ground."""
    if (found := _LAYER.match(value_of(tags, "layer"))) and int(found[1]):
        return int(found[1])
    if value_of(tags, "bridge") not in ("", *NO):
        return 1
    return 0 if value_of(tags, "tunnel") in ("", "building_passage", *NO) else -1


def _directions(tags: Tags) -> tuple[str, ...]:
    """Those in which it has lanes for cars."""
    for key in ONE_WAY_KEYS:
        stated = value_of(tags, key)
        if stated in YES + AGAINST:
            return (FORWARD,) if stated in YES else (BACKWARD,)
        if stated in NO + REVERSIBLE:
            return FORWARD, BACKWARD
    laned = tuple(name for name in (FORWARD, BACKWARD) if value_of(tags, f"lanes:{name}") != "0")
    if len(laned) == 1 and not _count(tags, "lanes:both_ways"):
        return laned
    if tags["highway"] == "motorway" or value_of(tags, "junction") in ("roundabout", "circular"):
        return (FORWARD,)
    return FORWARD, BACKWARD


def _one_way_lanes(tags: Tags, direction: str) -> int:
    along, against = _count(tags, "lanes:forward"), _count(tags, "lanes:backward")
    if len(_directions(tags)) == 2:  # The other direction is there, but not for cars.
        return _two_way_lanes(tags)[direction == BACKWARD]
    if direction == BACKWARD:
        along, against = against, along
    # A lane against a one-way street is for buses, but counts in the total.
    return _usable(along or _count(tags, "lanes") - against, tags)


def _two_way_lanes(tags: Tags) -> tuple[int, int]:
    total = _count(tags, "lanes") - _count(tags, "lanes:both_ways")
    forward, backward = _count(tags, "lanes:forward"), _count(tags, "lanes:backward")
    if total > 0:
        # A single track needs a lane each way, or it would be one-way.
        forward = forward or max(total - (backward or total // 2), 1)
        backward = backward or max(total - forward, 1)
    return _usable(forward, tags), _usable(backward, tags)


def _usable(lanes: int, tags: Tags) -> int:
    if 1 <= lanes <= MAX_LANES:
        return lanes
    return 2 if tags["highway"] == "motorway" else 1


def _speed_limit(tags: Tags, directions: list[str]) -> float:
    general = value_of(tags, "maxspeed")
    stated = ";".join(value_of(tags, f"maxspeed:{name}") or general for name in directions)
    zones = (value_of(tags, key) for key in ("maxspeed:type", "zone:maxspeed", "source:maxspeed"))
    default = CLASSES.get(tags["highway"], SERVICE_KMH) * KMH
    return _parse_maxspeed(stated) or _parse_maxspeed(";".join(zones)) or default


def _count(tags: Tags, key: str) -> int:
    """The tag's number, or the first if it lists several. It is 0 where there is none."""
    found = _COUNT.match(tags[key]) if key in tags else None
    return int(found[1]) if found else 0


@functools.lru_cache(maxsize=1024)
def _parse_maxspeed(value: str) -> float | None:
    """The lowest of the limits that a lower-case value lists, or None if it has none."""
    speeds = (_speed(part.strip()) for part in re.split("[;|]", value))
    return min((speed for speed in speeds if KMH <= speed <= MAX_SPEED), default=None)


def _speed(text: str) -> float:
    country = ""
    if zone := _ZONE.fullmatch(text):
        country, text = zone.groups()
    if number := _NUMBER.fullmatch(text):
        unit = number[2] or ("mph" if country in COUNTRIES_IN_MPH else "")
        return float(number[1].replace(",", ".")) * UNITS.get(unit, 0)
    return NAMED_SPEEDS.get(text, 0)
