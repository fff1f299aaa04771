"""Makes a job file's edit to a road network."""

from typing import TYPE_CHECKING

from .plan import Edit

if TYPE_CHECKING:
    from ...roads import RoadNetwork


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
            network.split_edge(name, given["distance"], id=given["node"], edge_id=given["edge"])
        case _:
            network.remove_edge(name)
