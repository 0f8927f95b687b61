"""How kernels see memory: flat buffers, and structs passed by reference.

A Numba array is seven words, is reference counted, and tests each index for a negative value.
A tree has thousands of nodes of a few rows, where that costs more than the arithmetic. So a kernel
sees a NumPy array as a *buffer*: a pointer and a size. Integers load as int64 whatever their width,
`buffer[a:b]` is a buffer again, and there are no negative indices. With NUMBA_BOUNDSCHECK=1 every
access is checked.
"""

import ctypes
import typing
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Ints = NDArray[np.int32]
type Words = NDArray[np.uint32]
type Longs = NDArray[np.int64]
type Singles = NDArray[np.float32]
type Floats = NDArray[np.float64]

ELEMENT_TYPES: dict[Any, np.dtype[Any]] = {
    Bytes: np.dtype(np.uint8),
    Ints: np.dtype(np.int32),
    Words: np.dtype(np.uint32),
    Longs: np.dtype(np.int64),
    Singles: np.dtype(np.float32),
    Floats: np.dtype(np.float64),
}


def address_of_array(array: NDArray[Any]) -> int:
    """Of a contiguous one. The first way is far quicker, but takes no empty or read-only array."""
    if array.size and array.flags.writeable:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    return array.ctypes.data


def as_buffer(array: NDArray[Any], dtype: np.dtype[Any]) -> tuple[int, int]:
    """Its address and its size. Kernels would read an array of another kind as garbage."""
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous {dtype} array, not {array.dtype}")
    return address_of_array(array), array.size


@typing.dataclass_transform(kw_only_default=True)
class Struct:
    """A dataclass that kernels receive by reference, and whose fields they may assign.

    Kernels work on a copy of the fields, made at construction. Python sees what they write into
    the arrays, but not what they assign to a field.
    """

    _field_kinds: ClassVar[list[tuple[str, Any]]]  # for a buffer, the type of its elements

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)
        cls._field_kinds = [(k, ELEMENT_TYPES.get(v, v)) for k, v in cls.__annotations__.items()]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has other addresses."""
        return _rebuild, (
            type(self),
            {name: vars(self)[name] for name in type(self).__annotations__},
        )

    def __post_init__(self) -> None:
        words: list[int] = []  # two per field
        for name, kind in self._field_kinds:
            value = getattr(self, name)
            if isinstance(value, np.ndarray):
                words += as_buffer(value, kind)
            elif isinstance(value, Struct):
                words += value.address, 0
            elif kind is float:
                words += int(np.float64(value).view(np.int64)), 0
            else:
                words += int(value), 0
        # The spare words keep two threads' structs off each other's cache lines.
        self._words = np.array(words + [0] * 16, np.int64)
        self.address: int = address_of_array(self._words)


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
