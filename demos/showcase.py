"""Lava, a road, a crosswalk, a ladder to an upper floor, and a door that closes on the path.

Run it with `python demos/showcase.py`. `--png FILE` draws both paths.
"""

import argparse
import asyncio
import itertools
import math

import numpy as np

from zeronav_async import AgentProfile, Box, GridGraph, Path, Runtime, WaypointAction, viz

WIDTH, DEPTH, UPSTAIRS = 20, 8, 3
START, GOAL = (0, 0, 1), (18, UPSTAIRS, 1)
DOOR = Box.around((7, 0, 6), (0.2, 2, 3))  # Across the road.
ZONES = {
    "Lava": Box((4.5, -1, 0.5), (10.5, 1, 4.5)),
    "Crosswalk": Box.around((12.5, 0, 5), (2, 2, 5)),
    "Road": Box((-0.5, -1, 5.5), (19.5, 1, 7.5)),
}
SYMBOLS = {"Lava": "~", "Crosswalk": ":", "Road": "="}
LEGEND = "S start  G goal  * path  H ladder  ~ lava  = road  : crosswalk  D closed door"


def build_level(nav: Runtime) -> GridGraph:
    walkable = np.zeros((UPSTAIRS + 1, DEPTH, WIDTH), bool)  # Indexed [y, z, x].
    walkable[0] = True
    walkable[UPSTAIRS, :3, 15:] = True
    for label, box in ZONES.items():
        nav.add_modifier(box, label)
    nav.add_link((15, 0, 2), (15, UPSTAIRS, 2), kind="ladder", label="ClimbLadder", cost=5)
    return GridGraph(walkable)


def show(title: str, grid: GridGraph, path: Path, *, is_door_closed: bool) -> None:
    marks = {waypoint.position: "*" for waypoint in path.waypoints} | {START: "S", GOAL: "G"}
    links = []
    # A waypoint says how one gets to it, so a link's near end is the waypoint before.
    for near, far in itertools.pairwise(path.waypoints):
        if far.action is not WaypointAction.WALK:
            marks[near.position] = marks[far.position] = "H"
            links.append(f"{far.label} from {tuple(near.position)} to {tuple(far.position)}")

    def symbol(x: int, y: int, z: int) -> str:
        if not grid.walkable[y, z, x]:
            return " "
        if is_door_closed and DOOR.contains((x, y, z)):
            return "D"
        zones = (SYMBOLS[label] for label, box in ZONES.items() if box.contains((x, y, z)))
        return marks.get((x, y, z)) or next(zones, ".")

    print(f"\n{title}: {path.status}, length {path.result.length:.1f}, cost {path.result.cost:.1f}")
    print(f"  {'ground floor':{2 * WIDTH}}  upper floor")
    for z in range(DEPTH):
        ground = " ".join(symbol(x, 0, z) for x in range(WIDTH))
        upper = " ".join(symbol(x, UPSTAIRS, z) for x in range(15, WIDTH))
        print(f"  {ground}   {upper}".rstrip())
    for link in links:
        print(f"  {link}")


async def main(png: str | None) -> None:
    print(LEGEND)
    with Runtime(budget_ms=2) as nav:
        grid = build_level(nav)
        door = nav.add_blocker(DOOR, blocked=False)
        walker = AgentProfile(costs={"Lava": math.inf, "Road": 0.5, "Crosswalk": 0.01})
        path = nav.create_path(grid, walker)

        async with nav.running(hz=60):  # A game would call nav.tick() in its own loop instead.
            await path.compute_async(START, GOAL)
            show("Door open", grid, path, is_door_closed=door.blocked)

            async with path.blocked.listen() as events:
                door.blocked = True
                event = await anext(events)
            print(
                f"\nThe door closes: {path.status} by a {event.cause} before waypoint {event.index}"
            )

            detour = nav.create_path(grid, walker)  # The blocked path is kept for the picture.
            await detour.compute_async(path.position, GOAL)
            show("Door closed", grid, detour, is_door_closed=door.blocked)
        if png:
            viz.draw(nav, path, detour, title="The door has closed on the road").savefig(png)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--png", metavar="FILE", help="save a picture of the level")
    asyncio.run(main(parser.parse_args().png))
