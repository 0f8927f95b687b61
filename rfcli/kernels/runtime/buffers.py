"""Buffers for kernels, with the room that their vectors need, and arrays that grow."""

import contextlib
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels.runtime.memory import address_of_array
from rfcli.kernels.structs import PADDING

_LEAST_MAPPED_BYTES = 1 << 23
_SPARE_ROOM = 1.25


def _zeros(size: int, dtype: Any) -> NDArray[Any]:
    """Pages that nothing writes to cost nothing, and all go back to the system with the array.

    NumPy's zeros of up to 32 MB may come from the heap, which clears them all and keeps them.
    """
    if (n_bytes := size * np.dtype(dtype).itemsize) < _LEAST_MAPPED_BYTES:
        return np.zeros(size, dtype)
    try:
        pages = mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError from None
    with contextlib.suppress(AttributeError, OSError):  # only Linux has huge pages
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)


class GrowingArray:
    """Joins pieces as they come. Joining them at the end would hold everything twice."""

    def __init__(self, dtype: Any) -> None:
        self._room: NDArray[Any] = np.empty(0, dtype)
        self.size = 0

    def append(self, piece: NDArray[Any], share_done: float) -> None:
        """`share_done` is a guess at how much of the whole is there with this piece."""
        if (end := self.size + len(piece)) > len(self._room):
            filled = self.filled
            self._room = np.empty(int(_SPARE_ROOM * end / min(share_done, 1)), filled.dtype)
            self._room[: self.size] = filled
        self._room[self.size : end], self.size = piece, end

    @property
    def filled(self) -> NDArray[Any]:
        return self._room[: self.size]


def _aligned_zeros(size: int, dtype: type) -> NDArray[Any]:
    """With padding, and starting on a cache line so that no group of lanes straddles two."""
    array = _zeros(size + PADDING + 64, dtype)
    start = -address_of_array(array) % 64 // array.itemsize
    return array[start : start + size + PADDING]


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
