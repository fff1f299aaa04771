"""Pictures of a world and of its frames."""

from ._draw import draw, draw_frames

__all__ = ["draw", "draw_frames"]
