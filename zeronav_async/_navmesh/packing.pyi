import numpy as np
from numpy.typing import NDArray

from .._geometry.boxes import Bounds
from .._geometry.points import Points
from .mesh import PolyMesh

def tables_of(mesh: PolyMesh) -> tuple[Points, NDArray[np.intc], NDArray[np.intc]]: ...
def checked_mesh(
    vertices: Points,
    faces: NDArray[np.intc],
    corners: NDArray[np.intc],
    materials: int,
    bounds: Bounds,
    slack: float,
) -> PolyMesh: ...
