"""The stages that turn the triangles of one sector into convex polygons."""
