"""A built node: the mouths at which its edges end, and the turns between their lanes.

Only a junction `is_paved`. At a dead end, or where two edges run on into each other, there is no
surface. A mouth holds all that an edge reads of its node, so an edge needs no rebuilding for as
long as its mouths keep their bytes. It has every turn that the rules could allow, among them one
straight across each mouth to the lanes back, so that a change of rules needs no rebuilding.

Turns and kerbs follow an arm, and join the next by a cubic Bézier curve that is close to an arc.
Each arm is taken as leading away from the node, and `out` is the distance from there. The outline
of mouths and kerbs, `ring`, is triangulated by ear clipping. If it crosses itself or leaves a turn
outside, it `is_tangled`, and the arms are laid over each other instead. Either way the mouths keep
their vertices, so the seams with the edges close exactly.
"""

import cython
from cython.cimports.libc.math import M_PI, acos, ceil, cos, fabs, sqrt
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import distance_to_segment, distance_xz
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import Point, distance, lerp
from cython.cimports.zeronav_async._geometry.vectors import normalized
from cython.cimports.zeronav_async.roads._shape.centreline import Centreline
from cython.cimports.zeronav_async.roads._shape.cross_section import (
    GradePlane,
    LaneOffsets,
    Mouth,
    across,
    height_on,
    lane_offset,
    turned_round,
)
from cython.cimports.zeronav_async.roads._shape.ear_clipping import (
    EarVertex,
    best_ear,
    crosses_later_side,
    cut_ear,
    encloses,
    rate_ear,
)
from cython.cimports.zeronav_async.roads._shape.junction import (
    CHECKING_TURNS,
    CROSSINGS,
    CUTTING,
    FILLING,
    OUTLINE,
    OVERLAYING,
    RATING,
    TURNS,
    WALLS,
    Arm,
    Turn,
    arm_of,
    state_after_turn,
    turns_from,
)
from cython.cimports.zeronav_async.roads._shape.mesh import MeshSide, RoadMesh
from cython.cimports.zeronav_async.roads._shape.trims import MARGIN, JunctionTrims, NodePlane
from cython.cimports.zeronav_async.roads._table import SlotTable

STRIDE = cython.declare(cython.double, 2)  # A line has a point every so many metres.
MOST_TURN = cython.declare(cython.double, 0.25)  # A curve turns by so many radians per point.
MOST_POINTS = cython.declare(cython.double, 32)
OUTER_CORNER = cython.declare(cython.double, M_PI * 7 / 6)
KERB_ERROR = cython.declare(cython.double, 0.005)


@cython.final
@cython.no_gc
@cython.cclass
class Junction(RoadMesh):
    def open_mouths(self, trims: JunctionTrims, node_plane: NodePlane, arms: list):
        """Each arm is its edge's slot, centreline and style, and the trim that it is granted."""
        if len(arms) != trims.approaches.size():
            raise ValueError("these are another node's arms")
        self.plane, self.is_paved = node_plane.plane, trims.is_junction
        arm = cython.declare(Arm)
        centreline: Centreline
        for edge, centreline, style, trim in arms:
            memset(cython.address(arm), 0, cython.sizeof(Arm))
            arm.edge, arm.trim = edge, trim
            arm.is_last_end = trims.approaches[self.arms.size()].is_last_end
            station = centreline.length - arm.trim if arm.is_last_end else arm.trim
            mouth = cython.address(arm.mouth)
            mouth.section = centreline.section_on(station, cython.address(self.plane))
            mouth.plane = self.plane
            mouth.lanes, mouth.node = lanes_of(style), self.slot
            mouth.lead = lead_of(centreline, station, arm.is_last_end, cython.address(self.plane))
            mouth.is_dead_end = len(arms) == 1
            mouth.is_free = trims.is_free and not node_plane.members
            self.arms.push_back(arm)
        if self.arms.size() == 2 and not self.is_paved:
            narrow: cython.int = self.arms[1].mouth.section.half < self.arms[0].mouth.section.half
            join(self.arms.data() + narrow, self.arms.data() + 1 - narrow)

    def edges_changed_from(self, former) -> list:
        """Return the slots of the edges whose end here is not as it was."""
        old: Junction = former
        edges = []
        for index in range(self.arms.size()):
            arm = self.arms.data() + index
            twin = -1 if old is None else arm_of(old, arm.edge, arm.is_last_end)
            if twin < 0 or memcmp(
                cython.address(arm.mouth),
                cython.address(old.arms[twin].mouth),
                cython.sizeof(Mouth),
            ):
                edges.append(arm.edge)
        return edges

    def turns_out_of(self, edge: cython.int, direction: cython.bint, index: cython.int) -> range:
        """The numbers of the turns from a lane."""
        arm = arm_of(self, edge, not direction)
        if arm < 0 or not 0 <= index < self.arms[arm].mouth.lanes.count[direction]:
            raise IndexError("no such lane arrives here")
        first = turns_from(self, edge, direction, index)
        return range(first[0], first[1])

    def turn(self, number: cython.size_t) -> tuple:
        """The edge and lane that it leaves, those that it enters, and its length."""
        turn = cython.address(self.turns.at(number))
        return turn.from_edge, turn.from_lane, turn.to_edge, turn.to_lane, turn.length

    def state_past(self, rules: SlotTable, number: cython.size_t, state: cython.ushort) -> int:
        """The state of its build's rules after a turn. It is negative if they forbid that."""
        if number >= self.turns.size():
            raise IndexError("no such turn")
        return state_after_turn(self, rules, number, state)

    def ends(self) -> list:
        """Each arm's edge, and whether this is its last end."""
        return [
            (self.arms[arm].edge, self.arms[arm].is_last_end) for arm in range(self.arms.size())
        ]

    @property
    def turn_count(self) -> int:
        return self.turns.size()


@cython.final
@cython.cclass
class JunctionBuilder(PhasedKernel):
    """Lays the turns between a node's lanes, and paves its junction."""

    def __init__(self, junction: Junction, trims: JunctionTrims, centrelines: list):
        if not junction.arms.size() == trims.approaches.size() == len(centrelines):
            raise ValueError("these are another node's arms")
        self.junction, self.trims, self.kept = junction, trims, centrelines
        centreline: Centreline
        for centreline in centrelines:
            self.centrelines.push_back(cython.cast(cython.p_void, centreline))

    def begin_phase(self):
        arms: cython.Py_ssize_t = self.junction.arms.size()
        corners: cython.Py_ssize_t = self.ring.size()
        if self.phase == TURNS:
            return arms
        if self.phase == OUTLINE:
            self.junction.first_turns.push_back(self.junction.turns.size())
            return arms if self.junction.is_paved else -1
        if self.phase == CROSSINGS:
            self.mouths.push_back(corners)
            self.ring[0].before, self.ring[corners - 1].after = corners - 1, 0
            return corners
        if self.phase == CHECKING_TURNS:
            return 0 if self.is_tangled else self.junction.turns.size()
        if self.phase <= CUTTING:
            return 0 if self.is_tangled else corners - (2 if self.phase == CUTTING else 0)
        if self.phase == OVERLAYING:
            if self.is_tangled:
                self.junction.top.clear()
            return arms if self.is_tangled else 0
        if self.phase == FILLING:
            return 0 if self.is_tangled else arms
        if self.phase == WALLS:
            return arms
        self.junction.close_patch()
        return -1

    def visit(self, index):
        if self.phase == TURNS:
            return self.next_exit(index)
        if self.phase == OUTLINE:
            return self.outline_arm(index)
        if self.phase == CHECKING_TURNS:
            return self.check_turn(index)
        if self.phase == OVERLAYING:
            return self.overlay_arm(index)
        if self.phase == FILLING:
            arm, other = self.trims.order[index], self.trims.order[(index + 1) % self.count]
            if self.trims.gap(arm, other) >= M_PI:
                return 1
            return self.fill_notch(arm, other, 1) + self.fill_notch(other, arm, -1)
        if self.phase == WALLS:
            return self.raise_walls(index)
        if self.phase == CROSSINGS:
            self.is_tangled |= crosses_later_side(self.ring, index)
        elif self.phase == RATING:
            rate_ear(self.ring, index)
        elif not self.is_tangled:
            self.cut_one_ear()
        return 3 + self.ring.size() // 2

    def section_of(self, arm, out):
        own = self.junction.arms.data() + arm
        section = own.mouth.section
        if out < own.trim:
            centreline = self.centrelines[arm]
            station = cython.cast(Centreline, centreline).length - out if own.is_last_end else out
            section = cython.cast(Centreline, centreline).section_on(
                station, cython.address(self.junction.plane)
            )
        return turned_round(section) if own.is_last_end else section

    def follow(self, arm, lateral, start, end):
        """Add points to `line` along an arm, both ends included."""
        steps: cython.int = cython.cast(
            cython.int, min(ceil(fabs(end - start) / STRIDE - 0.01), MOST_POINTS)
        )
        for step in range(steps + 1):
            out = start + (end - start) * step / steps if step < steps else end
            section = self.section_of(arm, max(start, end) if steps == 0 else out)
            self.line.push_back(across(cython.address(section), lateral))
        return 0

    def curve_start(self, arm, other):
        """Further out than this, kerbs and turns follow the arm. Bending alike keeps them apart."""
        width = 2 * max(self.trims.approaches[arm].half, self.trims.approaches[other].half)
        wanted = max(self.trims.crossing_of(arm, other) + MARGIN, width)
        return min(wanted, self.junction.arms[arm].trim)

    def curve(self, arm, out, lateral, other, far, far_lateral):
        """Add the inner points of a curve that comes in along one arm and leaves along another."""
        first, last = self.section_of(arm, out), self.section_of(other, far)
        a, d = across(cython.address(first), lateral), across(cython.address(last), far_lateral)
        chord = distance_xz(a, d)
        angle = acos(clamp(-first.dx * last.dx - first.dz * last.dz, -1, 1))
        early = late = chord / (3 * cos(angle / 4) ** 2)  # These handles make an arc of a circle.
        skew = first.dz * last.dx - first.dx * last.dz
        if fabs(skew) > 1e-6:
            to_corner = ((d.x - a.x) * last.dz - (d.z - a.z) * last.dx) / skew
            from_corner = ((d.x - a.x) * first.dz - (d.z - a.z) * first.dx) / skew
            if to_corner > 0 and from_corner > 0:
                early, late = min(early, to_corner), min(late, from_corner)
        b = Point(a.x - first.dx * early, 0, a.z - first.dz * early)
        c = Point(d.x - last.dx * late, 0, d.z - last.dz * late)
        wanted = max(angle / MOST_TURN, 1.2 * chord / STRIDE) if chord > 0.05 else 0
        steps: cython.int = cython.cast(cython.int, min(ceil(wanted), MOST_POINTS))
        for step in range(1, steps):
            t = (step + 0.0) / steps
            middle = lerp(b, c, t)
            at = lerp(lerp(lerp(a, b, t), middle, t), lerp(middle, lerp(c, d, t), t), t)
            at.y = height_on(cython.address(self.junction.plane), at.x, at.z)
            self.line.push_back(at)
        return 0

    def next_exit(self, index):
        """Add the turns from one arriving lane into one arm."""
        arms, count = self.junction.arms.data(), cython.cast(cython.int, self.junction.arms.size())
        if self.lane == 0 and self.exits_done == 0:
            arms[index].first_lane = self.junction.first_turns.size()
        if self.lane == lanes_at(arms + index, True):
            self.lane = 0
            return 1
        self.index -= 1
        if self.exits_done == 0:
            self.junction.first_turns.push_back(self.junction.turns.size())
        other = self.trims.order[self.exits_done]
        leaving, before = lanes_at(arms + other, False), self.junction.points.size()
        if count == 1:
            for back in range(leaving):
                self.add_turn(index, self.lane, index, back)
        elif leaving:
            self.add_turn(index, self.lane, other, min(self.lane, leaving - 1))
        self.exits_done += 1
        if self.exits_done == count:
            self.lane, self.exits_done = self.lane + 1, 0
        return 3 + 6 * (self.junction.points.size() - before)

    def add_turn(self, arm, index, other, other_index):
        ours, theirs = self.junction.arms.data() + arm, self.junction.arms.data() + other
        lane, other_lane = lane_number(ours, index, True), lane_number(theirs, other_index, False)
        lateral, other_lateral = lateral_of(ours, lane), lateral_of(theirs, other_lane)
        out, far = self.curve_start(arm, other), self.curve_start(other, arm)
        if arm == other and self.junction.arms.size() > 1:
            out = far = ours.trim
        self.line.clear()
        self.follow(arm, lateral, ours.trim, out)
        if self.junction.is_paved and arm != other:
            self.curve(arm, out, lateral, other, far, other_lateral)
        self.follow(other, other_lateral, far, theirs.trim)
        first: cython.int = self.junction.points.size()
        length = 0.0
        for point in range(self.line.size()):
            self.junction.points.push_back(self.line[point])
            length += distance(self.line[point - 1], self.line[point]) if point else 0
        last: cython.int = self.junction.points.size() - 1
        self.junction.turns.push_back(
            Turn(ours.edge, lane, theirs.edge, other_lane, first, last, arm, other, length)
        )
        return 0

    def add_point(self, at):
        plane, scale = self.junction.plane, self.junction.uv_scale
        normal = normalized(Point(-plane.rise_x, 1, -plane.rise_z))
        return self.junction.add_vertex(
            at, normal, (at.z - plane.at.z) / scale, (at.x - plane.at.x) / scale
        )

    def add_corner(self, at):
        index = self.add_point(at)
        self.ring.push_back(EarVertex(at, index - 1, index + 1, 0))
        return 0

    def outline_arm(self, place):
        arm = self.trims.order[place]
        other = self.trims.order[(place + 1) % self.trims.order.size()]
        mouth = self.section_of(arm, self.junction.arms[arm].trim)
        self.mouths.push_back(self.ring.size())
        for lateral in range(-1, 2):
            self.add_corner(across(cython.address(mouth), lateral))
        self.line.clear()
        self.draw_kerb(arm, other)
        for index in range(1, self.line.size() - 1):
            last, at = self.ring.back().at, self.line[index]
            if (
                distance_to_segment(last, self.line[index + 1], at) > KERB_ERROR
                and distance_xz(at, self.line.back()) > KERB_ERROR
            ):
                self.add_corner(at)
        return 20 + 10 * self.line.size() + 2 * self.count

    def draw_kerb(self, arm, other):
        """Fill `line` from one mouth's right corner to the next one's left."""
        trim, other_trim = self.junction.arms[arm].trim, self.junction.arms[other].trim
        out, far = self.curve_start(arm, other), self.curve_start(other, arm)
        is_curved: cython.bint = True
        if self.trims.gap(arm, other) > OUTER_CORNER:
            out = far = 0
        elif self.trims.gap(arm, other) >= M_PI:
            pass  # Their crossings are on the far side.
        elif self.is_sunk(arm, other):
            far, is_curved = self.level_with(other, arm, 1), False
        elif self.is_sunk(other, arm):
            out, is_curved = self.level_with(arm, other, -1), False
        else:
            out, far = self.kerb_start(arm, other, arm), self.kerb_start(arm, other, other)
        self.follow(arm, 1, trim, out)
        if is_curved:
            self.curve(arm, out, 1, other, far, -1)
        return self.follow(other, -1, far, other_trim)

    def kerb_start(self, left, right, arm):
        """Return where the kerb curves, on one of two neighbours. It clears all their turns."""
        start, whole = 0.0, self.trims.gap(left, right)
        for far in range(self.junction.arms.size()):
            if whole <= self.trims.gap(left, far) < M_PI and far != left:
                near = self.curve_start(left, far) if arm == left else self.curve_start(far, left)
                start = max(start, near)
            if whole <= self.trims.gap(far, right) < M_PI and far != right:
                near = self.curve_start(far, right) if arm == left else self.curve_start(right, far)
                start = max(start, near)
        return min(start, self.junction.arms[arm].trim)

    def is_sunk(self, arm, other):
        """Whether a short edge's mouth lies inside another arm."""
        return self.junction.arms[arm].trim < self.trims.crossing_of(arm, other)

    def level_with(self, arm, other, lateral):
        """How far out on an arm a corner of another's mouth lies."""
        node, mouth = (
            self.section_of(arm, 0),
            self.section_of(other, self.junction.arms[other].trim),
        )
        corner = across(cython.address(mouth), lateral)
        out = (corner.x - node.centre.x) * node.dx + (corner.z - node.centre.z) * node.dz
        return clamp(out, 0, self.junction.arms[arm].trim)

    def check_turn(self, number):
        """A wide arm may show from under a narrow neighbour, whose border the kerb follows."""
        turn = self.junction.turns.data() + number
        for index in range(turn.first_point + 1, turn.last_point):
            self.is_tangled |= not encloses(self.ring, self.junction.points[index])
        return 1 + (turn.last_point - turn.first_point) * self.ring.size() // 8

    def cut_one_ear(self):
        ear = best_ear(self.ring)
        if ear < 0 or not self.junction.add_triangle(
            self.ring[ear].after, ear, self.ring[ear].before
        ):
            self.is_tangled = True
        else:
            cut_ear(self.ring, ear)
        return 0

    def overlay_arm(self, place):
        """Lay a strip from its mouth in to the node, and a fan from the node out to its kerb."""
        arm, left = self.trims.order[place], self.mouths[place]
        trim, centre, right = self.junction.arms[arm].trim, left + 1, left + 2
        steps: cython.int = cython.cast(cython.int, min(ceil(trim / 2), 32))
        for step in range(steps - 1, -1, -1):
            section = self.section_of(arm, trim * step / steps)
            inner = self.add_point(across(cython.address(section), -1))
            self.add_point(section.centre)
            self.add_point(across(cython.address(section), 1))
            self.junction.add_triangle(inner, centre, left)
            self.junction.add_triangle(inner, inner + 1, centre)
            self.junction.add_triangle(inner + 1, inner + 2, centre)
            self.junction.add_triangle(inner + 2, right, centre)
            left, centre, right = inner, inner + 1, inner + 2
        for corner in range(self.mouths[place] + 2, self.mouths[place + 1]):
            self.junction.add_triangle(centre, (corner + 1) % self.ring.size(), corner)
        return 20 * steps + 20

    def fill_notch(self, arm, other, lateral):
        """A sunk mouth takes a bite out of the arm beside it, on which lanes still run."""
        if not self.is_sunk(arm, other):
            return 1
        mouth = self.section_of(arm, self.junction.arms[arm].trim)
        corner = self.add_point(across(cython.address(mouth), lateral))
        self.line.clear()
        self.follow(other, -lateral, 0, self.level_with(other, arm, lateral))
        for index in range(self.line.size()):
            at = self.add_point(self.line[index])
            if index:
                self.junction.add_triangle(corner, at - (lateral < 0), at - (lateral > 0))
        return 20 + 10 * self.line.size()

    def raise_walls(self, place):
        for corner in range(self.mouths[place], self.mouths[place + 1]):
            onward: cython.int = (corner + 1) % self.ring.size()
            self.junction.rim.push_back(MeshSide(corner, onward))
            if corner >= self.mouths[place] + 2 and self.junction.skirt > 0:
                self.junction.add_flat_wall(corner, onward)
        return 8 * (self.mouths[place + 1] - self.mouths[place])


@cython.cfunc
def lanes_of(style) -> LaneOffsets:
    lanes = cython.declare(LaneOffsets)
    for direction in range(2):
        lanes.count[direction] = lanes.apart[direction] = style.lanes[direction]
        lanes.first[direction] = style.first_offsets[direction]
        lanes.step[direction] = style.offset_steps[direction]
    return lanes


@cython.cfunc
def lead_of(
    centreline: Centreline,
    station: cython.double,
    is_last_end: cython.bint,
    plane: cython.pointer[GradePlane],
) -> cython.double:
    run = centreline.length - station if is_last_end else -station
    steps: cython.int = cython.cast(cython.int, ceil(abs(run) / 2))
    length, pose = 0.0, centreline.pose_at(station)
    for step in range(1, steps + 1):
        rise = height_on(plane, pose.x, pose.z)
        pose = centreline.pose_at(station + run * step / steps)
        rise -= height_on(plane, pose.x, pose.z)
        length += sqrt(rise * rise + run * run / (steps * steps))
    return length


@cython.cfunc
def join(narrow: cython.pointer[Arm], wide: cython.pointer[Arm]) -> cython.int:
    """Give two edges that run on into each other one cross-section, that of the narrower."""
    is_opposed: cython.int = narrow.is_last_end == wide.is_last_end
    ours, theirs = cython.address(narrow.mouth), cython.address(wide.mouth)
    for side in range(2):
        ours.section.reach[side] = min(
            ours.section.reach[side], theirs.section.reach[side ^ is_opposed]
        )
    station, shrinking = theirs.section.station, ours.section.half / theirs.section.half
    theirs.section = turned_round(ours.section) if is_opposed else ours.section
    theirs.section.station = station
    for direction in range(2):
        twin = direction ^ is_opposed
        shared: cython.int = min(ours.lanes.count[twin], theirs.lanes.count[direction])
        if shared:
            sign = -1.0 if is_opposed else 1.0
            ours.lanes.apart[twin] = theirs.lanes.apart[direction] = shared
            theirs.lanes.first[direction] = sign * ours.lanes.first[twin]
            theirs.lanes.step[direction] = sign * ours.lanes.step[twin]
        else:
            theirs.lanes.first[direction] *= shrinking
            theirs.lanes.step[direction] *= shrinking
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lanes_at(arm: cython.pointer[Arm], arriving: cython.bint) -> cython.int:
    return arm.mouth.lanes.count[arm.is_last_end != arriving]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lane_number(arm: cython.pointer[Arm], index: cython.int, arriving: cython.bint) -> cython.int:
    return index if arm.is_last_end == arriving else index + arm.mouth.lanes.count[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lateral_of(arm: cython.pointer[Arm], lane: cython.int) -> cython.double:
    lateral = lane_offset(cython.address(arm.mouth.lanes), lane) / arm.mouth.section.half
    return -lateral if arm.is_last_end else lateral
