"""Degrees to metres, linear in both, so that a heightmap gridded in degrees stays a grid."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError

EQUATOR_RADIUS = 6_378_137.0  # Both values are those of WGS 84.
ECCENTRICITY_SQUARED = 0.00669437999014


def checked_degrees(value: object, name: str) -> tuple[float, float]:
    pair = _checks.listed(value, f"{name}, as (latitude, longitude),", 2)
    if len(pair) != 2:
        raise ArgumentError(f"{name} must be (latitude, longitude), not {_checks.shown(value)}")
    latitude = _checks.finite(pair[0], f"the latitude of {name}")
    longitude = _checks.finite(pair[1], f"the longitude of {name}")
    if abs(latitude) >= 90 or abs(longitude) > 180:
        raise ArgumentError(
            f"{name} must be (latitude, longitude), between the poles and from -180 to 180, "
            f"not ({latitude:g}, {longitude:g})"
        )
    return latitude, longitude


def centre_of(degrees: NDArray[np.float64]) -> tuple[float, float]:
    """The middle of the smallest box round the locations, which may span the antimeridian."""
    latitudes, longitudes = degrees[:, 0], np.sort(degrees[:, 1])
    gaps = np.diff(longitudes, prepend=longitudes[-1] - 360)
    widest = int(gaps.argmax())
    west, east = longitudes[widest], longitudes[widest - 1] + (360 if widest else 0)
    return float(latitudes.min() + latitudes.max()) / 2, float(west + east) / 2


def metres_per_degree(latitude: float) -> tuple[float, float]:
    """Return the metres in a degree of longitude, and those in a degree of latitude."""
    angle = math.radians(latitude)
    w = 1 - ECCENTRICITY_SQUARED * math.sin(angle) ** 2
    at_equator = math.radians(EQUATOR_RADIUS)
    return (
        at_equator * math.cos(angle) / w**0.5,
        at_equator * (1 - ECCENTRICITY_SQUARED) / w**1.5,
    )


def projected(degrees: NDArray[np.float64], origin: Sequence[float]) -> NDArray[np.float64]:
    """Rows of `(latitude, longitude)` as `(x, z)`, in whole millimetres to keep JSON short."""
    east = (degrees[:, 1] - origin[1] + 180) % 360 - 180
    south = origin[0] - degrees[:, 0]
    metres: NDArray[np.float64] = np.column_stack([east, south]) * metres_per_degree(origin[0])
    return metres.round(3) + 0.0


def unprojected(metres: NDArray[np.float64], origin: Sequence[float]) -> NDArray[np.float64]:
    """Rows of `(x, z)` as `(latitude, longitude)`."""
    east, south = (metres / metres_per_degree(origin[0])).T
    return np.column_stack([origin[0] - south, (origin[1] + east + 180) % 360 - 180])
