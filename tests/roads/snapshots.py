"""All that a build shows, in a form that compares to the bit."""

import zeronav_async as zn
from zeronav_async import roads

from .scenes import built, twin_of


def snapshot(net):
    shown = {("ground", at): one.heights.tobytes() for at, one in enumerate(net.terrains)}
    for id, surface in net.surfaces().items():
        for name in ("vertices", "triangles", "normals", "uvs", "skirt"):
            shown[name, id] = getattr(surface, name).tobytes()
        shown["look", id] = (surface.kind, surface.material, surface.tint, surface.collider)
    for id in net.lane_ids():
        lane = shown["lane", id] = net.lane(id)
        shown["lines", id] = [net.lane_path([id, *lane.next[at:][:1]]).tobytes() for at in range(4)]
    ids, *arcs = roads.lanes.arcs(net)
    shown["arcs"] = ids, [column.tobytes() for column in arcs]
    return shown


def fresh_snapshot(net):
    """Of a new network of the same spec, written in the opposite order."""
    spec = net.spec()
    spec["nodes"].reverse()
    spec["edges"].reverse()
    with zn.Runtime() as nav:
        twin = roads.RoadNetwork(nav, terrain=map(twin_of, net.terrains), drive=net.drive)
        twin.apply(spec)
        return snapshot(built(twin))


def differences(ours, theirs):
    return [key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key)]
