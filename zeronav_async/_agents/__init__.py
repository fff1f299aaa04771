"""Agents that walk their paths, keep clear of each other, and cross links."""
