"""The search for small nodes: every row's code is a cut, and is compared with every row.

That is quadratic, but it needs no sorting and no branches, and eight cuts share each instruction.
"""

from rfcli.kernels.jit import inline
from rfcli.kernels.lanes import (
    Lanes,
    floats,
    ints,
    lane_max,
    lane_min,
    load,
    store,
    to_floats,
    where,
)
from rfcli.kernels.state import NO_GAIN, Candidate, Grower, Split

# The most distinct rows for which this search is the fastest.
CLASS_PAIRS_LIMIT = 64
TARGET_PAIRS_LIMIT = 32


@inline
def offer(best: Split, feature: int, gains: Lanes, cuts: Lanes) -> None:
    """Keep the best of these cuts, if it beats the best so far."""
    gain = lane_max(gains)
    cut = int(lane_min(where(gains == gain, cuts, 2.0**31)))
    is_better = gain > best.gain
    best.feature = feature if is_better else best.feature
    best.cut = cut if is_better else best.cut
    best.gain = max(gain, best.gain)


@inline
def search_class_pairs(grower: Grower, candidate: Candidate) -> None:
    node, codes = grower.node, candidate.codes
    copies, total = node.copies, node.total
    best_gains, best_cuts = floats(NO_GAIN, 8), floats(0.0, 8)
    for first in range(0, node.size, 8):
        cuts = load(codes, first, 8)
        below_cuts = cuts - 1
        # Whole numbers throughout: a node this small holds far fewer than 46,000 copies.
        right = squares = overlap = ints(0, 8)
        position = 0
        for output in range(node.n_outputs):
            class_right = ints(0, 8)
            end = node.output_end[output]
            while position < end:
                class_right += where(below_cuts < codes[position], copies[position], 0)
                position += 1
            right += class_right
            squares += class_right * class_right
            overlap += class_right * node.output_copies[output]
        # |S|^2 is the sum over classes of (class_right - share * right)^2, multiplied out.
        weight = to_floats(right)
        correction = weight * node.share_squares - to_floats(overlap) * (2.0 / total)
        balance = weight * (total - weight)
        gains = (to_floats(squares) + weight * correction) / balance
        is_better = (gains > best_gains) & (balance > 0.0)
        best_gains = where(is_better, gains, best_gains)
        best_cuts = where(is_better, to_floats(cuts), best_cuts)
    offer(grower.best, candidate.feature, best_gains, best_cuts)


@inline
def search_target_pairs(grower: Grower, candidate: Candidate) -> None:
    node, codes = grower.node, grower.float_codes
    size, weight, residual = node.size, node.weight, node.residual
    for first in range(0, size, 8):
        store(codes, first, to_floats(load(candidate.codes, first, 8)))
    best_gains, best_cuts = floats(NO_GAIN, 8), floats(0.0, 8)
    for first in range(0, size, 8):
        cuts = load(codes, first, 8)
        right = sums = floats(0.0, 8)
        for position in range(size):
            is_right = cuts <= codes[position]
            right += where(is_right, weight[position], 0.0)
            sums += where(is_right, residual[position], 0.0)
        squares = sums * sums
        for target in range(1, node.n_outputs):
            further, sums = residual[target * node.plane :], floats(0.0, 8)
            for position in range(size):
                sums += where(cuts <= codes[position], further[position], 0.0)
            squares += sums * sums
        gains = squares / (right * (node.total - right))
        is_better = (gains > best_gains) & (cuts > candidate.lowest)
        best_gains = where(is_better, gains, best_gains)
        best_cuts = where(is_better, cuts, best_cuts)
    offer(grower.best, candidate.feature, best_gains, best_cuts)
