"""Sort keys that have a rank in their upper 32 bits, and a position in the lower."""

from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import ints, load, store, where
from rfcli.kernels.runtime.memory import Floats, Longs
from rfcli.kernels.structs import Sorter

POSITION_MASK = 2**32 - 1
_RANK_LIMIT = 96
_DIGIT_BITS = 8
TALLY_SIZE = 1 << _DIGIT_BITS


@helper
def sort_keys(sorter: Sorter, count: int) -> Longs:
    """Sort `sorter.keys[:count]`. The result is in one of the two key buffers."""
    if count <= _RANK_LIMIT:
        return _rank_sort(sorter, count)
    return _radix_sort(sorter, count)


@inline
def sort_by_score(sorter: Sorter, score: Floats, count: int) -> Longs:
    """Keys whose positions are in the order of rising `score`."""
    low = high = score[0]
    for position in range(count):
        low, high = min(low, score[position]), max(high, score[position])
    # Scores closer than a billionth of their range may swap, which changes a gain by as little.
    scale = 2.0**30 / max(high - low, 1e-290)
    for position in range(count):
        sorter.keys[position] = int((score[position] - low) * scale) << 32 | position
    return sort_keys(sorter, count)


@inline
def _rank_sort(sorter: Sorter, count: int) -> Longs:
    """A key's place is the number of smaller codes, plus the equal ones placed so far."""
    keys, ordered, codes = sorter.keys, sorter.spare_keys, sorter.codes
    ranks, placed = sorter.tally, sorter.tally[_RANK_LIMIT + 16 :]
    for i in range(count):
        codes[i] = keys[i] >> 32
    for first in range(0, count, 16):
        own, below = load(codes, first, 16), ints(0, 16)
        for i in range(count):
            below += where(own > codes[i], 1, 0)
        store(ranks, first, below)
        store(placed, first, ints(0, 16))
    for i in range(count):
        rank = ranks[i]
        ordered[rank + placed[rank]] = keys[i]
        placed[rank] += 1
    return ordered


@inline
def _radix_sort(sorter: Sorter, count: int) -> Longs:
    keys, ordered, tally = sorter.keys, sorter.spare_keys, sorter.tally
    lowest = highest = keys[0] >> 32
    for i in range(count):
        lowest, highest = min(lowest, keys[i] >> 32), max(highest, keys[i] >> 32)
    shift = 0
    while (highest - lowest) >> shift > 0:
        for digit in range(TALLY_SIZE):
            tally[digit] = 0
        for i in range(count):
            tally[((keys[i] >> 32) - lowest) >> shift & TALLY_SIZE - 1] += 1
        place = 0
        for digit in range(TALLY_SIZE):
            tally[digit], place = place, place + tally[digit]
        for i in range(count):
            digit = ((keys[i] >> 32) - lowest) >> shift & TALLY_SIZE - 1
            ordered[tally[digit]] = keys[i]
            tally[digit] += 1
        keys, ordered = ordered, keys
        shift += _DIGIT_BITS
    return keys
