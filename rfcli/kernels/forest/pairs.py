"""The search for small nodes: every row's code is a cut, and is compared with every row.

That is quadratic, but it needs no sorting and no branches, and eight cuts share each instruction.
"""

from rfcli.kernels.forest.gain import gains_of
from rfcli.kernels.forest.state import NO_GAIN, Candidate, Grower, Node
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    floats,
    ints,
    lane_max,
    lane_min,
    lane_numbers,
    load,
    smaller,
    store,
    to_floats,
    where,
)
from rfcli.kernels.runtime.memory import Floats

# The most distinct rows for which this search is the fastest.
CLASS_PAIRS_LIMIT = 48
TARGET_PAIRS_LIMIT = 24
# Up to four classes are summed at once, one in each byte of a lane.
_MOST_PACKED_CLASSES, _MOST_PACKED_COPIES = 4, 255


@inline
def _is_packed(node: Node) -> bool:
    return (node.n_outputs <= _MOST_PACKED_CLASSES) & (node.n_copies <= _MOST_PACKED_COPIES)


@inline
def begin_pairs(grower: Grower) -> None:
    node = grower.node
    store(grower.best.lane_gains, 0, floats(NO_GAIN, 8))
    if not node.is_classes:
        return
    for first in range(0, node.size, 8):
        byte = load(node.output_of, first, 8) & _MOST_PACKED_CLASSES - 1
        store(node.packed_copies, first, load(node.copies, first, 8) << byte * 8)


@inline
def _count_cuts(node: Node, candidate: Candidate) -> int:
    """The cuts are the codes in the candidate's range, if those are fewer than its rows."""
    return min(node.size, candidate.highest - candidate.lowest)


@inline
def _cuts(node: Node, candidate: Candidate, first: int) -> Lanes:
    in_range = smaller(lane_numbers(8) + (candidate.lowest + 1 + first), candidate.highest)
    is_range = ints(candidate.highest - candidate.lowest, 8) < node.size
    return where(is_range, in_range, load(candidate.codes, first, 8))


@inline
def _offer(
    grower: Grower, candidate: Candidate, draw: int, cuts: Lanes, right: Lanes, squares: Lanes
) -> None:
    best, gains = grower.best, gains_of(grower.node, squares, right)
    is_better = (cuts > candidate.lowest) & (gains > load(best.lane_gains, 0, 8))
    choices = cuts + (draw << 31 | (candidate.trial & 1) << 30)
    store(best.lane_gains, 0, where(is_better, gains, load(best.lane_gains, 0, 8)))
    store(best.lane_choices, 0, where(is_better, choices, load(best.lane_choices, 0, 8)))


@inline
def finish_pairs(grower: Grower) -> None:
    """Pick the best lane. Among equals, the feature drawn first wins."""
    best, gains = grower.best, load(grower.best.lane_gains, 0, 8)
    if lane_max(gains) <= best.gain:
        return
    best.gain = lane_max(gains)
    choice = int(lane_min(where(gains == best.gain, load(best.lane_choices, 0, 8), 2.0**60)))
    best.trial = 2 * grower.feature_order[choice >> 31] + (choice >> 30 & 1)
    best.cut = choice & 2**30 - 1


@inline
def search_pairs(grower: Grower, candidate: Candidate, draw: int) -> None:
    node = grower.node
    if node.is_classes and not grower.targets.is_weighted:
        _class_pairs(grower, candidate, draw)
        return
    codes = grower.float_codes
    for first in range(0, node.size, 8):
        store(codes, first, to_floats(load(candidate.codes, first, 8)))
    if node.is_classes:
        _weighted_class_pairs(grower, candidate, draw, codes)
    else:
        _target_pairs(grower, candidate, draw, codes)


@inline
def _class_pairs(grower: Grower, candidate: Candidate, draw: int) -> None:
    """Whole numbers fill twice the lanes. A small node has far too few copies to overflow them."""
    node, codes, zeros = grower.node, candidate.codes, ints(0, 8)
    weight, class_weight = node.copies, node.output_copies
    for first in range(0, _count_cuts(node, candidate), 8):
        cuts = _cuts(node, candidate, first)
        below_cuts = cuts - 1
        right = squares = overlap = packed = zeros
        position, is_packed = 0, _is_packed(node)
        while is_packed and position < node.size:
            for row in range(position, position + 4):  # the padding has no copies
                packed += where(below_cuts < codes[row], node.packed_copies[row], zeros)
            position += 4
        for output in range(node.n_outputs):
            class_right, packed = packed & 255, packed >> 8
            end = node.output_end[output]
            while position < end:
                class_right += where(below_cuts < codes[position], weight[position], zeros)
                position += 1
            right += class_right
            squares += class_right * class_right
            overlap += class_right * class_weight[output]
        # |S|^2 is the sum over classes of (class_right - share * right)^2, multiplied out.
        side = to_floats(right)
        correction = side * node.share_squares - to_floats(overlap) * (2.0 / node.total)
        _offer(
            grower, candidate, draw, to_floats(cuts), side, to_floats(squares) + side * correction
        )


@helper
def _weighted_class_pairs(grower: Grower, candidate: Candidate, draw: int, codes: Floats) -> None:
    """Multiplying |S|^2 out would lose the light rows beside a heavy one."""
    node, class_sums = grower.node, grower.lane_sums
    for first in range(0, _count_cuts(node, candidate), 8):
        cuts = to_floats(_cuts(node, candidate, first))
        right = squares = floats(0.0, 8)
        start = 0
        for output in range(node.n_outputs):
            class_right = floats(0.0, 8)
            for position in range(start, node.output_end[output]):
                class_right += where(cuts <= codes[position], node.weight[position], 0.0)
            store(class_sums, 8 * output, class_right)
            right += class_right
            start = node.output_end[output]
        for output in range(node.n_outputs):
            centred = load(class_sums, 8 * output, 8) - right * node.output_mean[output]
            squares += centred * centred
        _offer(grower, candidate, draw, cuts, right, squares)


@inline
def _target_pairs(grower: Grower, candidate: Candidate, draw: int, codes: Floats) -> None:
    node = grower.node
    size, weight, residual = node.size, node.weight, node.residual
    for first in range(0, _count_cuts(node, candidate), 8):
        cuts = to_floats(_cuts(node, candidate, first))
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
        _offer(grower, candidate, draw, cuts, right, squares)
