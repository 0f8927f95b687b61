"""Lanes: a few numbers that one instruction handles together.

The type is an LLVM vector, which LLVM lowers for any processor. Operators work lane by lane, a
scalar operand is repeated in every lane, and a comparison gives a mask for `where`. Nothing is
reordered or fused, so results are the same on every machine. Lane counts must be constants.

These functions exist only inside kernels. `compiler.lanes` has their instructions.
"""

from typing import Any

type Lanes = Any


def smaller(a: Lanes, b: Lanes) -> Lanes:
    """The minimum in each lane; `b` where either is NaN."""


def larger(a: Lanes, b: Lanes) -> Lanes:
    """The maximum in each lane; `b` where either is NaN."""


def lane_sum(lanes: Lanes) -> Any:
    """The sum of all lanes."""


def lane_min(lanes: Lanes) -> Any:
    """The smallest lane."""


def lane_max(lanes: Lanes) -> Any:
    """The largest lane."""


def load(buffer: Any, index: Any, count: Any) -> Any:
    """`buffer[index : index + count]`."""


def store(buffer: Any, index: Any, lanes: Any) -> Any:
    """Write the lanes to `buffer[index:]`."""


def take(buffer: Any, indices: Any, start: Any, count: Any) -> Any:
    """`buffer[indices[start : start + count]]`."""


def take_words(data: Any, stride: Any, indices: Any, start: Any, count: Any) -> Any:
    """The four bytes at each of `data[stride * indices[start : start + count]]`."""


def floats(value: Any, count: Any) -> Any:
    """`count` float64 lanes of one value."""


def ints(value: Any, count: Any) -> Any:
    """`count` int32 lanes of one value."""


def longs(value: Any, count: Any) -> Any:
    """`count` int64 lanes of one value."""


def four_floats(*values: Any) -> Any:
    """Four float64 lanes with these values."""


def lane_numbers(count: Any) -> Any:
    """0, 1, ... count - 1."""


def to_floats(lanes: Any) -> Any:
    """The lanes as float64."""


def to_ints(lanes: Any) -> Any:
    """The lanes as int32."""


def to_bytes(lanes: Any) -> Any:
    """The lowest byte of each whole number."""


def to_longs(lanes: Any) -> Any:
    """The float lanes as int64."""


def bits_as_floats(lanes: Any) -> Any:
    """The float64 lanes that have the bits of these int64 ones."""


def where(mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes that the mask marks, and `no` in the others."""


def mask_bits(mask: Any) -> Any:
    """The mask as a number whose lowest bit is lane 0."""


def mask_count(mask: Any) -> Any:
    """How many lanes the mask marks."""


def permute(lanes: Any, order: Any) -> Any:
    """`lanes[order]`."""


def running_sum(lanes: Any) -> Any:
    """In each lane, the sum of it and the lanes before it."""


def repeat_last(lanes: Any) -> Any:
    """The last lane's value in every lane."""


def every(lanes: Any, first: Any, step: Any) -> Any:
    """`lanes[first::step]`."""


def interleave(first: Any, second: Any) -> Any:
    """`first[0], second[0], first[1], second[1], ...`"""
