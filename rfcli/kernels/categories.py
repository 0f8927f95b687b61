"""Split a categorical feature into two subsets of its categories.

Ordering the categories by their mean and trying each prefix is exact for one target or two classes
(Breiman et al., 1984). With more outputs, all subsets of a few categories are tried, and many are
ordered along the first principal component of their means (Coppersmith, Hong and Hosking, 1999).

Many categories can fit any targets by chance. So the gain with which a subset competes against
other features is lowered by what the same categories would gain on unrelated rows.
"""

import math

from rfcli.kernels.jit import helper, inline
from rfcli.kernels.memory import Floats, Ints
from rfcli.kernels.sampling import uniform
from rfcli.kernels.state import NO_GAIN, Candidate, Grower, Node, Subsets

# Up to this many categories, all subsets can be tried, and chance fits too little to matter.
_FEW = 8
_POWER_ITERATIONS = 6
_CHANCE_FACTOR = 1.0


@helper
def search_subsets(grower: Grower, candidate: Candidate) -> tuple[float, bool]:
    """Leave the feature's best subset in `is_left`.

    Return its lowered gain, and whether it is convincing: better than chance.
    """
    node, subsets = grower.node, grower.subsets
    _sum_by_category(node, subsets, candidate)
    n_slots = subsets.n_slots
    if grower.settings.random_cut:
        return _random_subset(grower), True
    is_one_dimensional = node.n_outputs <= (2 if node.is_classes else 1)
    if n_slots <= (3 if is_one_dimensional else _FEW):
        gain = _best_of_all(node, subsets)
    else:
        _score_slots(node, subsets, is_one_dimensional)
        gain = _best_prefix(node, subsets)
    by_chance = 0.0
    for slot in range(n_slots):
        by_chance += subsets.noise[slot] / subsets.weight[slot]
    by_chance *= _CHANCE_FACTOR / node.total
    # Two categories are no freer than a numeric feature with two values.
    return gain - by_chance * (n_slots - 2) / n_slots, n_slots <= _FEW or gain > 1.001 * by_chance


@inline
def _sum_by_category(node: Node, subsets: Subsets, candidate: Candidate) -> None:
    slot_of, sums, n_outputs = subsets.slot_of, subsets.sums, node.n_outputs
    codes, weight, noise, row_weight = candidate.codes, subsets.weight, subsets.noise, node.weight
    n_slots = 0
    for position in range(node.size):
        code = codes[position]
        is_new = slot_of[code] < 0
        slot_of[code] += (n_slots + 1) * is_new
        subsets.code[n_slots] = code
        codes[position] = slot_of[code]
        n_slots += is_new
    subsets.n_slots = n_slots
    for slot in range(n_slots):
        slot_of[subsets.code[slot]] = -1
        weight[slot] = noise[slot] = 0.0
        for output in range(n_outputs):
            sums[slot * n_outputs + output] = 0.0

    if not node.is_classes:
        for position in range(node.size):
            weight[codes[position]] += row_weight[position]
        for target in range(n_outputs):
            residuals = node.residual[target * node.plane :]
            for position in range(node.size):
                slot, residual = codes[position], residuals[position]
                sums[slot * n_outputs + target] += residual
                noise[slot] += residual * residual
        return
    start = 0
    for output in range(n_outputs):
        squared_residual = 1.0 - 2.0 * node.output_mean[output] + node.share_squares
        for position in range(start, node.output_end[output]):
            slot, added = codes[position], row_weight[position]
            sums[slot * n_outputs + output] += added
            noise[slot] += added * added * squared_residual
        start = node.output_end[output]
    for slot in range(n_slots):
        for output in range(n_outputs):
            weight[slot] += sums[slot * n_outputs + output]
        for output in range(n_outputs):
            sums[slot * n_outputs + output] -= weight[slot] * node.output_mean[output]


@inline
def _clear(vector: Floats, size: int) -> None:
    for i in range(size):
        vector[i] = 0.0


@inline
def _move(node: Node, subsets: Subsets, slot: int, sign: float, left: float) -> tuple[float, float]:
    """Add a slot to the side summed in `direction`, or take it out. Return its weight and gain."""
    squares, side = 0.0, subsets.direction
    for output in range(node.n_outputs):
        side[output] += sign * subsets.sums[slot * node.n_outputs + output]
        squares += side[output] * side[output]
    left += sign * subsets.weight[slot]
    return left, squares / max(left * (node.total - left), node.least_balance)


@inline
def _best_of_all(node: Node, subsets: Subsets) -> float:
    """In Gray-code order, each subset differs from the one before in a single category."""
    _clear(subsets.direction, node.n_outputs)
    left, best_gain, best_subset = 0.0, NO_GAIN, 0
    for step in range(1, 1 << subsets.n_slots - 1):
        subset, slot = step ^ step >> 1, 0
        while not step >> slot & 1:
            slot += 1
        left, gain = _move(node, subsets, slot, 2.0 * (subset >> slot & 1) - 1.0, left)
        if gain > best_gain:
            best_gain, best_subset = gain, subset
    for slot in range(subsets.n_slots):
        subsets.is_left[slot] = best_subset >> slot & 1
    return best_gain


@inline
def _random_subset(grower: Grower) -> float:
    node, subsets = grower.node, grower.subsets
    n_left = 0
    while n_left == 0 or n_left == subsets.n_slots:
        _clear(subsets.direction, node.n_outputs)
        n_left, left, gain = 0, 0.0, 0.0
        for slot in range(subsets.n_slots):
            subsets.is_left[slot] = uniform(grower) < 0.5
            if subsets.is_left[slot]:
                left, gain = _move(node, subsets, slot, 1.0, left)
                n_left += 1
    return gain


@inline
def _score_slots(node: Node, subsets: Subsets, is_one_dimensional: bool) -> None:
    """Give each slot its mean, or the first principal component of its means."""
    sums, n_outputs, n_slots = subsets.sums, node.n_outputs, subsets.n_slots
    if is_one_dimensional:
        for slot in range(n_slots):
            subsets.score[slot] = sums[slot * n_outputs] / subsets.weight[slot]
        return
    # Power iteration, from the category that stands out most.
    direction, farthest = subsets.direction, -1.0
    for slot in range(n_slots):
        squares = 0.0
        for output in range(n_outputs):
            squares += sums[slot * n_outputs + output] ** 2
        subsets.score[slot] = squares / subsets.weight[slot]
        farthest = max(farthest, subsets.score[slot])
    for slot in range(n_slots):
        subsets.score[slot], farthest = (
            (1.0, -1.0) if subsets.score[slot] == farthest else (0.0, farthest)
        )
    for _ in range(_POWER_ITERATIONS):
        _clear(direction, n_outputs)
        for slot in range(n_slots):
            for output in range(n_outputs):
                direction[output] += subsets.score[slot] * sums[slot * n_outputs + output]
        length = 0.0
        for output in range(n_outputs):
            length += direction[output] ** 2
        scale = 1.0 / max(math.sqrt(length), 1e-150)
        for slot in range(n_slots):
            along = 0.0
            for output in range(n_outputs):
                along += direction[output] * sums[slot * n_outputs + output]
            subsets.score[slot] = along * scale / subsets.weight[slot]


@inline
def _best_prefix(node: Node, subsets: Subsets) -> float:
    order, n_slots = subsets.order, subsets.n_slots
    for slot in range(n_slots):
        order[slot] = slot
    sort_by(order, n_slots, subsets.score)
    _clear(subsets.direction, node.n_outputs)
    left, best_gain, n_left = 0.0, NO_GAIN, 0
    for place in range(n_slots - 1):
        left, gain = _move(node, subsets, order[place], 1.0, left)
        if gain > best_gain:
            best_gain, n_left = gain, place + 1
    for place in range(n_slots):
        subsets.is_left[order[place]] = place < n_left
    return best_gain


@helper
def sort_by(items: Ints, count: int, score: Floats) -> None:
    """Shell sort (Ciura's ratio), since kernels cannot allocate. Most counts are tiny."""
    gap = 1
    while gap * 9 < count:
        gap = gap * 9 // 4 + 1
    while gap:
        for i in range(gap, count):
            item, place = items[i], i
            while place >= gap and score[items[place - gap]] > score[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
        gap = gap * 4 // 9


@helper
def keep_subset(grower: Grower, feature: int, gain: float, is_convincing: bool) -> None:
    """Make `is_left` the best subset.

    The lighter side is kept and goes left, so categories that the node lacks join the heavier.
    """
    subsets, left = grower.subsets, 0.0
    for slot in range(subsets.n_slots):
        left += subsets.weight[slot] * subsets.is_left[slot]
    lighter, count = int(2.0 * left <= grower.node.total), 0
    for slot in range(subsets.n_slots):
        subsets.best_codes[count] = subsets.code[slot]
        count += subsets.is_left[slot] == lighter
    subsets.best_gain, subsets.best_feature, subsets.n_best = gain, feature, count
    subsets.best_is_convincing = is_convincing
