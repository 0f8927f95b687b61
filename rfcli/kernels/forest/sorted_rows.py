"""The search that can do everything: sort the members, and try each cut from the top down.

It serves entropy, Poisson's criterion and monotone trees, for which buckets give no bound. It also
takes the columns whose common code lies among the others, and missing values in leaves of a least
size.
"""

from rfcli.kernels.forest.candidate import member_key
from rfcli.kernels.forest.criteria import may_exceed, side_gain
from rfcli.kernels.forest.monotone import keeps_order
from rfcli.kernels.forest.state import Candidate, Grower, Node
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.sorting import POSITION_MASK, sort_keys


@inline
def _add_row(node: Node, sums: Floats, position: int, sign: float) -> float:
    """Return its weight."""
    if node.is_classes:
        sums[node.output_of[position]] += sign * node.weight[position]
    else:
        for target in range(node.n_outputs):
            sums[target] += sign * node.residual[target * node.plane + position]
    return float(node.weight[position])


@inline
def _sum_rest(grower: Grower, candidate: Candidate) -> float:
    """Fill in `rest_sums` with what the members leave of the node. Return its weight."""
    node, sums, weight = grower.node, grower.rest_sums, grower.node.total
    for output in range(node.n_outputs):
        sums[output] = node.output_weight[output] if node.is_classes else 0.0
    for member in range(candidate.count - 1):
        weight -= _add_row(node, sums, candidate.positions[member], -1.0)
    return weight


@helper
def search_sorted(grower: Grower, candidate: Candidate) -> None:
    node, best, settings, sums = grower.node, grower.best, grower.settings, grower.right_sums
    count, size, least_rows = candidate.count, node.size, settings.min_leaf_rows
    for member in range(count):
        grower.sorter.keys[member] = member_key(candidate, member)
    keys = sort_keys(grower.sorter, count)
    for output in range(node.n_outputs):
        sums[output] = 0.0
    weight, n_rows = 0.0, 0
    for i in range(count - 1):
        position, cut = keys[i] & POSITION_MASK, candidate.highest - (keys[i] >> 32)
        if cut <= candidate.lowest:
            break
        if position < size:
            weight, n_rows = weight + _add_row(node, sums, position, 1.0), n_rows + 1
        else:
            weight, n_rows = weight + _sum_rest(grower, candidate), n_rows + size - count + 1
            for output in range(node.n_outputs):
                sums[output] += grower.rest_sums[output]
        if (keys[i] >> 32 == keys[i + 1] >> 32) | (min(n_rows, size - n_rows) < least_rows):
            continue
        if not may_exceed(grower, weight, best.gain):
            continue
        gain = side_gain(grower, weight)
        if gain > best.gain and _is_allowed(grower, candidate, cut, weight):
            best.gain, best.trial, best.cut = gain, candidate.trial, cut


@inline
def _is_allowed(grower: Grower, candidate: Candidate, cut: int, weight: float) -> bool:
    if not grower.settings.is_monotone:
        return True
    is_missing_alone = (candidate.trial & 1 == 1) & (cut == candidate.highest)
    direction = 0 if is_missing_alone else grower.settings.direction[candidate.trial >> 1]
    return direction == 0 or keeps_order(grower, direction, weight)
