"""Sum up a node's rows, and decide whether it is worth splitting."""

import math

from rfcli.kernels.forest.pairs import TARGET_PAIRS_LIMIT
from rfcli.kernels.forest.state import Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    floats,
    interleave,
    ints,
    lane_max,
    lane_numbers,
    lane_sum,
    larger,
    load,
    mask_count,
    store,
    take,
    to_floats,
    to_ints,
    where,
)


@inline
def _weigh_rows(grower: Grower) -> None:
    """Set each position's weight, their total, and the number of copies."""
    node, targets = grower.node, grower.targets
    rows, copies, weight = node.rows, node.copies, node.weight
    counts, totals = ints(0, 8), floats(0.0, 8)
    for position in range(0, node.size, 8):
        weights = to_floats(load(copies, position, 8))
        if targets.is_weighted:
            weights = weights * take(targets.weight, rows, position, 8)
            totals += weights
        store(weight, position, weights)
        counts += load(copies, position, 8)
    node.n_copies = lane_sum(counts)
    node.total = lane_sum(totals) if targets.is_weighted else float(node.n_copies)


@helper
def summarise_classes(grower: Grower) -> bool:
    """Fill in `grower.node`. Return whether its classes and size call for a split."""
    node, targets = grower.node, grower.targets
    rows, size, weight, output_of = node.rows, node.size, node.weight, node.output_of
    _weigh_rows(grower)
    position = n_outputs = 0
    total = largest = second = 0.0
    while position < size:
        label = targets.labels[rows[position]]
        class_end = targets.class_end[label]
        class_sums = floats(0.0, 8)
        while True:
            inside = (load(rows, position, 8) < class_end) & (lane_numbers(8) < size - position)
            class_sums += where(inside, load(weight, position, 8), 0.0)
            store(output_of, position, ints(n_outputs, 8))  # the next class overwrites its lanes
            if mask_count(inside) < 8:
                position += mask_count(inside)
                break
            position += 8
        class_weight = lane_sum(class_sums)
        node.output_class[n_outputs] = label
        node.output_end[n_outputs] = position
        node.output_weight[n_outputs] = class_weight
        node.output_copies[n_outputs] = 0 if targets.is_weighted else int(class_weight)
        n_outputs += 1
        total += class_weight
        second = max(second, min(largest, class_weight))
        largest = max(largest, class_weight)

    squares, rarest = 0.0, 1.0
    for output in range(n_outputs):
        share = node.output_weight[output] / total
        node.output_mean[output] = share
        squares += share * share
        rarest = min(rarest, share)
    node.n_outputs, node.total, node.share_squares = n_outputs, total, squares
    node.residual_limit = math.sqrt(1.0 - 2.0 * rarest + squares)
    return n_outputs > 1 and (
        node.n_copies > grower.settings.min_samples_split or largest == second
    )


@helper
def summarise_targets(grower: Grower) -> bool:
    """Fill in `grower.node`. Return whether its targets and size call for a split."""
    node, targets = grower.node, grower.targets
    rows, size, weight = node.rows, node.size, node.weight
    _weigh_rows(grower)
    total, node.n_outputs = node.total, targets.n_targets

    is_pure = True
    for target in range(targets.n_targets):
        values = targets.values[target * grower.columns.n_rows :]
        distances = node.distance[target * node.plane :]
        # Distances from one of the node's own values keep their digits under a large offset.
        first = values[rows[0]]
        sums = distance_sums = spread = floats(0.0, 8)
        for position in range(0, size, 8):
            y, weights = take(values, rows, position, 8), load(weight, position, 8)
            distance = y - first
            store(distances, position, distance)
            sums += weights * y
            distance_sums += weights * distance
            spread = larger(spread, abs(distance))
        is_constant = lane_max(spread) == 0.0
        node.output_mean[target] = first if is_constant else lane_sum(sums) / total
        node.offset[target] = lane_sum(distance_sums) / total
        is_pure &= is_constant
    if is_pure or node.n_copies <= grower.settings.min_samples_split:
        return False
    if grower.settings.regression_accuracy > 0.0 and _is_accurate(grower):
        return False
    _centre_residuals(grower)
    return True


@helper
def _is_accurate(grower: Grower) -> bool:
    """Whether every target's standard deviation is below RegressionAccuracy."""
    node = grower.node
    for target in range(node.n_outputs):
        squares = 0.0
        for position in range(node.size):
            centred = node.distance[target * node.plane + position] - node.offset[target]
            squares += node.weight[position] * centred * centred
        if math.sqrt(squares / node.total) >= grower.settings.regression_accuracy:
            return False
    return True


@inline
def _centre_residuals(grower: Grower) -> None:
    node = grower.node
    weight, is_large, squared_limit = node.weight, node.size > TARGET_PAIRS_LIMIT, 0.0
    for target in range(node.n_outputs):
        distances = node.distance[target * node.plane :]
        residual = node.residual[target * node.plane :]
        offset, scale = node.offset[target], grower.targets.scale[target]
        pairs = node.pairs[2 * target * node.plane :]
        is_below = node.is_below[target * node.plane :]
        limit = floats(0.0, 8)
        for position in range(0, node.size, 8):
            centred = (load(distances, position, 8) - offset) * scale
            weights = load(weight, position, 8)
            store(residual, position, centred * weights)
            if is_large:
                store(pairs, 2 * position, interleave(weights, centred * weights))
                store(is_below, position, to_ints(centred < 0.0))
            limit = larger(limit, abs(centred))
        squared_limit += lane_max(limit) * lane_max(limit)
    node.residual_limit = math.sqrt(squared_limit)
