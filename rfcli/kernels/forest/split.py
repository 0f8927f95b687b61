"""Carry out a split: record its test in the draft, and move the left child's rows to the front."""

from rfcli.kernels.draft import ABOVE_ALL, cut_between
from rfcli.kernels.forest.candidate import TOP_CODE, marked_first, move_missing_up
from rfcli.kernels.forest.grid import grid_thresholds, snap_to_grid
from rfcli.kernels.forest.lists import fetch
from rfcli.kernels.forest.state import NO_GAIN, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    floats,
    ints,
    lane_max,
    lane_min,
    larger,
    load,
    mask_bits,
    mask_count,
    smaller,
    store,
    take,
    where,
)
from rfcli.kernels.runtime.memory import Ints
from rfcli.kernels.sorting import sort_keys
from rfcli.kernels.structs import GO_HEAVIER, GO_LEFT, GO_RIGHT


@helper
def split_at_cut(grower: Grower, index: int) -> int:
    """Split draft node `index` as `grower.best` says. Return the left child's rows."""
    candidate, draft, has_missing = grower.promising, grower.draft, False
    feature, is_missing_right = grower.best.trial >> 1, grower.best.trial & 1
    is_at_hand = candidate.promise > NO_GAIN and candidate.trial == grower.best.trial
    if not (is_at_hand and candidate.count == grower.node.size):
        fetch(grower, candidate, feature)
        has_missing = grower.columns.has_missing[feature] > 0 and candidate.lowest == 0
        if grower.settings.grid_cuts:
            snap_to_grid(grower, candidate)
        if is_missing_right:
            move_missing_up(candidate)
    n_left, below, above = _partition(grower, candidate.codes, grower.best.cut)
    draft.feature[index] = feature
    draft.missing[index] = GO_RIGHT if is_missing_right else GO_LEFT if has_missing else GO_HEAVIER
    if is_missing_right and above == candidate.highest:
        draft.threshold[index] = ABOVE_ALL
    elif grower.settings.grid_cuts:
        middle_cut = floats((below + above - 1) >> 1, 1)
        draft.threshold[index] = lane_max(grid_thresholds(grower.grid[3 * feature :], middle_cut))
    else:
        draft.threshold[index] = 0.0  # until `set_thresholds`
        cut, first = grower.cuts_made[3 * grower.n_cuts_made :], grower.columns.value_start[feature]
        cut[0], cut[1], cut[2] = index, first + below, first + above
        grower.n_cuts_made += 1
    return n_left


@inline
def set_thresholds(grower: Grower) -> None:
    """For all of a tree's exact cuts. One at a time, each would wait for its values to arrive."""
    values, cuts, threshold = grower.columns.values, grower.cuts_made, grower.draft.threshold
    for cut in range(0, 3 * grower.n_cuts_made, 3):
        threshold[cuts[cut]] = cut_between(values[cuts[cut + 1]], values[cuts[cut + 2]])


@helper
def split_by_subset(grower: Grower, index: int) -> int:
    """Split by the best of `grower.subsets`. The draft must have room for its members."""
    candidate, draft, subsets = grower.candidate, grower.draft, grower.subsets
    feature, codes, marks = subsets.best_feature, subsets.best_codes, subsets.is_member
    values = grower.columns.values[grower.columns.value_start[feature] :]
    fetch(grower, candidate, feature)
    for i in range(subsets.n_best):
        marks[codes[i]] = 1
    for position in range(0, candidate.count, 8):
        store(candidate.codes, position, 1 - take(marks, candidate.codes, position, 8))
    draft.feature[index], draft.threshold[index], draft.missing[index] = feature, 0.0, GO_RIGHT
    n_known = 0
    for i in range(subsets.n_best):
        marks[codes[i]] = 0
        if codes[i] == 0 and grower.columns.has_missing[feature]:
            draft.missing[index] = GO_LEFT
        else:
            grower.sorter.keys[n_known] = codes[i] << 32
            n_known += 1
    ordered = sort_keys(grower.sorter, n_known)
    for i in range(n_known):
        draft.members[draft.n_members + i] = int(values[ordered[i] >> 32])
    draft.member_start[index], draft.member_end[index] = draft.n_members, draft.n_members + n_known
    draft.n_members += n_known
    return _partition(grower, candidate.codes, 1)[0]


@helper
def _partition(grower: Grower, codes: Ints, cut: int) -> tuple[int, int, int]:
    """Keep the order on both sides, and overwrite the padding after the node's rows.

    Return the number of rows that go left, their highest code, and the others' lowest.
    """
    rows, size = grower.node.rows, grower.node.size
    copies, packing = grower.node.copies, grower.packing
    right_rows, right_copies = grower.right_rows, grower.right_copies
    below, above = ints(0, 8), ints(TOP_CODE, 8)
    n_left = 0
    for position in range(0, size, 8):
        found = load(codes, position, 8)
        is_left = found < cut
        lefts, rights, n_right = mask_bits(is_left), mask_bits(is_left) ^ 255, position - n_left
        these_rows, these_copies = load(rows, position, 8), load(copies, position, 8)
        store(rows, n_left, marked_first(packing, lefts, these_rows))
        store(copies, n_left, marked_first(packing, lefts, these_copies))
        store(right_rows, n_right, marked_first(packing, rights, these_rows))
        store(right_copies, n_right, marked_first(packing, rights, these_copies))
        n_left += mask_count(is_left)
        below = larger(below, where(is_left, found, 0))
        above = smaller(above, where(is_left, TOP_CODE, found))
    # Less the padding, if the last row went left and took it along. A branch would be a coin toss.
    n_left -= (-size & 7) * (codes[size - 1] < cut)
    for position in range(0, size - n_left, 8):
        store(rows, n_left + position, load(right_rows, position, 8))
        store(copies, n_left + position, load(right_copies, position, 8))
    return n_left, lane_max(below), lane_min(above)
