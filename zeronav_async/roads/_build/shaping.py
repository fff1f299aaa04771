"""The stages from edits to surfaces and lanes. Each redoes only that whose inputs have changed."""

from collections.abc import Iterable

from ..._scheduling.job import Steps
from .._records import EdgeRecord, NodeRecord
from .._settings import Elevation
from .._shape.junction import Junction, JunctionBuilder
from .._shape.mesh import RoadMesh
from .._shape.ribbon import Ribbon
from .._shape.tessellation import Tessellation
from .._shape.vertical_alignment import VerticalAlignment
from .built import held
from .centrelines import centreline_of, ends_of
from .draft import Draft, SlotSet
from .heights import NodeHeights
from .planes import granted_trims, settle_planes, trim_node
from .separation import NO_SEPARATION, check_clearances, separate_grades

SLOT_WORK = 150
ARM_WORK = 600
EDGE_WORK = 1500


def shape(draft: Draft, edited: Iterable[tuple[int, bool]]) -> Steps[None]:
    heights = NodeHeights(draft.topology, draft.after.ground, draft.budget)
    nodes, edges = yield from _read_edits(draft, edited)
    yield from _follow_spans(draft, heights, nodes)
    yield from _draw_centrelines(draft, heights, nodes, edges)
    for slot in draft.each(nodes, 0.2):
        if _arms_at(draft, slot):
            draft.after.trims.put(slot, (yield from trim_node(draft, heights, slot)))
        elif draft.budget.spend(SLOT_WORK):
            yield None
    yield from separate_grades(draft, nodes, edges)
    for slot in draft.each((yield from settle_planes(draft, nodes)), 0.4):
        yield from _build_junction(draft, slot, edges)
    for slot in draft.each(edges, 0.7):
        yield from _build_ribbon(draft, slot)
    yield from check_clearances(draft, edges)


def _read_edits(draft: Draft, edited: Iterable[tuple[int, bool]]) -> Steps[tuple[SlotSet, SlotSet]]:
    """Returns the nodes to look at again, some of which are gone, and the edges to redo."""
    topology, after = draft.topology, draft.after
    nodes, edges = draft.slots(), draft.slots()
    for slot, is_reshaped in edited:
        if not is_reshaped:
            if draft.budget.spend(SLOT_WORK // 8):
                yield None
            continue
        old, new = draft.before.topology.records.get(slot), topology.records.get(slot)
        joined = topology.joined(slot)
        if after.meshes.get(slot) is not None and (type(old) is not type(new) or not joined):
            draft.put_mesh(slot, None)
            for table in (after.centrelines, after.trims, after.planes):
                table.put(slot, None)
            nodes.add(slot)
        if isinstance(new, EdgeRecord):
            edges.add(slot)
            nodes.update(joined)
        elif new is not None:
            nodes.add(slot)
            if new is not old:
                nodes.update(map(topology.far_node, joined))
        if draft.budget.spend(SLOT_WORK * (1 + len(joined) // 2)):
            yield None
    return nodes, edges


def _arms_at(draft: Draft, slot: int) -> tuple[int, ...]:
    is_node = isinstance(draft.topology.records.get(slot), NodeRecord)
    return draft.topology.joined(slot) if is_node else ()


def _follow_spans(draft: Draft, heights: NodeHeights, nodes: SlotSet) -> Steps[None]:
    """A node that hangs between spans follows their far ends, however many lie between."""
    topology = draft.topology
    for slot in nodes:
        arms = _arms_at(draft, slot)
        for arm in arms:
            is_span = topology.edge(arm >> 1).style.elevation is Elevation.SPAN
            if is_span and heights.hangs(far := topology.far_node(arm)):
                nodes.add(far)
        if draft.budget.spend(SLOT_WORK * (1 + len(arms) // 2)):
            yield None


def _draw_centrelines(
    draft: Draft, heights: NodeHeights, nodes: SlotSet, edges: SlotSet
) -> Steps[None]:
    """Adds to both sets whatever a changed centreline reaches."""
    topology, after = draft.topology, draft.after
    near = draft.slots()
    for slot in nodes:
        arms = _arms_at(draft, slot)
        near.update(arm >> 1 for arm in arms)
        if draft.budget.spend(SLOT_WORK * (1 + len(arms) // 2)):
            yield None
    for edge in draft.each(near, 0.1):
        ends = yield from ends_of(topology, heights, edge)
        if edge in edges or held(after.centrelines, edge).key != ends.key():
            centreline = centreline_of(topology, edge, ends, after.ground)
            after.centrelines.put(edge, (yield from draft.budget.run(centreline)))
            if centreline.layer and after.separation is None:
                after.separation = NO_SEPARATION
            edges.add(edge)
            nodes.update(topology.joined(edge))
        if draft.budget.spend(EDGE_WORK):
            yield None


def _build_junction(draft: Draft, slot: int, edges: SlotSet) -> Steps[None]:
    """Adds the edges whose ends have changed."""
    topology, after = draft.topology, draft.after
    trims, plane, id = held(after.trims, slot), held(after.planes, slot), topology.node(slot).id
    arms = []
    for arm in topology.joined(slot):
        edge = arm >> 1
        trim = granted_trims(after, edge)[arm & 1]
        arms.append((edge, held(after.centrelines, edge), topology.edge(edge).style, trim))
        if draft.budget.spend(ARM_WORK):
            yield None
    conforms = any(arm[2].conform for arm in arms)
    junction = Junction(slot, after.generation, id, arms[trims.lead_arm][2], conforms)
    junction.open_mouths(trims, plane, arms)
    old = after.meshes.get(slot)
    changed = junction.edges_changed_from(old if isinstance(old, Junction) else None)
    edges.update(changed)
    old_plane = draft.before.planes.get(slot)
    if not changed and trims is draft.before.trims.get(slot):
        assert old_plane is not None
        if old_plane.host == plane.host:
            return
    yield from draft.budget.run(JunctionBuilder(junction, trims, [arm[1] for arm in arms]))
    if trims.is_capped:
        draft.warnings.append(
            f"two edges leave the node {id!r} at so sharp an angle that they still overlap where "
            "its junction ends"
        )
    yield from _install(draft, junction)


def _build_ribbon(draft: Draft, slot: int) -> Steps[None]:
    after, record = draft.after, draft.topology.edge(slot)
    style, nodes = record.style, draft.topology.joined(slot)
    ribbon = Ribbon(slot, after.generation, record.id, style, style.conform)
    ribbon.lay_between(held(after.centrelines, slot), *map(after.junction, nodes))
    separation = after.separation or NO_SEPARATION
    lift, ramps = separation.node_lifts.get(nodes[0], 0.0), separation.ramps.get(slot, ())
    alignment = yield from draft.budget.run(VerticalAlignment(ribbon, after.ground, lift, ramps))
    is_too_steep = alignment.is_too_short
    del alignment  # Or its scratch would be freed in the same step as the next kernel's.
    yield from draft.budget.run(Tessellation(ribbon))
    if draft.budget.spend(ribbon.triangle_count):  # This pays for freeing their scratch.
        yield None
    if granted_trims(after, slot)[2]:
        first, last = record.nodes
        draft.warnings.append(
            f"the edge {record.id!r} is shorter than its trims, so the nodes {first!r} and "
            f"{last!r} share one plane"
        )
    elif is_too_steep or ribbon.is_too_short_to_twist:
        rate = "grade by 1.5" if is_too_steep else "cross slope by 1"
        draft.warnings.append(
            f"the edge {record.id!r} is too short to meet its ends without changing its {rate} % "
            "a metre or more"
        )
    draft.edges += 1
    draft.lanes += len(style.offsets)
    after.top_speed = max(after.top_speed, style.speed_limit)
    after.longest_lanes = max(after.longest_lanes, ribbon.length * len(style.offsets))
    yield from _install(draft, ribbon)


def _install(draft: Draft, mesh: RoadMesh) -> Steps[None]:
    draft.put_mesh(mesh.slot, mesh)
    work = EDGE_WORK
    while work:
        if draft.budget.spend(work):
            yield None
        while not draft.index.has_room:
            yield None
            draft.index.grow()
            yield None
        work = draft.index.add(mesh)
