"""The values of `maxspeed`, in metres a second."""

import functools
import re

KMH = 1 / 3.6
MPH = 0.44704
KNOT = 1852 / 3600
MAX_SPEED = 300 * KMH

UNITS = {"": KMH, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": MPH, "knots": KNOT, "kn": KNOT}

# Typical values. The law differs a little from country to country.
WORDS = {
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


@functools.lru_cache(maxsize=1024)
def speed_in(value: str) -> float | None:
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
    return WORDS.get(text, 0)
