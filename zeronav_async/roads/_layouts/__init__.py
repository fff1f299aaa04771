"""The geometry behind `roads.procedural`."""
