"""Stage 8: link the mesh's ledges to the floors below them, and to those across a gap.

The idea is Mononen's ("Automatic Annotations in Killzone 3 and Beyond", 2011): from the outline of
the mesh, probe outwards through the heightfield. A probe follows the floor to its ledge, flies on
at that height, and lands on the first kept span of a floor that it meets. A link is made only if
the whole body can take that line and come straight down at its end, which the true walls decide.

Probes go first from evenly spaced points, which are fixed in the world, so that a rebuild leaves
most links where they were. They then go from every cell of the outline, in a fan from each corner,
and at last askew. One is kept only if no link near it joins the same two regions, so small floors
get links and large ones few. The sector's border is wide enough to hold any landing.

X and Z are in cells here, counted from the corner of that border.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, atan2, ceil, cos, fabs, floor, sin
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import (
    cross_xz,
    distance_to_segment,
    distance_xz,
    dot_xz,
)
from cython.cimports.zeronav_async._geometry.shapes import Interval, Point, clip, lerp
from cython.cimports.zeronav_async._geometry.solids import wall_of, work_of
from cython.cimports.zeronav_async._navmesh.bake.cell_geometry import CellGeometry
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    SPANS_IN_A_TURN,
    CompactHeightfield,
    turns_for,
)
from cython.cimports.zeronav_async._navmesh.bake.heightfield import floor_int
from cython.cimports.zeronav_async._navmesh.bake.ledge_links import (
    DROP,
    FILLING_IN,
    FINDING_REGIONS,
    GO_FURTHER,
    IS_BLOCKED,
    JUMP,
    LANDED,
    LOOKING_ASKEW,
    NO_LEDGE,
    NO_LINK,
    ROUNDING_CORNERS,
    SPACING_EVENLY,
    LedgeLink,
    Probe,
)
from cython.cimports.zeronav_async._navmesh.mesh import NONE, WALL, PolyMesh

STRIDE = cython.declare(cython.double, 0.5)  # A probe looks down once in so many cells.
DETOUR = cython.declare(cython.double, 2)  # A link must spare a walk of so many times its length.
SHORT_EDGE = cython.declare(cython.double, 4)
FAN_ANGLE = cython.declare(cython.double, M_PI / 18)
# A gap may seem wider by so many cells, since a probe seldom crosses it squarely.
GAP_SLACK = cython.declare(cython.double, 0.4)
STEPPED_OVER = cython.declare(cython.double, 2)  # A drop may cross a gap of so many cells.


@cython.final
@cython.cclass
class LinkFinder(PhasedKernel):
    def __init__(self, compact: CompactHeightfield, geometry: CellGeometry, mesh: PolyMesh):
        self.compact, self.geometry, self.mesh = compact, geometry, mesh
        self.config, size = compact.config, compact.config.cell_size
        self.radius, self.run_up = self.config.agent_radius / size, self.config.run_up / size
        cells: cython.double = self.config.side - 2 * self.config.border
        wanted = max(self.config.agent_height / size, 2 * self.radius, 4.0)
        self.spacing = cells / max(floor(cells / wanted + 0.5), 1.0)
        self.squares_across = cython.cast(cython.int, self.config.side / self.spacing) + 1

    def rows(self):
        """Return an `(N, 7)` array of starts, ends and kinds."""
        rows, size = np.empty((self.made_count, 7)), self.config.cell_size
        slots: cython.double[:, ::1] = rows
        row: cython.int = 0
        for link in self.links:
            for side in range(2 * link.is_made):
                at = link.end if side else link.start
                slots[row, 3 * side] = (self.config.x + at.x) * size
                slots[row, 3 * side + 1] = at.y
                slots[row, 3 * side + 2] = (self.config.z + at.z) * size
                slots[row, 6] = link.kind == JUMP
            row += link.is_made
        return rows

    def begin_phase(self):
        if self.config.link_reach == 0 or self.mesh.faces.empty() or self.phase > LOOKING_ASKEW:
            return -1
        if self.phase == FINDING_REGIONS:
            self.walked_in.reserve(self.compact.spans.size())
            self.parents.reserve(self.compact.spans.size())
            refill(self.squares, self.squares_across * self.squares_across, NONE)
            return turns_for(self.compact.spans.size())
        if self.phase == ROUNDING_CORNERS:
            return self.mesh.vertices.size()
        return self.mesh.edges.size()

    def visit(self, index):
        if self.phase == FINDING_REGIONS:
            count: cython.int = self.compact.spans.size()
            first: cython.int = index * SPANS_IN_A_TURN
            for span in range(first, min(first + SPANS_IN_A_TURN, count)):
                self.join_regions(span)
            return SPANS_IN_A_TURN
        self.geometry.work = 1
        if self.probe_corner(index) if self.phase == ROUNDING_CORNERS else self.probe_edge(index):
            self.sample, self.index = self.sample + 1, self.index - 1
        else:
            self.sample = 0
        return self.geometry.work

    def join_regions(self, span):
        spans = self.compact.spans.data()
        self.parents.push_back(span)
        self.walked_in.push_back(NONE)
        for direction in range(0, 4 if spans[span].is_kept else 0, 2):
            beside = spans[span].neighbours[direction]
            if beside != NONE and spans[beside].is_kept:
                ours, theirs = self.region_of(span), self.region_of(beside)
                self.parents[max(ours, theirs)] = min(ours, theirs)
        return 0

    def region_of(self, span):
        parents = self.parents.data()
        while parents[span] != span:
            parents[span] = parents[parents[span]]
            span = parents[span]
        return span

    def in_cells(self, vertex):
        """The mesh's corners lie on those of cells."""
        at, size = self.mesh.vertices[vertex].at, self.config.cell_size
        x, z = floor(at.x / size + 0.5), floor(at.z / size + 0.5)
        return Point(x - self.config.x, at.y, z - self.config.z)

    def probe_edge(self, edge):
        """Send the edge's next probe. Return False if it has had them all."""
        half = self.mesh.edges[edge]
        if half.twin != WALL:
            return False
        a, b = self.in_cells(half.origin), self.in_cells(self.mesh.edges[half.next].origin)
        length = distance_xz(a, b)
        outwards = Point((b.z - a.z) / length, 0, (a.x - b.x) / length)
        if self.phase != SPACING_EVENLY:
            offset = 0.7 * outwards_from_middle(self.sample)
            if fabs(offset) >= length / 2:
                return False
            start = lerp(a, b, 0.5 + offset / length)
            if self.phase == FILLING_IN:
                self.look_out(start, outwards, self.spacing)
            else:
                self.look_askew(start, outwards, length)
            return True
        is_along_x: cython.bint = fabs(b.x - a.x) >= fabs(b.z - a.z)
        first = (a.x if is_along_x else a.z) - self.config.border
        last = (b.x if is_along_x else b.z) - self.config.border
        mark = (ceil(min(first, last) / self.spacing - 0.5) + 0.5 + self.sample) * self.spacing
        if mark >= max(first, last):
            return False
        start = lerp(a, b, (mark - first) / (last - first))
        self.look_out(start, outwards, self.spacing / 2)
        return True

    def look_askew(self, start, outwards, length):
        """An edge need not face what lies across the gap, and a short one may face any way."""
        for number in range(9):
            angle = FAN_ANGLE * outwards_from_middle(number)
            x = outwards.x * cos(angle) - outwards.z * sin(angle)
            z = outwards.x * sin(angle) + outwards.z * cos(angle)
            attempt = self.look_out(start, Point(x, 0, z), self.spacing)
            if attempt == LANDED or (attempt == NO_LEDGE and number == 0 and length > SHORT_EDGE):
                break
        return 0

    def probe_corner(self, vertex):
        """Send the next probe of a corner's fan. Return False if it has had them all."""
        corner = self.mesh.vertices[vertex]
        if corner.wall_before == NONE and corner.wall_after == NONE:
            return False
        a = b = c = self.in_cells(vertex)
        if corner.wall_before != NONE:
            a = self.in_cells(corner.wall_before)
        if corner.wall_after != NONE:
            c = self.in_cells(corner.wall_after)
        # At a seam the other wall is unknown, and may turn by a right angle.
        if corner.wall_before == NONE:
            a = Point(b.x - (c.z - b.z), 0, b.z + (c.x - b.x))
        if corner.wall_after == NONE:
            c = Point(b.x - (b.z - a.z), 0, b.z + (b.x - a.x))
        turn = atan2(cross_xz(a, b, c), -dot_xz(b, a, c))
        offset = FAN_ANGLE * outwards_from_middle(self.sample)
        if turn <= 0 or fabs(offset) > turn / 2:
            return False
        angle = atan2(a.x - b.x, b.z - a.z) + turn / 2 + offset
        self.look_out(b, Point(cos(angle), 0, sin(angle)), self.spacing)
        return True

    def look_out(self, start, heading, crowding):
        """Return an `Attempt`."""
        self.probe = Probe(start, heading, NONE, crowding, 0, 0)
        self.geometry.work += 10
        return self.fly() if self.find_start() and self.find_ledge() else NO_LEDGE

    def along(self, distance):
        start, heading = self.probe.start, self.probe.heading
        return Point(start.x + heading.x * distance, start.y, start.z + heading.z * distance)

    def column_at(self, point):
        x, z = floor_int(point.x), floor_int(point.z)
        return z * self.config.side + x if min(x, z) >= 0 and max(x, z) < self.config.side else NONE

    def span_at(self, point, y, reach):
        """Return the kept span that is nearest to a height, or NONE if none is within reach."""
        column, best = self.column_at(point), NONE
        if column == NONE:
            return NONE
        for span in range(self.compact.first_spans[column], self.compact.first_spans[column + 1]):
            own = cython.address(self.compact.spans[span])
            if own.is_kept and fabs(own.y - y) <= reach:
                best, reach = span, fabs(own.y - y)
        return best

    def ground_at(self, distance, y):
        """Return the highest solid under the head of one who stands at that height, or NULL."""
        column, head = self.column_at(self.along(distance)), y + self.geometry.headroom
        self.geometry.work += 2
        if column == NONE:
            return cython.NULL
        solid = self.compact.heightfield.lowest_spans[column]
        if not solid or solid.bottom >= head:
            return cython.NULL
        while solid.above and solid.above.bottom < head:
            solid = solid.above
        return solid

    def is_floor(self, solid):
        most = self.config.max_step + self.config.slack
        return solid != cython.NULL and solid.top - solid.walkable_top <= most

    def find_start(self):
        """The outline runs along the cells that were kept, or a little off them."""
        start = self.probe.start
        for attempt in range(5):
            near = self.along(-STRIDE)
            if attempt:
                near = Point(start.x + attempt % 2 - 0.5, 0, start.z + (attempt > 2) - 0.5)
            self.probe.span = self.span_at(near, start.y, self.config.agent_height / 2)
            if self.probe.span != NONE:
                return True
        return False

    def find_ledge(self):
        """Follow the floor. Return False if a wall ends it, or if it goes on."""
        own, distance = cython.address(self.compact.spans[self.probe.span]), 0.0
        y, step = own.y, cython.cast(cython.double, own.max_step)
        while distance <= self.run_up:
            distance += STRIDE
            solid = self.ground_at(distance, y)
            if solid and solid.top > y + step:
                return False
            if not self.is_floor(solid) or solid.top < y - step:
                self.probe.ledge, self.probe.ledge_y = distance, y
                return True
            y = solid.top
        return False

    def edge_of_floor(self, distance, y, sign):
        """Return where a floor that was seen here truly ends, or with a `sign` of 1 begins."""
        low = y - max(self.config.max_step, 2 * self.config.cell_size * self.config.max_rise)
        for _ in range(4):
            at, near, far = self.along(distance), distance - STRIDE, distance + STRIDE
            if self.column_at(at) == NONE:
                break
            span = self.geometry.floor_along(
                floor_int(at.x),
                floor_int(at.z),
                self.along(near),
                self.along(far),
                low - self.config.slack,
                y + self.config.slack,
            )
            if span.enter <= span.leave:
                return near + (far - near) * (span.enter if sign > 0 else span.leave)
            distance += sign * STRIDE
        return distance

    def fly(self):
        """Land on the first floor that has room, and after a drop also on a higher one beyond."""
        distance, height = self.probe.ledge, self.probe.ledge_y
        self.probe.ledge = self.edge_of_floor(distance - STRIDE, height, -1)
        size, step = self.config.cell_size, self.config.max_step + self.config.slack
        widest = max(self.config.max_jump, self.config.drop_run) / size + GAP_SLACK
        farthest = min(self.probe.ledge + widest + self.run_up, self.config.link_reach / size - 1)
        before = self.ground_at(distance - STRIDE, height)
        kind, last_chance, landed_at = NO_LINK, 0.0, -INFINITY
        while distance <= farthest:
            solid = self.ground_at(distance, height)
            if solid and solid.top > height + step:
                break
            if not self.is_floor(solid):
                kind = NO_LINK
            elif not self.is_floor(before) or fabs(solid.top - before.top) > max(
                step, solid.rise + self.config.slack
            ):
                is_higher: cython.bint = solid.top > landed_at + step
                kind = self.kind_for(distance, solid.top, before) if is_higher else NO_LINK
                last_chance = distance + self.run_up + 1
            if kind != NO_LINK and distance <= last_chance:
                attempt = self.try_landing(distance, solid.top, kind)
                if attempt == LANDED:
                    landed_at = solid.top
                if attempt == IS_BLOCKED or (attempt == LANDED and kind == JUMP):
                    break
                kind = NO_LINK if attempt == LANDED else kind
            before, distance = solid, distance + STRIDE
        return LANDED if landed_at > -INFINITY else IS_BLOCKED

    def kind_for(self, distance, y, before):
        """A floor begins here. A drop reaches it if nothing lower lies between it and the cliff."""
        size, step = self.config.cell_size, self.config.max_step + self.config.slack
        depth = self.probe.ledge_y - y
        if depth > max(self.config.max_drop + self.config.slack, step):
            return NO_LINK
        gap = self.edge_of_floor(distance, y, 1) - self.probe.ledge
        is_at_the_foot: cython.bint = before != cython.NULL and before.top > y - step
        if depth > step and (
            gap <= STEPPED_OVER or (is_at_the_foot and gap <= self.config.drop_run / size)
        ):
            return DROP
        is_narrow: cython.bint = gap <= self.config.max_jump / size + GAP_SLACK
        return JUMP if self.config.max_jump > 0 and is_narrow else NO_LINK

    def try_landing(self, distance, y, kind):
        """Return an `Attempt`."""
        start, step = self.probe.start, self.config.max_step + self.config.slack
        span = self.span_at(self.along(distance), y, self.config.slack)
        if span == NONE or distance < self.probe.ledge + self.radius:
            return GO_FURTHER
        for _ in range(2):  # The outline may pass up to a cell inside the spans that were kept.
            own = cython.address(self.compact.spans[span])
            onward = self.span_at(self.along(distance + STRIDE), own.y, own.max_step)
            if onward != NONE:
                span, distance = onward, distance + STRIDE
        end, landing = self.along(distance), cython.address(self.compact.spans[span])
        end.y, start_y = landing.y, self.compact.spans[self.probe.span].y
        depth = start_y - end.y
        if depth < -step or depth > max(self.config.max_drop + self.config.slack, step):
            return GO_FURTHER
        if kind == DROP and depth <= step:
            return GO_FURTHER
        link = cython.declare(LedgeLink)
        link.start, link.end, link.kind = start, end, kind
        link.regions[0], link.regions[1] = self.region_of(self.probe.span), self.region_of(span)
        if self.is_needless(cython.address(link)):
            return LANDED
        top, headroom = max(start_y, self.probe.ledge_y, end.y), self.geometry.headroom
        if not self.has_room(
            start, end, min(start_y, self.probe.ledge_y), top + step, top + headroom
        ):
            return IS_BLOCKED
        knees = end.y + step + 1.5 * self.radius * landing.rise
        if depth > step and not self.has_room(end, end, end.y, knees, top + headroom):
            return GO_FURTHER
        x, z = floor_int(start.x / self.spacing), floor_int(start.z / self.spacing)
        link.is_made = link.regions[0] != link.regions[1] or not self.is_a_short_walk(
            span, distance
        )
        self.made_count += link.is_made
        link.rest = self.squares[z * self.squares_across + x]
        self.links.push_back(link)
        self.squares[z * self.squares_across + x] = self.links.size() - 1
        return LANDED

    def is_needless(self, link):
        """A drop makes a jump to the same floor needless, but a jump does not replace a drop."""
        x, z = floor_int(link.start.x / self.spacing), floor_int(link.start.z / self.spacing)
        near = self.config.agent_height
        for row in range(max(z - 1, 0), min(z + 2, self.squares_across)):
            for column in range(max(x - 1, 0), min(x + 2, self.squares_across)):
                index = self.squares[row * self.squares_across + column]
                while index != NONE:
                    other = cython.address(self.links[index])
                    if (
                        other.kind <= link.kind
                        and other.regions[0] == link.regions[0]
                        and other.regions[1] == link.regions[1]
                        and distance_xz(other.start, link.start) < self.probe.crowding
                        and distance_xz(other.end, link.end) < 2 * self.spacing
                        and max(fabs(other.start.y - link.start.y), fabs(other.end.y - link.end.y))
                        < near
                    ):
                        return True
                    index, self.geometry.work = other.rest, self.geometry.work + 1
        return False

    def is_a_short_walk(self, goal, distance):
        """Search breadth first, so that nobody jumps just to cut the corner of a pit."""
        spans, walked_in = self.compact.spans.data(), self.walked_in.data()
        search: cython.int = self.links.size()
        done: cython.size_t = 0
        refill(self.walk, 1, self.probe.span)
        for left in range(cython.cast(cython.int, DETOUR * distance), 0, -1):
            stop: cython.size_t = self.walk.size()
            for index in range(done, stop):
                for direction in range(4):
                    span = spans[self.walk[index]].neighbours[direction]
                    if span == NONE or not spans[span].is_kept or walked_in[span] == search:
                        continue
                    walked_in[span] = search
                    if (
                        abs(spans[span].x - spans[goal].x) + abs(spans[span].z - spans[goal].z)
                        < left
                    ):
                        self.walk.push_back(span)
            done = stop
        self.geometry.work += 2 * self.walk.size()
        return walked_in[goal] == search

    def has_room(self, a, b, feet, knees, head):
        """Test a body that moves level from one point to another, or stands at one."""
        size, side, reach = self.config.cell_size, self.config.side, self.radius + 0.75
        x, far_x = floor_int(min(a.x, b.x) - reach), floor_int(max(a.x, b.x) + reach)
        z, far_z = floor_int(min(a.z, b.z) - reach), floor_int(max(a.z, b.z) + reach)
        self.geometry.work += (far_x - x) * (far_z - z) // 2
        for row in range(max(z, 0), min(far_z + 1, side)):
            for column in range(max(x, 0), min(far_x + 1, side)):
                solid = self.compact.heightfield.lowest_spans[row * side + column]
                while solid and solid.top <= knees:
                    solid = solid.above
                if not solid or solid.bottom >= head:
                    continue
                if distance_to_segment(a, b, Point(column + 0.5, 0, row + 0.5)) < reach:
                    self.geometry.find_walls(column, row, knees, head)
                    if self.meets_walls(column, row, a, b):
                        return False
        strides: cython.int = cython.cast(cython.int, ceil(distance_xz(a, b) / STRIDE))
        for index in range(self.compact.bake_input.obstacles.size()):
            shape = cython.address(self.compact.bake_input.obstacles[index])
            if shape.bounds.low.y >= head or shape.bounds.high.y <= feet + self.config.slack:
                continue
            stride: cython.double = 0
            while stride <= strides:
                at = lerp(a, b, stride / max(strides, 1))
                at = Point((self.config.x + at.x) * size, 0, (self.config.z + at.z) * size)
                room = wall_of(shape, at).gap / size - max(self.radius, STRIDE / 2)
                if room < -1e-6:
                    return False
                stride += max(floor(room / STRIDE), 1)
                self.geometry.work += 3 + work_of(shape)
        return True

    def meets_walls(self, x, z, a, b):
        """Test the segments of a cell against the disc round a point, or the strip along a line."""
        a, b, radius = Point(a.x - x, 0, a.z - z), Point(b.x - x, 0, b.z - z), self.radius - 1e-3
        length = distance_xz(a, b)
        for index in range(self.geometry.segments.size()):
            c, d = self.geometry.segments[index].a, self.geometry.segments[index].b
            span = Interval(0, 1)
            if length > 0:
                width = max(radius, 0.0) * length
                clip(cython.address(span), dot_xz(a, b, c), dot_xz(a, b, d), 0, length * length)
                clip(cython.address(span), cross_xz(a, b, c), cross_xz(a, b, d), -width, width)
            if span.enter <= span.leave if length > 0 else distance_to_segment(c, d, a) < radius:
                return True
        return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def outwards_from_middle(number: cython.int) -> cython.int:
    """Count 0, 1, -1, 2, -2 and so on."""
    return (number + 1) // 2 * (1 if number % 2 else -1)
