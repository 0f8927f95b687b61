"""Fetch one feature's codes for the node's rows. Every search works on the result."""

from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    ints,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    mask_bits,
    mask_count,
    permute,
    smaller,
    store,
    take_words,
    to_ints,
    where,
)
from rfcli.kernels.runtime.memory import Bytes

TOP_CODE = 2**31 - 1


@inline
def marked_first(packing: Bytes, bits: int, lanes: Lanes) -> Lanes:
    """Eight lanes, with those that `bits` marks moved to the front in their order."""
    return permute(lanes, to_ints(load(packing, 8 * bits, 8)))


@inline
def member_key(candidate: Candidate, member: int) -> int:
    """Sorted, these put the members in order from the highest code down."""
    key: int = (candidate.highest - candidate.codes[member]) << 32 | candidate.positions[member]
    return key


@inline
def _locate(grower: Grower, feature: int) -> tuple[Bytes, int, int]:
    """Where the feature's codes start, the bytes from row to row, and the mask of one code."""
    columns = grower.columns
    width = columns.width[feature]
    # A small node's whole rows fit in the cache, and stay there for all nodes below it.
    by_row = grower.node.size <= columns.by_row_limit
    start = columns.row_start[feature] if by_row else columns.column_start[feature]
    codes = columns.codes_by_row if by_row else columns.codes
    return codes[start:], columns.row_width if by_row else width, (1 << 8 * width) - 1


@inline
def gather(grower: Grower, candidate: Candidate, feature: int) -> None:
    """Make every row a member. The padding repeats the last code."""
    data, stride, mask = _locate(grower, feature)
    rows, size, codes = grower.node.rows, grower.node.size, candidate.codes
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    for position in range(0, size, 8):
        found = take_words(data, stride, rows, position, 8) & mask
        store(codes, position, found)
        lowest, highest = smaller(lowest, found), larger(highest, found)
    candidate.trial, candidate.count, candidate.positions = 2 * feature, size, grower.all_positions
    candidate.lowest = candidate.lowest_member = lane_min(lowest)
    candidate.highest = lane_max(highest)


@helper
def gather_sparse(grower: Grower, candidate: Candidate, feature: int) -> None:
    """Leave out the rows of the common code.

    If that is 0, they are left of every cut, and only the right is summed. If not, see `add_rest`.
    """
    data, stride, mask = _locate(grower, feature)
    rows, size, packing = grower.node.rows, grower.node.size, grower.packing
    codes, positions = candidate.codes, candidate.sparse_positions
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    count, common = 0, grower.columns.common[feature]
    for position in range(0, size, 8):
        found = take_words(data, stride, rows, position, 8) & mask
        places = lane_numbers(8) + position
        is_member = (found ^ common > 0) & (places < size)
        store(codes, count, marked_first(packing, mask_bits(is_member), found))
        store(positions, count, marked_first(packing, mask_bits(is_member), places))
        count += mask_count(is_member)
        lowest = smaller(lowest, (found - 1) & TOP_CODE)  # code 0 wraps round to the top
        highest = larger(highest, found)
    close_members(grower, candidate, feature, count, lane_min(lowest) + 1, lane_max(highest))


@inline
def close_members(
    grower: Grower, candidate: Candidate, feature: int, count: int, lowest: int, highest: int
) -> None:
    """After their codes and `sparse_positions` have been written."""
    candidate.trial, candidate.count = 2 * feature, count
    candidate.positions = candidate.sparse_positions
    candidate.lowest_member, candidate.highest = lowest, highest
    candidate.lowest = lowest if count == grower.node.size else 0
    store(candidate.codes, count, ints(candidate.codes[max(count - 1, 0)], 8))


@inline
def find_extremes(candidate: Candidate) -> None:
    """Where every row is a member, or has one that stands for it."""
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    for member in range(0, candidate.count, 8):
        codes = load(candidate.codes, member, 8)
        lowest, highest = smaller(lowest, codes), larger(highest, codes)
    candidate.lowest = candidate.lowest_member = lane_min(lowest)
    candidate.highest = lane_max(highest)


@helper
def add_rest(grower: Grower, candidate: Candidate, feature: int) -> None:
    """Add one member for all rows of the common code, which then may lie anywhere in the order."""
    if candidate.count < grower.node.size:
        store(candidate.codes, candidate.count, ints(grower.columns.common[feature], 8))
        candidate.positions[candidate.count] = grower.node.size
        candidate.count += 1
    find_extremes(candidate)


@helper
def skip_missing(candidate: Candidate) -> None:
    """Raise `lowest` past code 0, so that cuts fall between known values with the missing left."""
    lowest = ints(TOP_CODE, 8)
    for member in range(0, candidate.count, 8):
        lowest = smaller(lowest, (load(candidate.codes, member, 8) - 1) & TOP_CODE)
    candidate.lowest = lane_min(lowest) + 1


@helper
def move_missing_up(candidate: Candidate) -> None:
    """Give the missing values the highest code, so that they go right. Every row is a member."""
    skip_missing(candidate)
    candidate.trial += 1
    candidate.lowest_member, candidate.highest = candidate.lowest, candidate.highest + 1
    for member in range(0, candidate.count, 8):
        codes = load(candidate.codes, member, 8)
        store(candidate.codes, member, where(codes == 0, candidate.highest, codes))
