"""Red, yellow, grey and orange are kept for blockers and obstacles, so ground uses none of them."""

import math

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike, NDArray

INK = "#22262e"
NOTHING = "#e4e8ee"
GROUND = "#fffdf5"
CHEAP = "#12a07a"
EXPENSIVE = "#5b2a86"
WALL = "#3b4252"
LEDGE = "#8c5a1e"
UPSTAIRS = "#b89b6a"
POLYGON_EDGE = "#c9c4b2"
ROAD = "#6f7785"
JUNCTION = "#59606d"
CLOSED_ROAD = "#b0605c"
DESTINATION_ROAD = "#7f9fc4"
LANE = "#d5dae2"
LAND = "#c5d6ae"

BLOCK = "#e02020"
AVOID = "#ffd900"
OFF = "#969696"
OBSTACLE = "#ff8c00"
ZONES = ("#a0522d", "#1ba3a3", "#d65db1", "#6b9e1f", "#7a5cd6", "#3f9be0", "#1d6b45", "#7d2248")

PATH = "#1558d6"
START = "#14a34a"
LINK = "#b515b5"
VOLUME = "#0b7f8c"
AGENT = "#00b4d8"
FLOW = "#4d7391"


def of_cost(costs: ArrayLike) -> NDArray[np.float64]:
    """RGB on one scale for all pictures, which is steepest round 1. What forbids is a wall."""
    rates = np.asarray(costs, np.float64)[..., None]
    doublings = np.log2(rates.clip(1e-9, 1e9))
    strength = np.abs(doublings) / (np.abs(doublings) + 2)
    tint = np.where(doublings < 0, to_rgb(CHEAP), to_rgb(EXPENSIVE))
    mixed = strength * tint + (1 - strength) * to_rgb(GROUND)
    return np.where(np.isinf(rates), to_rgb(WALL), mixed)


def priced(label: str, multiplier: float) -> str:
    if multiplier == math.inf:
        return f"{label} (forbidden)"
    return label if multiplier == 1 else f"{label} (cost \N{MULTIPLICATION SIGN}{multiplier:.3g})"
