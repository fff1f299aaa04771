from typing import final

@final
class Drive: ...
