from .._geometry.points import Spot, Vec3
from .walkable_surface import GridSurface

def random_center_near(
    surface: GridSurface, near: Spot, radius: float, seed: int
) -> Vec3 | None: ...
