"""Fetch a node's codes from a sparse matrix, at a cost that follows its stored values.

The candidates are those that the dense form would give, so the trees are the same.
"""

from rfcli.kernels.forest.candidate import (
    TOP_CODE,
    close_members,
    find_extremes,
    gather,
    gather_sparse,
    marked_first,
)
from rfcli.kernels.forest.sampling import likely_feature
from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    ints,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    mask_bits,
    mask_count,
    smaller,
    store,
    take,
    where,
)
from rfcli.kernels.runtime.memory import Ints, prefetch, rarely

# A list is read whole unless it is so many times as long as the node.
_ENTRIES_PER_SEARCH = 32
_DRAWS_AHEAD = 4


@inline
def fetch(grower: Grower, candidate: Candidate, feature: int) -> None:
    """`gather`, however the feature is stored."""
    if rarely(bool(grower.columns.has_lists)) and not grower.columns.width[feature]:
        _expand_list(grower, candidate, feature)
    else:
        gather(grower, candidate, feature)


@inline
def fetch_sparse(grower: Grower, candidate: Candidate, feature: int) -> None:
    """`gather_sparse`, however the feature is stored."""
    if rarely(bool(grower.columns.has_lists)) and not grower.columns.width[feature]:
        _gather_list(grower, candidate, feature, candidate.codes)
    else:
        gather_sparse(grower, candidate, feature)


@helper
def note_places(grower: Grower, start: int, end: int) -> None:
    """After the rows in this range of the bag have moved."""
    rows, place_of = grower.rows, grower.lists.place_of
    for place in range(start, end):
        place_of[rows[place]] = place


@helper
def mark_features(grower: Grower, node_start: int) -> None:
    """Most features have no value in a small node. Its rows tell which do."""
    lists, columns, node = grower.lists, grower.columns, grower.node
    lists.node_start = node_start
    lists.is_marked = node.size <= columns.rows_marked_per_draw * grower.settings.split_variables
    if not lists.is_marked:
        return
    lists.n_marked_nodes += 1
    seen_in, features, number = lists.seen_in, columns.stored_features, lists.n_marked_nodes
    for position in range(node.size):
        row = grower.targets.source_row[node.rows[position]]
        for entry in range(columns.stored_start[row], columns.stored_start[row + 1]):
            seen_in[features[entry]] = number


@inline
def is_absent(grower: Grower, feature: int, n_drawn: int) -> bool:
    """Whether the marks show it. Without marks, the lists of the next draws are sent for."""
    lists, columns = grower.lists, grower.columns
    if lists.is_marked:
        return bool(lists.seen_in[feature] != lists.n_marked_nodes)
    later = likely_feature(grower, n_drawn, 2 * _DRAWS_AHEAD)
    prefetch(columns.list_start, later)
    prefetch(columns.width, later)
    prefetch(columns.common, later)
    prefetch(grower.constant_until, later)
    start = columns.list_start[likely_feature(grower, n_drawn, _DRAWS_AHEAD)]
    for line in range(0, 64, 16):
        prefetch(columns.listed_rows, start + line)
        prefetch(columns.listed_codes, start + line)
    return False


@helper
def _gather_list(grower: Grower, candidate: Candidate, feature: int, codes: Ints) -> None:
    columns, size, positions = grower.columns, grower.node.size, candidate.sparse_positions
    start = columns.list_start[feature]
    rows, own_codes = columns.listed_rows[start:], columns.listed_codes[start:]
    length, count = columns.list_start[feature + 1] - start, 0
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    if length <= _ENTRIES_PER_SEARCH * size:
        place_of, node_start, packing = (
            grower.lists.place_of,
            grower.lists.node_start,
            grower.packing,
        )
        for first in range(0, length, 8):
            places, found = take(place_of, rows, first, 8) - node_start, load(own_codes, first, 8)
            is_member = (places >= 0) & (places < size) & (lane_numbers(8) < length - first)
            places = where(is_member, places, 0)  # the searches read the padding's rows too
            store(codes, count, marked_first(packing, mask_bits(is_member), found))
            store(positions, count, marked_first(packing, mask_bits(is_member), places))
            count += mask_count(is_member)
            lowest = smaller(lowest, where(is_member, found, TOP_CODE))
            highest = larger(highest, where(is_member, found, 0))
    else:
        for position in range(size):
            row, entry, span = grower.node.rows[position], 0, length
            while span > 1:
                entry += (span >> 1) * (rows[entry + (span >> 1)] <= row)
                span -= span >> 1
            if rows[entry] == row:
                codes[count], positions[count] = own_codes[entry], position
                found = ints(own_codes[entry], 8)
                lowest, highest, count = smaller(lowest, found), larger(highest, found), count + 1
    close_members(grower, candidate, feature, count, lane_min(lowest), lane_max(highest))


@helper
def _expand_list(grower: Grower, candidate: Candidate, feature: int) -> None:
    size, codes, listed = grower.node.size, candidate.codes, grower.lists.codes
    _gather_list(grower, candidate, feature, listed)
    for position in range(0, size, 8):
        store(codes, position, ints(grower.columns.common[feature], 8))
    for member in range(candidate.count):
        codes[candidate.positions[member]] = listed[member]
    store(codes, size, ints(codes[size - 1], 8))
    candidate.count, candidate.positions = size, grower.all_positions
    find_extremes(candidate)
