"""Split a categorical feature into two subsets of its categories.

Ordering the categories by their mean and trying each prefix is exact for one target or two classes
(Breiman et al., 1984). With more outputs, all subsets of a few categories are tried, and many are
ordered along the first principal component of their means (Coppersmith, Hong and Hosking, 1999).

Many categories can fit any targets by chance. So the gain with which a subset competes against
other features is lowered by what the same categories would gain on unrelated rows.
"""

import math

from rfcli.kernels.forest.category_sums import (
    is_one_dimensional,
    prepare_rows,
    sum_all_outputs,
    sum_by_category,
)
from rfcli.kernels.forest.gain import gain_of, gains_of
from rfcli.kernels.forest.sampling import uniform
from rfcli.kernels.forest.state import NO_GAIN, Candidate, Grower, Node, Subsets
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    every,
    floats,
    lane_max,
    lane_min,
    lane_sum,
    larger,
    load,
    store,
    to_ints,
    where,
)
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.sorting import POSITION_MASK, sort_by_score

# Up to this many categories, all subsets can be tried, and chance fits too little to matter.
_FEW = 8
# Up to this many, comparing every pair of means is faster than sorting them.
_PAIRS_LIMIT = 32
_POWER_ITERATIONS = 6
_TINY = 1e-300


@helper
def search_subsets(grower: Grower, candidate: Candidate) -> tuple[float, float, bool]:
    """Leave the feature's best subset in `is_left`.

    Return its gain, that gain lowered, and whether it is convincing: better than chance.
    """
    node, subsets = grower.node, grower.subsets
    if not subsets.has_row_cells:
        prepare_rows(node, subsets)
    sum_by_category(node, subsets, candidate)
    n_slots, chance_sums = subsets.n_slots, floats(0.0, 4)
    for first in range(0, n_slots, 4):
        cells = load(subsets.slot_cells, 4 * first, 16)
        weight = every(cells, 0, 4)
        inverse = 1.0 / larger(weight, _TINY)
        store(subsets.weight, first, weight)
        store(subsets.score, first, every(cells, 1, 4) * inverse)
        chance_sums += every(cells, 2, 4) * inverse

    is_plain = not grower.settings.random_cut and grower.settings.min_leaf_rows == 1
    if is_plain and is_one_dimensional(node) and n_slots <= _PAIRS_LIMIT:
        gain = _best_by_pairs(node, subsets)
    else:
        gain = _best_by_moves(grower, candidate)
    # A random subset is fitted to nothing.
    by_chance = 0.0 if grower.settings.random_cut else lane_sum(chance_sums) / node.total
    return (gain, *against_chance(gain, by_chance, n_slots))


@inline
def against_chance(gain: float, by_chance: float, n_categories: int) -> tuple[float, bool]:
    """A subset's lowered gain, and whether it is convincing."""
    is_convincing = (n_categories <= _FEW) | (gain >= 1.001 * by_chance)
    # Two categories are no freer than two numbers.
    return gain - by_chance * (n_categories - 2) / n_categories, is_convincing


@inline
def _best_by_pairs(node: Node, subsets: Subsets) -> float:
    """Each category's mean is a cut, and sends those with a lower one left."""
    score, cells, n_slots = subsets.score, subsets.slot_cells, subsets.n_slots
    best_gains, best_cuts = floats(NO_GAIN, 4), floats(0.0, 4)
    for first in range(0, n_slots, 4):
        cuts = load(score, first, 4)
        left = sums = floats(0.0, 4)
        for slot in range(n_slots):
            is_left = cuts > score[slot]
            left += where(is_left, cells[4 * slot], 0.0)
            sums += where(is_left, cells[4 * slot + 1], 0.0)
        gains = gains_of(node, sums * sums * node.n_outputs, left)
        is_better = (gains > best_gains) & (left > 0.0) & (load(subsets.weight, first, 4) > 0.0)
        best_gains = where(is_better, gains, best_gains)
        best_cuts = where(is_better, cuts, best_cuts)
    gain = lane_max(best_gains)
    cut = lane_min(where(best_gains == gain, best_cuts, math.inf))
    for first in range(0, n_slots, 4):
        store(subsets.is_left, first, to_ints(load(score, first, 4) < cut))
    if gain == NO_GAIN:  # as when all means are equal; the first category by itself may do
        for slot in range(n_slots):
            subsets.is_left[slot] = slot == 0
        gain = gain_of(node, cells[1] * cells[1] * node.n_outputs, cells[0])
    return gain


@helper
def _best_by_moves(grower: Grower, candidate: Candidate) -> float:
    """The searches that move one category at a time."""
    node, subsets = grower.node, grower.subsets
    sum_all_outputs(node, subsets, candidate)
    if grower.settings.random_cut:
        return _random_subset(grower)
    if subsets.n_slots <= _FEW:
        return _best_of_all(grower)
    if not is_one_dimensional(node):
        _score_by_component(node, subsets)
    return _best_prefix(grower)


@inline
def _clear(vector: Floats, size: int) -> None:
    for i in range(size):
        vector[i] = 0.0


@inline
def _clear_side(grower: Grower) -> None:
    _clear(grower.subsets.direction, grower.node.n_outputs)
    grower.subsets.n_moved_rows = 0.0


@inline
def _move(grower: Grower, slot: int, sign: float, left: float) -> tuple[float, float]:
    """Add a slot to the side summed in `direction`, or take it out. Return its weight and gain."""
    node, subsets = grower.node, grower.subsets
    squares, side = 0.0, subsets.direction
    for output in range(node.n_outputs):
        side[output] += sign * subsets.sums[slot * node.n_outputs + output]
        squares += side[output] * side[output]
    left += sign * subsets.weight[slot]
    subsets.n_moved_rows = n_rows = subsets.n_moved_rows + sign * subsets.slot_cells[4 * slot + 3]
    has_rows = min(n_rows, node.size - n_rows) >= grower.settings.min_leaf_rows
    return left, gain_of(node, squares, left) if has_rows else NO_GAIN


@inline
def _best_of_all(grower: Grower) -> float:
    """In Gray-code order, each subset differs from the one before in a single category."""
    subsets = grower.subsets
    _clear_side(grower)
    left, best_gain, best_subset = 0.0, NO_GAIN, 0
    for step in range(1, 1 << subsets.n_slots - 1):
        subset, slot = step ^ step >> 1, 0
        while not step >> slot & 1:
            slot += 1
        left, gain = _move(grower, slot, 2.0 * (subset >> slot & 1) - 1.0, left)
        if gain > best_gain:
            best_gain, best_subset = gain, subset
    for slot in range(subsets.n_slots):
        subsets.is_left[slot] = best_subset >> slot & 1
    return best_gain


@inline
def _random_subset(grower: Grower) -> float:
    subsets, n_left = grower.subsets, 0
    while n_left == 0 or n_left == subsets.n_slots:
        _clear_side(grower)
        n_left, left, gain = 0, 0.0, 0.0
        for slot in range(subsets.n_slots):
            subsets.is_left[slot] = uniform(grower) < 0.5
            if subsets.is_left[slot]:
                left, gain = _move(grower, slot, 1.0, left)
                n_left += 1
    return gain


@inline
def _score_by_component(node: Node, subsets: Subsets) -> None:
    """Give each slot the first principal component of its means."""
    sums, n_outputs, n_slots = subsets.sums, node.n_outputs, subsets.n_slots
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
def _best_prefix(grower: Grower) -> float:
    subsets, n_slots = grower.subsets, grower.subsets.n_slots
    order = sort_by_score(grower.sorter, subsets.score, n_slots)
    _clear_side(grower)
    left, best_gain, n_left = 0.0, NO_GAIN, 0
    for place in range(n_slots - 1):
        left, gain = _move(grower, order[place] & POSITION_MASK, 1.0, left)
        if gain > best_gain:
            best_gain, n_left = gain, place + 1
    for place in range(n_slots):
        subsets.is_left[order[place] & POSITION_MASK] = place < n_left
    return best_gain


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
