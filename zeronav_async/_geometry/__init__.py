"""Points, boxes, and the containers that kernels share."""
