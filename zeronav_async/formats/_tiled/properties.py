"""What the custom properties of a tile or a layer say about walking."""

from typing import NamedTuple

from ..._checks import MAX_COST, shown
from .nodes import Node, number_in

GROUND_NAMES = ("walkable", "passable")
WALL_NAMES = (
    "blocked", "collides", "collide", "collidable", "collision", "collider", "solid", "wall",
    "obstacle",
)  # fmt: skip
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Traits(NamedTuple):
    """None is for what is not stated."""

    is_wall: bool | None = None
    cost: float | None = None
    material: str | None = None


def traits_of(owner: Node) -> Traits:
    verdicts, cost, material = set(), None, None
    for entry in owner.children("properties"):
        name = entry.word("name").strip().lower()
        value = entry.fields.get("value", "".join(entry.text))
        if name in GROUND_NAMES or name in WALL_NAMES:
            flag = FLAGS.get(str(value).strip().lower())
            if flag is None:
                raise entry.error(
                    f"the property {name!r} must be true or false, not {shown(value)}"
                )
            verdicts.add(flag == (name in WALL_NAMES))
        elif name == "cost":
            cost = number_in(value)
            if not (0 <= cost <= MAX_COST or cost == float("inf")):
                raise entry.error(f"the property 'cost' must be 0 or more, not {shown(value)}")
        elif name == "material":
            material = str(value).strip() or None
    if cost == float("inf"):
        return Traits(True, None, material)
    # Tiled writes false for a box that was never ticked, so a wall wins a disagreement.
    return Traits(any(verdicts) if verdicts else None, cost, material)
