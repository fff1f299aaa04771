"""Graphs of nodes and edges: listed in full, or given by callbacks."""
