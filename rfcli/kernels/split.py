"""Find a node's best split among the features that it draws, and carry it out."""

from rfcli.kernels.buckets import search_buckets
from rfcli.kernels.candidate import (
    TOP_CODE,
    gather,
    gather_sparse,
    grid_thresholds,
    lay_grid,
    marked_first,
    snap_to_grid,
)
from rfcli.kernels.determinant import prepare_determinant, search_determinant
from rfcli.kernels.jit import helper, inline
from rfcli.kernels.lanes import (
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
    where,
)
from rfcli.kernels.pairs import (
    CLASS_PAIRS_LIMIT,
    TARGET_PAIRS_LIMIT,
    begin_pairs,
    finish_pairs,
    search_class_pairs,
    search_target_pairs,
)
from rfcli.kernels.sampling import draw_feature
from rfcli.kernels.scan import scan_buckets
from rfcli.kernels.state import NO_GAIN, Grower


@helper
def find_split(grower: Grower, node_end: int) -> bool:
    """Leave the best split in `grower.best`. Return False if every feature is constant."""
    node, settings, best = grower.node, grower.settings, grower.best
    by_determinant = settings.determinant and prepare_determinant(grower)
    pairs_limit = CLASS_PAIRS_LIMIT if node.is_classes else TARGET_PAIRS_LIMIT
    by_pairs = node.size <= pairs_limit and not by_determinant
    leader, rival = grower.leader, grower.rival
    best.gain = leader.top_bound = NO_GAIN
    begin_pairs(best)
    can_split = False
    for n_drawn in range(grower.columns.n_features):
        if n_drawn >= settings.split_variables and can_split:
            break
        feature = draw_feature(grower, n_drawn)
        # Nodes are split depth first from the left, so only an ancestor ends this late.
        if grower.constant_until[feature] >= node_end:
            continue
        if not (by_pairs or by_determinant) and grower.columns.sparse[feature]:
            gather_sparse(grower, rival, feature)
        else:
            gather(grower, rival, feature)
        if rival.lowest == rival.highest:
            grower.constant_until[feature] = node_end
            continue
        can_split = True
        if settings.grid_cuts:
            lay_grid(grower, rival)
            snap_to_grid(grower, rival)

        if by_determinant:
            search_determinant(grower, rival)
        elif by_pairs and node.is_classes:
            search_class_pairs(grower, rival, n_drawn)
        elif by_pairs:
            search_target_pairs(grower, rival, n_drawn)
        else:
            search_buckets(grower, rival)
            # The scan of the more promising feature waits: a later one may make it needless.
            if rival.top_bound > leader.top_bound:
                leader, rival = rival, leader
            if rival.top_bound > best.gain:
                scan_buckets(grower, rival)
    if leader.top_bound > best.gain:
        scan_buckets(grower, leader)
    if by_pairs and can_split:
        finish_pairs(grower)
    return can_split


@helper
def apply_split(grower: Grower) -> tuple[int, float]:
    """Move the left child's rows to the front, in order. Return their number and the threshold.

    Overwrites the padding after the node's rows.
    """
    candidate, feature, cut = grower.rival, grower.best.feature, grower.best.cut
    gather(grower, candidate, feature)
    if grower.settings.grid_cuts:
        snap_to_grid(grower, candidate)
    rows, size, codes = grower.node.rows, grower.node.size, candidate.codes
    copies, packing = grower.node.copies, grower.packing
    right_rows, right_copies = grower.spare, grower.spare_copies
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
    n_left -= (-size & 7) * (codes[size - 1] < cut)  # the padding went with the last row
    for position in range(0, size - n_left, 8):
        store(rows, n_left + position, load(right_rows, position, 8))
        store(copies, n_left + position, load(right_copies, position, 8))
    return n_left, _threshold(grower, feature, lane_max(below), lane_min(above))


@inline
def _threshold(grower: Grower, feature: int, below: int, above: int) -> float:
    """The threshold between the left child's highest code and the right child's lowest."""
    if grower.settings.grid_cuts:
        middle_cut = floats((below + above + 1) >> 1, 1)
        return float(lane_max(grid_thresholds(grower.grid[3 * feature :], middle_cut)))
    values = grower.columns.values[grower.columns.value_start[feature] :]
    low, high = values[below], values[above]
    middle = low * 0.5 + high * 0.5  # their sum could overflow
    return float(middle if low <= middle < high else low)
