from typing import final

@final
class Plane: ...
