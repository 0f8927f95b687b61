"""Keep a tree rising or falling in chosen features.

A split on such a feature must put its children's values in that order, and within their bounds.
Their midpoint then bounds all nodes below: from above on the low side, and from below on the high
side. Leaves are clipped to their bounds. The values are the targets, or the second class's share.
"""

import math

from rfcli.kernels.draft import ABOVE_ALL
from rfcli.kernels.forest.criteria import node_sum, side_sum
from rfcli.kernels.forest.state import Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats


@inline
def _n_values(grower: Grower) -> int:
    return max(1, grower.targets.n_targets)


@inline
def _bounds_of(grower: Grower, index: int) -> Floats:
    return grower.node_bounds[2 * _n_values(grower) * index :]


@inline
def enter_node(grower: Grower, index: int) -> None:
    bounds = grower.node.bounds = _bounds_of(grower, index)
    for value in range(_n_values(grower) if index == 0 else 0):
        bounds[2 * value], bounds[2 * value + 1] = -math.inf, math.inf


@inline
def _values(grower: Grower, value: int, weight: float) -> tuple[float, float]:
    """Of the side in `right_sums`, and of the other."""
    output = value + grower.node.is_classes
    part = side_sum(grower, output, weight)
    own, other = part / weight, (node_sum(grower, output) - part) / (grower.node.total - weight)
    return own, min(max(other, 0.0), 1.0) if grower.node.is_classes else other


@helper
def keeps_order(grower: Grower, direction: int, right_weight: float) -> bool:
    bounds = grower.node.bounds
    for value in range(_n_values(grower)):
        right, left = _values(grower, value, right_weight)
        is_inside = (
            bounds[2 * value] <= min(left, right) and max(left, right) <= bounds[2 * value + 1]
        )
        if not is_inside or direction * (right - left) < 0.0:
            return False
    return True


@helper
def bound_children(grower: Grower, index: int, left_weight: float) -> None:
    """`right_sums` holds the left child's."""
    draft, own = grower.draft, grower.node.bounds
    left, right = _bounds_of(grower, draft.left[index]), _bounds_of(grower, draft.left[index] + 1)
    direction = grower.settings.direction[draft.feature[index]]
    if draft.threshold[index] == ABOVE_ALL:  # missing values have no place in the order
        direction = 0
    for value in range(_n_values(grower)):
        low, high = 2 * value, 2 * value + 1
        left[low], left[high], right[low], right[high] = own[low], own[high], own[low], own[high]
        first, second = _values(grower, value, left_weight)
        middle = min(max(first / 2 + second / 2, own[low]), own[high])
        if direction > 0:
            left[high] = right[low] = middle
        elif direction < 0:
            left[low] = right[high] = middle


@helper
def clip_leaf(grower: Grower) -> None:
    node, means, bounds = grower.node, grower.node.output_mean, grower.node.bounds
    if not node.is_classes:
        for target in range(node.n_outputs):
            means[target] = min(max(means[target], bounds[2 * target]), bounds[2 * target + 1])
        return
    share = means[1] if node.n_outputs == 2 else float(node.output_class[0])
    clipped = min(max(share, bounds[0]), bounds[1])
    if clipped != share:
        node.n_outputs = 0
        for label in range(2):
            means[node.n_outputs] = clipped if label else 1.0 - clipped
            node.output_class[node.n_outputs] = label
            node.n_outputs += means[node.n_outputs] > 0.0
