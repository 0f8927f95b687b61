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
CLASS_PAIRS_LIMIT = 48
TARGET_PAIRS_LIMIT = 24


@inline
def begin_pairs(best: Split) -> None:
    store(best.lane_gains, 0, floats(NO_GAIN, 8))


@inline
def _offer(best: Split, gains: Lanes, is_valid: Lanes, choices: Lanes) -> None:
    is_better = is_valid & (gains > load(best.lane_gains, 0, 8))
    store(best.lane_gains, 0, where(is_better, gains, load(best.lane_gains, 0, 8)))
    store(best.lane_choices, 0, where(is_better, choices, load(best.lane_choices, 0, 8)))


@inline
def finish_pairs(grower: Grower) -> None:
    """Pick the best lane. Among equals, the feature drawn first wins."""
    best, gains = grower.best, load(grower.best.lane_gains, 0, 8)
    choice = int(lane_min(where(gains == lane_max(gains), load(best.lane_choices, 0, 8), 2.0**60)))
    best.feature, best.cut = grower.feature_order[choice >> 32], choice & 2**32 - 1


@inline
def search_class_pairs(grower: Grower, candidate: Candidate, draw: int) -> None:
    node, codes = grower.node, candidate.codes
    copies, total = node.copies, node.total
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
        _offer(grower.best, gains, balance > 0.0, to_floats(cuts) + (draw << 32))


@inline
def search_target_pairs(grower: Grower, candidate: Candidate, draw: int) -> None:
    node, codes = grower.node, grower.float_codes
    size, weight, residual = node.size, node.weight, node.residual
    for first in range(0, size, 8):
        store(codes, first, to_floats(load(candidate.codes, first, 8)))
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
        _offer(grower.best, gains, cuts > candidate.lowest, cuts + (draw << 32))
