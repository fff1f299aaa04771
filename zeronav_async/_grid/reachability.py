"""Tells whether a goal can be reached, by a bidirectional greedy search over a layer's regions.

A region stands for up to a thousand cells, so this costs little beside a search. It ends as soon as
either side runs out, so a sealed room is refused at the cost of that room. Doors, narrow gaps and
links all count, since the regions are the layer's own, and an edit outdates only its own tiles.
Regions that turn out to reach each other are united, which answers most later questions at once.
"""

import cython
from cython.cimports.libc.stdint import UINT32_MAX, uint32_t, uint64_t
from cython.cimports.libc.stdlib import abs
from cython.cimports.libcpp.algorithm import pop_heap, push_heap
from cython.cimports.zeronav_async._grid.cells import Cell, packed, page_count, unpacked
from cython.cimports.zeronav_async._grid.layer import CostLayer, known_slot, slot_at, tile_index
from cython.cimports.zeronav_async._grid.moves import BOTH_WAYS
from cython.cimports.zeronav_async._grid.reachability import CUT_OFF, REACHABLE, UNDECIDED
from cython.cimports.zeronav_async._grid.tiles import LAST, NO_EXIT, is_open_in, region_at
from cython.cimports.zeronav_async._search.link_edges import link_edge_at
from cython.cimports.zeronav_async._search.open_list import OWN_FLAG, OpenList, node_at

# A region's record has these in its mark. With the second, its parent is the attempt that met it.
FROM_START = cython.declare(uint32_t, OWN_FLAG)
FROM_GOAL = cython.declare(uint32_t, OWN_FLAG << 1)
EXIT_WORK = cython.declare(cython.int, 8)  # The tile beyond is seldom in the cache.


@cython.final
@cython.cclass
class Reachability:
    def __init__(self, layer: CostLayer, open_list: OpenList, may_learn):
        self.layer, self.open_list, self.may_learn = layer, open_list, may_learn

    def begin(self, starts):
        """Their tiles must have been made. It needs the open list until its last answer."""
        self.open_list.begin(page_count(self.layer.layout))
        self.is_expanding = False
        self.from_start.clear()
        self.were_cut_off.clear()
        self.is_asking, self.ends[0], self.ends[1] = False, starts[0], starts[0]
        self.end_regions[0] = region_of(self.layer, starts[0])
        for start in starts:
            self.reach(0, region_of(self.layer, start), start)
        return 0

    def ask(self, goal, work):
        """Return a `Verdict` on an open cell whose tile is made. Ask again if it is undecided."""
        region = region_of(self.layer, goal)
        node = node_at(self.open_list, region)
        if not self.is_asking:
            if node.mark & FROM_START or self.root_of(region) == self.root_of(self.end_regions[0]):
                return REACHABLE
            if node.mark & FROM_GOAL and self.were_cut_off[node.parent]:
                return CUT_OFF
            self.from_goal.clear()
            self.were_cut_off.push_back(False)
            self.is_asking, self.side, self.ends[1], self.end_regions[1] = True, 1, goal, region
            self.reach(1, region, goal)
        while self.is_expanding or not (self.from_start.empty() or self.from_goal.empty()):
            if self.expand(work):
                self.is_asking = False
                self.reach(0, region, goal)
                return REACHABLE
            if self.is_expanding or work[0] <= 0:
                return UNDECIDED
        self.is_asking, self.were_cut_off[self.were_cut_off.size() - 1] = False, True
        return CUT_OFF

    def expand(self, work):
        """Go on with all that leads from one region. Return whether the two sides have met."""
        queue = cython.address(self.from_goal) if self.side else cython.address(self.from_start)
        if not self.is_expanding:
            pop_heap(queue.begin(), queue.end())
            self.entry = queue.back()
            queue.pop_back()
        cell = unpacked(self.layer.layout, cython.cast(uint32_t, self.entry))
        slot = known_slot(self.layer, tile_index(self.layer.tiles, cell))
        source = region_of(self.layer, cell)
        if not self.is_expanding:
            self.next_exit = slot.tile.first_exits[source - slot.first_region]
            self.next_end, self.is_expanding = slot.links.first_end, True
        while self.next_exit != NO_EXIT or self.next_end:
            is_exit: cython.bint = self.next_exit != NO_EXIT
            index = self.next_exit if is_exit else (self.next_end - 1) >> 1
            if is_exit:
                to = slot.tile.exits[index]
                is_followed: cython.bint = to.ways >> self.side & 1
                is_mutual: cython.bint = to.ways == BOTH_WAYS
                far = Cell((cell.x & ~LAST) + to.x, cell.y + to.y, (cell.z & ~LAST) + to.z)
            else:
                is_followed = self.leaves_from(source)
                is_mutual = is_two_way(self.layer, index)
                far = unpacked(
                    self.layer.layout,
                    link_edge_at(self.layer.links.edges, index).codes[1 - self.side],
                )
            if is_followed and not slot_at(self.layer, far, work).tile:
                return False
            if is_followed and self.follow(source, far, is_mutual):
                self.is_expanding = False
                queue.push_back(self.entry)  # A later question may need the rest.
                push_heap(queue.begin(), queue.end())
                return True
            if is_exit:
                self.next_exit = slot.tile.exits[index].next
            else:
                self.next_end = self.layer.links.next_ends[self.next_end]
            work[0] -= EXIT_WORK
            if work[0] <= 0:
                return False
        self.is_expanding, self.side = False, 1 - self.side
        return False

    def leaves_from(self, source):
        """Whether this side may take the next link from a region."""
        index, side = (self.next_end - 1) >> 1, (self.next_end - 1) & 1
        near = unpacked(self.layer.layout, link_edge_at(self.layer.links.edges, index).codes[side])
        return (
            side == self.side
            and is_open_at(self.layer, near)
            and region_of(self.layer, near) == source
            and self.layer.is_link_open(index)
        )

    def follow(self, source, cell, is_two_way):
        """Return whether the two sides have met. The cell's tile must have been made."""
        if not is_open_at(self.layer, cell):
            return False
        region = region_of(self.layer, cell)
        root = self.root_of(region)
        is_known: cython.bint = root == self.root_of(self.end_regions[1 - self.side])
        if is_two_way and self.may_learn:
            other = self.root_of(source)
            self.layer.roots[max(root, other)] = min(root, other)
        return self.reach(self.side, region, cell) or is_known

    def reach(self, side, region, cell):
        """Queue a region unless this side has seen it. Return whether the other side has."""
        node = node_at(self.open_list, region)
        attempt: uint32_t = self.were_cut_off.size() - 1
        is_from_start: cython.bint = node.mark & FROM_START
        is_from_goal: cython.bint = node.mark & FROM_GOAL and node.parent == attempt
        if not (is_from_goal if side else is_from_start):
            other = self.ends[1 - side]
            gap = abs(cell.x - other.x) + abs(cell.y - other.y) + abs(cell.z - other.z)
            queue = cython.address(self.from_goal) if side else cython.address(self.from_start)
            queue.push_back(
                cython.cast(uint64_t, UINT32_MAX - gap) << 32 | packed(self.layer.layout, cell)
            )
            push_heap(queue.begin(), queue.end())
            node.mark |= FROM_GOAL if side else FROM_START
            node.parent = attempt if side else node.parent
        return is_from_start if side else is_from_goal

    def root_of(self, region):
        roots = cython.address(self.layer.roots)
        while self.may_learn and roots[0][region] != region:
            roots[0][region] = roots[0][roots[0][region]]
            region = roots[0][region]
        return region


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def region_of(layer: CostLayer, cell: Cell) -> uint32_t:
    slot = known_slot(layer, tile_index(layer.tiles, cell))
    return slot.first_region + region_at(slot.tile, cell.x & LAST, cell.z & LAST)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_open_at(layer: CostLayer, cell: Cell) -> cython.bint:
    tile = known_slot(layer, tile_index(layer.tiles, cell)).tile
    return is_open_in(tile, cell.x & LAST, cell.z & LAST)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_two_way(layer: CostLayer, index: cython.int) -> cython.bint:
    """The reversed edge of a link comes right after its first."""
    last = min(index + 1, layer.links.edges.count - 1)
    return (
        link_edge_at(layer.links.edges, index).is_reversed
        or link_edge_at(layer.links.edges, last).is_reversed
    )
