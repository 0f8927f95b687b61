"""Buffers for kernels, with the room that their vectors need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels.structs import PADDING


def _aligned_zeros(size: int, dtype: type) -> NDArray[Any]:
    """With padding, and starting on a cache line so that no group of lanes straddles two."""
    array: NDArray[Any] = np.zeros(size + PADDING + 16, dtype)
    return array[-array.ctypes.data % 64 // array.itemsize :][: size + PADDING]


def ints(size: int) -> NDArray[np.int32]:
    return _aligned_zeros(size, np.int32)


def floats(size: int) -> NDArray[np.float64]:
    return _aligned_zeros(size, np.float64)
