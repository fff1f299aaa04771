"""What searches read of one build, copied together as they meet it.

The parts themselves lie scattered among their triangles, where each look is a cache miss.
"""

import cython
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async.roads._shape.junction import Junction, turns_from
from cython.cimports.zeronav_async.roads._shape.ribbon import Ribbon, lane_distance, lane_point
from cython.cimports.zeronav_async.roads._table import Table, item_in
from cython.cimports.zeronav_async.roads._traffic.atlas import (
    Course,
    Exit,
    Road,
    course_at,
    exit_at,
)

MISS_WORK = cython.declare(cython.int, 20)


@cython.final
@cython.cclass
class Atlas:
    def __cinit__(self, parts: Table):
        self.parts = parts
        slots = calloc(parts.size + 1, cython.sizeof(cython.p_void))
        self.by_slot = cython.cast(cython.pointer[cython.pointer[Road]], slots)
        if not self.by_slot:
            raise MemoryError("no memory is left for a search")

    def __dealloc__(self):
        free(self.by_slot)
        drop_blocks(self.roads, self.roads.size())
        drop_blocks(self.courses, self.courses.size())
        drop_blocks(self.exits, self.exits.size())

    def road_of(self, slot):
        """The slot must hold an edge."""
        if self.by_slot[slot] != cython.NULL:
            return self.by_slot[slot]
        part = item_in(self.parts, slot)
        place = item_made_at(self.roads, self.road_count, cython.sizeof(Road))
        road = cython.cast(cython.pointer[Road], place)
        road.ribbon, road.slot, road.first_course = part, slot, self.course_count
        road.rows, road.extent = cython.cast(Ribbon, part).rows, cython.cast(Ribbon, part).extent
        road.speed = cython.cast(Ribbon, part).speed
        road.lane_width = cython.cast(Ribbon, part).lane_width
        for way in range(2):
            road.lanes[way] = cython.cast(Ribbon, part).lanes[way]
        lanes: cython.int = road.lanes[0] + road.lanes[1]
        item_made_at(self.courses, self.course_count + lanes, cython.sizeof(Course))
        for lane in range(lanes):
            end = lane_point(cython.cast(Ribbon, part), lane, road.rows - 1)
            length = lane_distance(cython.cast(Ribbon, part), lane, road.rows - 1)
            course_at(self, road.first_course + lane)[0] = Course(road, end, length, 0, -1)
        self.road_count, self.course_count = self.road_count + 1, self.course_count + lanes
        self.work_done += MISS_WORK * (1 + lanes)
        self.by_slot[slot] = road
        return road

    def list_exits(self, road, lane):
        way: cython.int = lane >= road.lanes[0]
        part = item_in(self.parts, cython.cast(Ribbon, road.ribbon).mouths[1 - way].node)
        turns = turns_from(cython.cast(Junction, part), road.slot, way, lane - way * road.lanes[0])
        count: cython.int = turns[1] - turns[0]
        item_made_at(self.exits, self.exit_count + count, cython.sizeof(Exit))
        for index in range(count):
            turn = cython.cast(Junction, part).turns.data() + turns[0] + index
            onward = self.road_of(turn.to_edge)
            target = course_at(self, onward.first_course + turn.to_lane)
            new = exit_at(self, self.exit_count + index)
            new.road, new.lane = onward, turn.to_lane
            new.junction, new.turn = part, turns[0] + index
            new.length, new.end = turn.length, target.end
            is_alone: cython.bint = onward.lanes[turn.to_lane >= onward.lanes[0]] == 1
            new.course = onward.first_course + turn.to_lane if is_alone else -1
            new.costs[0] = turn.length + target.length
            new.costs[1] = (
                turn.length / 2 / road.speed + (turn.length / 2 + target.length) / onward.speed
            )
        course = course_at(self, road.first_course + lane)
        course.first_exit, course.exits = self.exit_count, count
        self.exit_count += count
        self.work_done += 2 * MISS_WORK
        return 0
