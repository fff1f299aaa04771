import numpy as np
from numpy.typing import NDArray

from .mesh import PolyMesh

def conforming_triangles(meshes: list[PolyMesh], seam_tolerance: float) -> NDArray[np.float64]: ...
