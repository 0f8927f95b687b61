"""Keep enough rows on each side of a cut, without a change to the searches.

The k lowest rows get one code, and so do the k highest. No cut can part rows of the same code.
"""

from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    ints,
    lane_max,
    lane_sum,
    larger,
    load,
    smaller,
    store,
    where,
)

# Up to this many members, comparing all pairs is quicker than halving the range of codes.
_PAIRS_LIMIT = 128


@helper
def merge_ends(grower: Grower, candidate: Candidate) -> None:
    """No row may be missing. If no cut is left, `lowest` ends up no lower than `highest`."""
    codes, count, least = candidate.codes, candidate.count, grower.settings.min_leaf_rows
    if count < least:
        candidate.lowest = candidate.highest
        return
    # Counted from the top, the lowest row that may go right. Non-members are below all members.
    last_rank = grower.node.size - least + 1
    store(codes, count, ints(-1, 16))
    if count <= _PAIRS_LIMIT:
        high, low = _by_pairs(candidate, least, last_rank)
    else:
        high, low = _by_halving(candidate, least, last_rank)
    if last_rank <= count:
        candidate.lowest = candidate.lowest_member = low
    candidate.highest, low = high, candidate.lowest_member
    for member in range(0, count, 16):
        store(codes, member, larger(smaller(load(codes, member, 16), high), low))
    store(codes, count, ints(codes[count - 1], 8))


@inline
def _by_pairs(candidate: Candidate, first_rank: int, second_rank: int) -> tuple[int, int]:
    """For each rank, the highest code that so many members reach."""
    codes, first, second = candidate.codes, ints(-1, 16), ints(-1, 16)
    for start in range(0, candidate.count, 16):
        own, n_reaching = load(codes, start, 16), ints(0, 16)
        for member in range(candidate.count):
            n_reaching += where(own <= codes[member], 1, 0)
        first = larger(first, where(n_reaching >= first_rank, own, -1))
        second = larger(second, where(n_reaching >= second_rank, own, -1))
    return lane_max(first), lane_max(second)


@inline
def _by_halving(candidate: Candidate, first_rank: int, second_rank: int) -> tuple[int, int]:
    """The same as `_by_pairs`."""
    first = second = candidate.lowest_member
    span = candidate.highest + 1 - first
    while span > 1:
        half, n_first, n_second = span >> 1, ints(0, 16), ints(0, 16)
        for start in range(0, candidate.count, 16):
            codes = load(candidate.codes, start, 16)
            n_first += where(codes >= first + half, 1, 0)
            n_second += where(codes >= second + half, 1, 0)
        first += half * (lane_sum(n_first) >= first_rank)
        second += half * (lane_sum(n_second) >= second_rank)
        span -= half
    return first, second
