"""Makes a job file's edit to a road network."""

from typing import TYPE_CHECKING

import attrs

from ._job_file.plan import Edit

if TYPE_CHECKING:
    from ..roads import RoadNetwork
    from ..roads._model import Record


def edit_roads(network: "RoadNetwork", edit: Edit) -> None:
    kind, name = edit.subject
    given = {key: value for key, value in edit.changes.items() if value is not None}
    match kind, edit.action:
        case "node", "add":
            network.add_node(id=name, **given)
        case "node", "set":
            network.set_node(name, **edit.changes)
        case "node", "remove":
            network.remove_node(name)
        case "edge", "add":
            network.add_edge(given.pop("start"), given.pop("end"), id=name, **given)
        case "edge", "set":
            network.set_edge(name, clear=edit.changes.keys() - given.keys(), **given)
        case "edge", "split":
            _split(network, name, **given)
        case _:
            network.remove_edge(name)


def _split(network: "RoadNetwork", name: str, distance: float, node: str, edge: str) -> None:
    """The network chooses the new ids, so the two parts are then given the file's names."""
    model = network._model
    middle = model.node(network.split_edge(name, distance))
    first = model.edge(name)
    (second,) = (half for half in model.edges_at(middle.id) if half is not first)
    renamed: list[Record] = [
        attrs.evolve(middle, id=node),
        attrs.evolve(first, nodes=(first.nodes[0], node)),
        attrs.evolve(second, id=edge, nodes=(node, second.nodes[1])),
    ]
    model.change(renamed, [middle] * (middle.id != node) + [second] * (second.id != edge))
