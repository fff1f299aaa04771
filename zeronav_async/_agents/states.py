"""What an agent can be doing, and who moves it."""

from enum import StrEnum


class AgentState(StrEnum):
    IDLE = "idle"
    WAITING = "waiting"
    MOVING = "moving"
    TRAVERSING_LINK = "traversing_link"
    ARRIVED = "arrived"
    FAILED = "failed"


class AgentDrive(StrEnum):
    """Who moves the agent: the runtime, or the host's physics."""

    TRANSFORM = "transform"
    VELOCITY = "velocity"


class AgentMovement(StrEnum):
    """Whether the agent walks at any angle, or from one cell's centre to the next."""

    FREE = "free"
    CELLS = "cells"
