import numpy as np
from numpy.typing import NDArray

def parts_of(nodes: int, edges: NDArray[np.int64]) -> NDArray[np.int64]: ...
