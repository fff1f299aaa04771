"""Navigation meshes, baked in sectors from triangles."""
