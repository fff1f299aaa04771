"""The geometry of edges and junctions."""
