"""How kernels see memory: flat buffers, and structs passed by reference.

A Numba array is seven words, is reference counted, and tests each index for a negative value.
A tree has thousands of nodes of a few rows, where that costs more than the arithmetic. So a kernel
sees a NumPy array as a *buffer*: a pointer and a size. Integers load as int64 whatever their width,
`buffer[a:b]` is a buffer again, and there are no negative indices. With NUMBA_BOUNDSCHECK=1 every
access is checked.
"""

import typing
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Words: TypeAlias = NDArray[np.uint32]
Longs: TypeAlias = NDArray[np.int64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]

ELEMENT_TYPES: dict[Any, np.dtype[Any]] = {
    Bytes: np.dtype(np.uint8),
    Ints: np.dtype(np.int32),
    Words: np.dtype(np.uint32),
    Longs: np.dtype(np.int64),
    Singles: np.dtype(np.float32),
    Floats: np.dtype(np.float64),
}


def check_buffer(array: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """Kernels would read any other array as garbage."""
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous {dtype} array, not {array.dtype}")


@typing.dataclass_transform(kw_only_default=True)
class Struct:
    """A dataclass that kernels receive by reference, and whose fields they may assign.

    Kernels work on a copy of the fields, made at construction. Python sees what they write into
    the arrays, but not what they assign to a field.
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has other addresses."""
        return _rebuild, (
            type(self),
            {name: vars(self)[name] for name in type(self).__annotations__},
        )

    def __post_init__(self) -> None:
        words: list[int] = []  # two per field
        for name, hint in type(self).__annotations__.items():
            value = getattr(self, name)
            if isinstance(value, np.ndarray):
                check_buffer(value, ELEMENT_TYPES[hint])
                words += value.ctypes.data, value.size
            elif isinstance(value, Struct):
                words += value.address, 0
            elif hint is float:
                words += int(np.float64(value).view(np.int64)), 0
            else:
                words += int(value), 0
        # The spare words keep two threads' structs off each other's cache lines.
        self._words = np.array(words + [0] * 16, np.int64)
        self.address: int = self._words.ctypes.data


def _rebuild(kind: type[Struct], fields: dict[str, Any]) -> Struct:
    # A message's arrays may start at any byte.
    aligned = {
        k: np.require(v, requirements="A") for k, v in fields.items() if isinstance(v, np.ndarray)
    }
    return kind(**fields | aligned)


# The functions below exist only inside kernels. `compiler.primitives` has their instructions.


def local_longs(size: int) -> Any:
    """A buffer on the stack. Loops of constant length over it unroll into registers."""


def rarely(condition: Any) -> Any:
    """The condition, marked so that LLVM moves what depends on it out of the way."""


def prefetch(buffer: Any, index: int) -> None:
    """Start fetching `buffer[index]` into the cache. It need not exist."""


def as_ints(buffer: Any) -> Any:
    """The same memory as a buffer of int32."""


def read_shared(buffer: Longs, index: int) -> Any:
    """A word that another thread may write."""


def write_shared(buffer: Longs, index: int, value: int) -> None:
    """Whoever reads the value also sees all that this thread wrote before."""


def replace_shared(buffer: Longs, index: int, old: int, new: int) -> Any:
    """Write `new` if the place still has the old value, and return whether it had."""


def yield_cpu() -> None:
    """Let another thread run."""
