"""Arrays that a job fills a little in each step."""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

HUGE_PAGES_FROM = 1 << 22
"""NumPy asks for huge pages from this size on, and the first write to each takes milliseconds."""


def empty_for_steps(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < HUGE_PAGES_FROM:
        return np.empty(shape, dtype)
    try:
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError("no memory is left for a navigation job") from error
    return np.ndarray(shape, dtype, memory)
