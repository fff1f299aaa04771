from typing import final

from .agent_pool import AgentPool

@final
class AgentMover:
    def __init__(self, pool: AgentPool) -> None: ...
    def move(self, dt: float, part: int, parts: int) -> None: ...
