"""A build's traffic rules, as a finite automaton that reads a route one turn at a time.

Whether a turn is allowed can depend on how the route came there, so a place on a lane has a state.
A route starts in state 0. The lowest bit is set once it has come from an open edge to one that is
for destinations only, after which it may take no open edge. The other bits number its history: the
longest beginning of a forbidden turn that it has just driven, as in Aho and Corasick, "Efficient
String Matching" (1975). That is all of the past on which any rule depends, so a search over lanes
and states finds the cheapest legal route.

Most slots have no `Rules`. Such an edge is open, and such a node allows every turn but that back
along the same edge, unless it is a dead end.
"""

import cython


@cython.final
@cython.no_gc
@cython.cclass
class Rules:
    """An edge has `states` that a route can be in. A node has a table of the states after turns."""

    @staticmethod
    def of_edge(is_closed, is_for_destinations, histories):
        rules: Rules = Rules()
        rules.is_closed, rules.is_for_destinations = is_closed, is_for_destinations
        rules.states = histories * (2 if is_for_destinations else 1)
        return rules

    @staticmethod
    def of_node(arms: cython.int):
        """Its table begins with where each arm's rows start, and where the last one's end."""
        rules: Rules = Rules()
        rules.arms, rules.states = arms, 1
        for _ in range(arms + 1):
            rules.table.push_back(arms + 1)
        return rules

    def add_row(self, arm: cython.int, states: list):
        """Add the arm's next state, with what each arm leads to from it. Arms come in order."""
        if not 0 <= arm < self.arms == len(states):
            raise ValueError("these are another node's arms")
        state: cython.int
        for state in states:
            self.table.push_back(state)
        for later in range(arm + 1, self.arms + 1):
            self.table[later] = self.table.size()
