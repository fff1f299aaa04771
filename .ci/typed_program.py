"""A user's program, which must pass strict mypy against the installed package."""

from typing import assert_type

import numpy as np

import zeronav_async as zn
from zeronav_async import roads


def report(event: zn.Blocked) -> None:
    print(event.cause, event.index)


async def length_of(path: zn.Path) -> float:
    return (await path.compute_async((0, 0), (7, 7))).length


with zn.Runtime(budget_ms=1.0) as nav:
    path = nav.create_path(zn.GridGraph(np.ones((8, 8), bool)), smooth=True)
    path.blocked.connect(report)
    result = assert_type(nav.run_until(path.compute((0, 0), (7, 7))), zn.PathResult)
    assert_type(result.waypoints[-1].position, zn.Vec3)

    nav.add_geometry([(0, 0, 0), (0, 0, 20), (20, 0, 0)], [(0, 1, 2)])
    mesh = nav.add_navmesh(zn.NavMeshConfig(agent_radius=0.4))
    assert_type(nav.compute_paths(mesh, [(2, 2)], [(8, 8)]), zn.Job[list[zn.PathResult]])
    assert_type(nav.create_agent(mesh, (2, 2)).move_to((8, 8)), zn.Job[zn.AgentState])

    network = roads.RoadNetwork(nav)
    network.add_edge(network.add_node((0, 0)), network.add_node((90, 0)))
    print(assert_type(nav.run_until(network.build()).edges, int))
