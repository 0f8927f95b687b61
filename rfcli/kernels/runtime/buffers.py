"""Buffers for kernels, with the room that their vectors need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels.structs import PADDING


def _aligned_zeros(size: int, dtype: type) -> NDArray[Any]:
    """With padding, and starting on a cache line so that no group of lanes straddles two."""
    array: NDArray[Any] = np.zeros(size + PADDING + 64, dtype)
    if not size:  # finding an address takes longer than all the rest
        return array[:PADDING]
    return array[-array.ctypes.data % 64 // array.itemsize :][: size + PADDING]


def ints(size: int) -> NDArray[np.int32]:
    return _aligned_zeros(size, np.int32)


def floats(size: int) -> NDArray[np.float64]:
    return _aligned_zeros(size, np.float64)


def longs(size: int) -> NDArray[np.int64]:
    return _aligned_zeros(size, np.int64)


def codes(size: int) -> NDArray[np.uint8]:
    return _aligned_zeros(size, np.uint8)


def singles_or_doubles(x: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.float64], bool]:
    """For a kernel that reads rows of either type: one of the two is `x`, and whether the first."""
    if np.can_cast(x.dtype, np.float32):
        return np.ascontiguousarray(x, np.float32), np.empty(0), True
    return np.empty(0, np.float32), np.ascontiguousarray(x, np.float64), False
