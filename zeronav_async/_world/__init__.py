"""Modifiers, blockers, links and profiles: the one home of the cost rules."""
