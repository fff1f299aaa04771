"""OpenStreetMap: from a file to its streets, and from those to a plan of roads."""
