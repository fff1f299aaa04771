"""Joins the lanes that arrive at a node to those that leave it."""

import cython
from cython.cimports.zeronav_async._geometry.shapes import distance
from cython.cimports.zeronav_async.roads._shape.arms import ArmWork
from cython.cimports.zeronav_async.roads._shape.frames import lane_offset
from cython.cimports.zeronav_async.roads._shape.junction import Arm, Turn


@cython.final
@cython.cclass
class Turning(ArmWork):
    def begin_phase(self):
        if self.phase == 0:
            return self.junction.arms.size()
        self.junction.first_turns.push_back(self.junction.turns.size())
        return -1

    def visit(self, index):
        """One exit of one lane."""
        arms, count = self.junction.arms.data(), cython.cast(cython.int, self.junction.arms.size())
        if self.lane == 0 and self.exits_done == 0:
            arms[index].first_lane = self.junction.first_turns.size()
        if self.lane == lanes_at(arms + index, True):
            self.lane = 0
            return 1
        self.index -= 1
        if self.exits_done == 0:
            self.junction.first_turns.push_back(self.junction.turns.size())
        other = self.meeting.order[self.exits_done]
        leaving, before = lanes_at(arms + other, False), self.junction.points.size()
        if count == 1:
            for back in range(leaving):
                self.add_turn(index, self.lane, index, back)
        elif other != index and leaving:
            self.add_turn(index, self.lane, other, min(self.lane, leaving - 1))
        self.exits_done += 1
        if self.exits_done == count:
            self.lane, self.exits_done = self.lane + 1, 0
        return 3 + 6 * (self.junction.points.size() - before)

    def add_turn(self, arm, index, other, other_index):
        ours, theirs = self.junction.arms.data() + arm, self.junction.arms.data() + other
        lane, other_lane = lane_number(ours, index, True), lane_number(theirs, other_index, False)
        share, other_share = share_of(ours, lane), share_of(theirs, other_lane)
        out, far = self.curve_start(arm, other), self.curve_start(other, arm)
        self.line.clear()
        self.follow(arm, share, ours.trim, out)
        if self.junction.is_paved:
            self.curve(arm, out, share, other, far, other_share)
        self.follow(other, other_share, far, theirs.trim)
        first: cython.int = self.junction.points.size()
        length = 0.0
        for point in range(self.line.size()):
            self.junction.points.push_back(self.line[point])
            length += distance(self.line[point - 1], self.line[point]) if point else 0
        last: cython.int = self.junction.points.size() - 1
        self.junction.turns.push_back(
            Turn(ours.edge, lane, theirs.edge, other_lane, first, last, length)
        )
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
def share_of(arm: cython.pointer[Arm], lane: cython.int) -> cython.double:
    share = lane_offset(cython.address(arm.mouth.lanes), lane) / arm.mouth.frame.half
    return -share if arm.is_last_end else share
