"""Agents at their true size, and followers."""

import numpy as np
from matplotlib.collections import EllipseCollection

from .._agents.agent import NavAgent
from .._agents.followers import Follower
from ._canvas import Canvas, Layer
from ._colours import AGENT, INK, LINK
from ._scene import Scene

MANY = 100


def draw_agents(canvas: Canvas, scene: Scene) -> None:
    agents = scene.all(NavAgent)
    if not agents:
        return
    places = np.array([agent.position.xz for agent in agents])
    radii = np.array([[agent.radius] for agent in agents])
    canvas.include([places - radii, places + radii])
    # The dot is what remains of a body that is smaller than a pixel.
    style = {"markeredgewidth": 0, "zorder": Layer.MOVERS}
    canvas.marks("agent", places, "o", color=AGENT, markersize=5, **style)
    bodies = EllipseCollection(
        2 * radii,
        2 * radii,
        0,
        units="xy",
        offsets=places,
        offset_transform=canvas.axes.transData,
        facecolor=AGENT,
        edgecolor=INK,
        linewidth=0.5,
        zorder=Layer.MOVERS + 0.1,
    )
    canvas.axes.add_collection(bodies, autolim=False)
    velocities = np.array([agent.velocity.xz for agent in agents])
    speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
    noses = places + velocities / np.maximum(speeds, 1e-9) * radii
    headings = np.stack([places, noses], axis=1)[speeds[:, 0] > 1e-3]
    canvas.lines(None, headings, Layer.MARKS, color=INK, linewidth=0.8)


def draw_followers(canvas: Canvas, scene: Scene) -> None:
    places = [follower.position.xz for follower in scene.all(Follower)]
    canvas.marks("follower", places, "s", color=LINK, markersize=6 if len(places) < MANY else 4)
