"""Road networks: surfaces, cut and fill, lanes and routes."""

from ._plan import Plan

__all__ = ["Plan"]
