import itertools
import tempfile

import zeronav_async as zn
from tests.memory.work.parts import ENDS, costs_on, furnish
from tests.navmesh import grounds, yards


def walled_yard(nav):
    nav.add_geometry(*yards.block((12, 1, 12), (4, 2, 14), 20))
    return grounds.yard(nav)


def bake(nav):
    mesh = walled_yard(nav)
    return lambda: grounds.built(nav, mesh).triangles()[0].tolist()


def ledge_links(nav):
    """It has solids, a neck, and links within a sector and across a seam."""
    mesh = nav.add_navmesh(zn.NavMeshConfig(sector_size=8, cell_size=0.4, max_drop=3, max_jump=2))
    parts = [yards.floor(0, 0, 7.5, 8), yards.floor(9, 0, 15, 8), yards.box(0, 0, 0, 4, 2.5, 6.3)]

    def ask():
        geometry = nav.add_geometry(*yards.joined(parts))
        try:
            return round(nav.find_path(grounds.built(nav, mesh), (2, 2.5, 2), (13, 0, 4)).cost, 6)
        finally:
            geometry.remove()

    return ask


def mesh_paths(nav):
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 70)


def weighted_mesh_paths(nav):
    furnish(nav)
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 4, partial=True, max_cost=500)


def linked_mesh_paths(nav):
    """Searches share a failed one's sectors, and the second try enters the middle one by link."""
    mesh = grounds.built(nav, grounds.yard(nav, 40, 8))
    for z in (3, 5):
        nav.add_link((2, z), (20, z), cost=1)
    ends = [((19, 4), (21, 4)), ((1, 4), (28, 4))]

    def ask():
        ends.reverse()
        return {pair: round(nav.find_path(mesh, *pair).cost, 6) for pair in ends[::-1]}

    return ask


def edited_mesh_paths(nav):
    """A door drops tiles, `exclude` copies a cache, and the goal is shut in or under a roof."""
    nav.add_geometry(*grounds.floor(17, 2, 23, 8, y=3))
    mesh = grounds.built(nav, walled_yard(nav))
    assert nav.find_path(mesh, (1, 1), (22, 22))
    nav.add_blocker(zn.Box((-1, 20), (25, 20.1)))
    crate = zn.Box((3, 3), (4, 4))
    return lambda: [
        round(nav.find_path(mesh, (1, 1), goal, snap=3, exclude=crate).cost, 6)
        for goal in [(20, 5), (22, 22)]
    ]


def table(nav):
    nav.add_obstacle(zn.Box((3, 3), (5, 6)))
    costs = costs_on(nav, grounds.built(nav, walled_yard(nav)), 40)

    def ask():
        costs()
        nav.run_until_idle(dt=0.1)
        return costs()

    return ask


def rebakes(nav):
    mesh = grounds.built(nav, grounds.yard(nav, 8, 8))
    crate = nav.add_obstacle(zn.Box((1, 1), (2, 2)), cooldown=0)
    wall = nav.add_geometry(*yards.block((0, 1, 0), (1, 2, 3)))
    path = nav.create_path(mesh)
    nav.run_until(path.compute((1, 4), (7, 4)), dt=0.1)

    def ask():
        crate.box, wall.position = zn.Box((5, 5), (6, 6)), (4, 0, 4)
        return grounds.built(nav, mesh).triangles()[0].tolist()

    return ask


def streamed_mesh(nav):
    mesh, _ = grounds.streamed(nav, max_sectors=2)

    def ask():
        nav.add_obstacle(zn.Box((11, 2), (13, 6)))
        return round(nav.find_path(mesh, (2, 4), (20, 4)).cost, 6)

    return ask


def imported_mesh(nav):
    """Its polygons are not flat, and cross the borders of sectors."""
    vertices = [(x, (x * z % 7) / 9, z) for x, z in itertools.product((-3, 2, 9), repeat=2)]
    polygons = [(0, 1, 4, 3), (1, 2, 5, 4), (4, 5, 8, 7)]

    def ask():
        mesh = nav.add_navmesh_from_polygons(vertices, polygons)
        return round(nav.find_path(mesh, (0, -2), (8, 3)).cost, 6)

    return ask


def outlined_mesh(nav):
    """An obstacle is carved out of it, and it is stitched for export."""
    nav.add_obstacle(zn.Box((2, 5), (3, 6)))

    def ask():
        room, pillar = [(-3, 0), (9, 0), (9, 9), (0, 8)], [(4, 2), (6, 2), (5, 5)]
        mesh = nav.add_navmesh_from_outline(room, [pillar], agent_radius=0.3)
        return round(nav.find_path(mesh, (1, 3), (8, 3)).cost, 6), len(mesh.triangles()[1])

    return ask


def saved_mesh(nav):
    mesh = grounds.built(nav, walled_yard(nav))

    def ask():
        with tempfile.TemporaryDirectory() as folder:
            mesh.save(f"{folder}/yard.znav")
            loaded = nav.load_navmesh(f"{folder}/yard.znav")
        return round(nav.find_path(loaded, (1, 12), (22, 12)).cost, 6)

    return ask


def mesh_points(nav):
    furnish(nav)
    mesh = grounds.built(nav, walled_yard(nav))
    return lambda: (
        nav.find_nearest_point(mesh, (12, 0, 3), max_distance=5),
        nav.line_of_sight(mesh, (1, 1), (6, 22)),
        nav.raycast(mesh, *ENDS[:, :9]),
        nav.slide(mesh, *ENDS[:, :9]).tolist(),
        nav.nearest_wall(mesh, ENDS[0, :9], 30),
        nav.random_point(mesh, near=(9, 3), radius=6, rng=1),
        nav.random_point(mesh, rng=1),
        nav.random_point(mesh, rng=1, reachable_from=(1, 1)),
    )


def cover(nav):
    nav.add_obstacle(zn.Box((3, 0, 3), (5, 2, 6)))
    nav.add_geometry(*yards.block((12, 1, 12), (4, 2, 14), 20))
    mesh = grounds.built(nav, grounds.streamed(nav)[0], zn.Box((0, 0), (24, 24)))
    return lambda: mesh.find_cover((8, 0, 8), (20, 0, 12), 7)


def mesh_agents(nav):
    """A first journey, short of the sectors to come, leaves the mesh's own allocations to fail."""
    mesh = grounds.built(nav, walled_yard(nav))
    agent = nav.create_agent(mesh, (3, 0, 3), speed=8)
    nav.run_until(agent.move_to((5, 0, 5)), dt=0.1)

    def ask():
        if nav.run_until(agent.move_to((18, 0, 12)), dt=0.1) == "failed":
            raise MemoryError  # A journey ends so when its search raises.
        return agent.state

    return ask


WORK = [
    bake,
    ledge_links,
    rebakes,
    streamed_mesh,
    imported_mesh,
    outlined_mesh,
    saved_mesh,
    mesh_paths,
    weighted_mesh_paths,
    linked_mesh_paths,
    edited_mesh_paths,
    table,
    mesh_points,
    cover,
    mesh_agents,
]
