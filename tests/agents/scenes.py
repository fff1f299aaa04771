"""The same flat yard as a grid or a navmesh, and the truth about it from shapely."""

import numpy as np
import shapely

import zeronav_async as zn
from tests.navmesh import yards

DT = 1 / 30
WALL = [(10, 0, 11, 2), (10, 5, 11, 15), (10, 18, 11, 20)]
"""Across a yard of 20 by 20, with a doorway at each end."""
NEAR_DOOR = zn.Box((10.4, 1), (10.6, 6))
FAR_DOOR = zn.Box((10.4, 14), (10.6, 19))
CHASM = [(8, 0, 12, 20)]


class Yard:
    """Walls are `(x, z, far_x, far_z)`, in whole metres."""

    def __init__(self, kind, walls=(), size=(20, 20), **settings):
        self.nav = nav = zn.Runtime(**{"budget_steps": 200} | settings)
        solid = shapely.union_all([shapely.box(*wall) for wall in walls])
        if kind == "grid":
            x, z = np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
            self.graph = zn.GridGraph(~shapely.contains_xy(solid, x, z), origin=(0.5, 0, 0.5))
        else:
            nav.add_geometry(*yards.floor(0, 0, *size))
            for x, z, far_x, far_z in walls:
                nav.add_obstacle(zn.Box((x, 0, z), (far_x, 3, far_z)))
            self.graph = nav.add_navmesh(zn.NavMeshConfig(agent_radius=0.4))
            nav.run_until(self.graph.build(), dt=0)
        floor = shapely.box(0, 0, *size).difference(solid)
        self.surface = floor.buffer(1e-6 if kind == "grid" else -0.2)
        self.agents = []

    def agent(self, position, **options):
        self.agents.append(self.nav.create_agent(self.graph, position, **options))
        return self.agents[-1]

    def tick(self, dt=DT):
        """With exact physics for those that the host moves."""
        self.nav.tick(dt)
        for agent in self.agents:
            if agent.drive == "velocity" and any(agent.desired_velocity):
                agent.position = np.add(agent.position, np.multiply(agent.desired_velocity, dt))

    def until(self, is_over, dt=DT, seconds=60):
        """Returns every position, by frame and agent."""
        return record(self.nav, is_over, dt, seconds, self.tick)

    def finish(self, *jobs, dt=DT, seconds=60):
        return self.until(lambda: all(job.done for job in jobs), dt, seconds)

    def holds(self, track):
        return shapely.intersects_xy(self.surface, track[..., 0], track[..., 2]).all()


def record(nav, is_over, dt=DT, seconds=60, tick=None):
    track = [nav.agent_positions()]
    while not is_over():
        assert len(track) * dt < seconds, f"not over, at {track[-1][:4]}"
        (tick or nav.tick)(dt)
        track.append(nav.agent_positions())
    return np.array(track)


def walk(nav, agent, target, dt=DT, seconds=60):
    """The track of a runtime's first agent, which must arrive."""
    job = agent.move_to(target)
    track = record(nav, lambda: job.done, dt, seconds)[:, 0]
    assert job.result() == "arrived", agent
    return track


def strides(track):
    return np.linalg.norm(np.diff(track, axis=0), axis=-1)


def line_of(track):
    return shapely.LineString(track.reshape(-1, 3)[:, ::2])


def outline(box):
    return shapely.box(box.min.x, box.min.z, box.max.x, box.max.z)


def heard(signal):
    values = []
    signal.connect(values.append)
    return values
