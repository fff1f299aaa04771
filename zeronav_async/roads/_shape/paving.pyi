from typing import final

from .arms import ArmWork

@final
class Paving(ArmWork): ...
