"""How large and how small a layout may be, so that a network takes whatever is laid out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _checks
from ..._errors import ArgumentError
from .. import _records
from .._records import MAX_COORDINATE

MAX_PLACES = 100_000
MAX_POINTS = 1_000_000
MIN_LENGTH = 2 * _records.LEAST_LENGTH
MAX_LENGTH = _records.MAX_LENGTH / 2
"""Half of what a network allows, which leaves room for bends."""


def require_few_points(count: int, remedy: str) -> None:
    if count > MAX_POINTS:
        raise ArgumentError(
            f"a layout may have {MAX_POINTS:,} nodes and control points, "
            f"not {_checks.shown(count)}; {remedy}"
        )


def require_in_range(coordinates: NDArray[Any], name: str) -> None:
    if (np.abs(coordinates) > MAX_COORDINATE).any():
        raise ArgumentError(f"{name} must keep every coordinate within {MAX_COORDINATE:g} of 0")
