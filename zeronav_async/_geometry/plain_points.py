"""Reads the commonest points, whose checks in Python would take longer than a short search."""

import cython
import numpy as np
from cython.cimports.libc.math import NAN, isfinite

LARGEST_INT = cython.declare(object, 2**53)


def plain_spot(value):
    """Return the `Spot` of a tuple or list of two or three finite numbers, and else None."""
    if not isinstance(value, (tuple, list)) or not 2 <= len(value) <= 3:
        return None
    for number in value:
        if isinstance(number, float):
            if not isfinite(number):
                return None
        elif type(number) is not int or abs(number) > LARGEST_INT:
            return None
    return (
        float(value[0]),
        float(value[1]) if len(value) == 3 else None,
        float(value[len(value) - 1]),
    )


def plain_rows(values):
    """Return a tuple or list of such points as `Spots` keeps them, and for anything else None."""
    if not isinstance(values, (tuple, list)) or not values:
        return None
    array = np.empty((len(values), 3))
    rows: cython.double[:, ::1] = array
    for index in range(rows.shape[0]):
        spot: tuple = plain_spot(values[index])
        if spot is None:
            return None
        rows[index, 0], rows[index, 2] = spot[0], spot[2]
        rows[index, 1] = NAN if spot[1] is None else spot[1]
    return array
