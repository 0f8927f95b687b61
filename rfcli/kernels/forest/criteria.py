"""The gain of a split under any criterion, from one side's weight and `Grower.right_sums`.

Entropy and Poisson's deviance share one formula. A side scores the sum of s log(s / w) over its
outputs, where w is its weight, and s that of a class or the weighted sum of a target. The gain is
both sides' scores less the node's, for each unit of weight.
"""

import math

from rfcli.kernels.forest.gain import gain_of
from rfcli.kernels.forest.state import ENTROPY, NO_GAIN, POISSON, Grower
from rfcli.kernels.runtime.jit import helper, inline

# A side's sum below this share of the node's is what rounding has left of 0.
_NOTHING = 1e-11
# With more, the bound takes longer than the logarithms of the one class that has changed.
_MOST_BOUNDED_CLASSES = 6


@inline
def uses_logarithms(grower: Grower) -> bool:
    return grower.settings.criterion >= ENTROPY


@inline
def x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0.0 else 0.0


@inline
def node_sum(grower: Grower, output: int) -> float:
    node = grower.node
    return float(
        node.output_weight[output] if node.is_classes else node.output_mean[output] * node.total
    )


@inline
def side_sum(grower: Grower, output: int, weight: float) -> float:
    """The class's weight on that side, or the weighted sum of the target."""
    node, summed = grower.node, grower.right_sums[output]
    if node.is_classes:
        return float(summed)
    return float(summed / grower.targets.scale[output] + node.output_mean[output] * weight)


@helper
def prepare_logarithms(grower: Grower) -> None:
    node, score, whole = grower.node, 0.0, 0.0
    for output in range(node.n_outputs):
        own = node_sum(grower, output)
        score, whole = score + x_log_x(own), whole + own
        grower.log_term_sums[output] = -1.0
    node.own_log_score = score - whole * math.log(node.total)


@inline
def side_gain(grower: Grower, weight: float) -> float:
    """NO_GAIN where a side is too light for a leaf."""
    node, sums = grower.node, grower.right_sums
    if uses_logarithms(grower):
        return _logarithmic_gain(grower, weight)
    squares = 0.0
    for output in range(node.n_outputs):
        centred = sums[output] - (weight * node.output_mean[output] if node.is_classes else 0.0)
        squares += centred * centred
    return gain_of(node, squares, weight)


@inline
def may_exceed(grower: Grower, weight: float, gain: float) -> bool:
    """False if a bound that needs no logarithm shows that the side gains no more.

    An output adds its sum times the divergence between the side's share q of it and the side's
    share p of the weight. That is at most (q - p)^2 over p (1 - p), and also over twice the lesser
    of p (1 - p) and q (1 - q).
    """
    node = grower.node
    if not uses_logarithms(grower) or (node.is_classes and node.n_outputs > _MOST_BOUNDED_CLASSES):
        return True
    p, bound = weight / node.total, 0.0
    for output in range(node.n_outputs):
        whole, part = node_sum(grower, output), side_sum(grower, output, weight)
        of_weight = p * (1.0 - p) * whole * whole
        divisor = max(of_weight, 2.0 * min(of_weight, part * (whole - part)))
        bound += whole * (part - p * whole) ** 2 / divisor
    return (
        not bound * (1.0 + 1e-9) < gain * node.total
    )  # so that NaN, from 0 / 0, rules nothing out


@inline
def _logarithmic_gain(grower: Grower, weight: float) -> float:
    node, terms, term_sums = grower.node, grower.log_terms, grower.log_term_sums
    other_weight = node.total - weight
    if weight * other_weight < node.least_product or other_weight <= 0.0:
        return NO_GAIN
    score = on_side = on_other = 0.0
    for output in range(node.n_outputs):
        whole, part = node_sum(grower, output), side_sum(grower, output, weight)
        # A leaf that predicts 0 would have an infinite deviance on any positive count.
        if grower.settings.criterion == POISSON and min(part, whole - part) < _NOTHING * whole:
            return NO_GAIN
        if part != term_sums[output]:  # from one cut to the next, most classes stay as they are
            terms[output], term_sums[output] = x_log_x(part) + x_log_x(whole - part), part
        score, on_side, on_other = score + terms[output], on_side + part, on_other + whole - part
    score -= on_side * math.log(weight) + on_other * math.log(other_weight)
    return (score - node.own_log_score) / node.total


@helper
def sum_left_child(grower: Grower, n_left: int) -> float:
    """Once the node's rows are parted, put the left ones in `right_sums`. Return their weight."""
    node, targets, sums = grower.node, grower.targets, grower.right_sums
    for output in range(node.n_outputs):
        sums[output] = 0.0
    total, output = 0.0, 0
    for position in range(n_left):
        row = node.rows[position]
        weight = node.copies[position] * (targets.weight[row] if targets.is_weighted else 1.0)
        total += weight
        if node.is_classes:
            while node.output_class[output] != targets.labels[row]:
                output += 1
            sums[output] += weight
        for target in range(targets.n_targets):
            centred = (
                targets.values[target * grower.columns.n_rows + row] - node.output_mean[target]
            )
            sums[target] += centred * targets.scale[target] * weight
    return total
