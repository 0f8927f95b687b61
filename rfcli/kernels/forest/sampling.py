"""Random draws: the bag and the features. A tree depends on (seed, tree number) alone."""

import numpy as np

from rfcli.kernels.forest.state import Bagging, Grower
from rfcli.kernels.random import INCREMENT, fraction, mix, tree_state
from rfcli.kernels.runtime.jit import helper, inline, kernel
from rfcli.kernels.runtime.lanes import mask_bits, take
from rfcli.kernels.runtime.memory import Bytes, Ints


@inline
def _advance(grower: Grower) -> np.uint64:
    state = np.uint64(grower.random_state) + INCREMENT
    grower.random_state = state  # type: ignore[assignment]
    return state


@inline
def uniform(grower: Grower) -> float:
    """The next random number in [0, 1)."""
    return fraction(_advance(grower))


@inline
def _pick(grower: Grower, state: np.uint64, n_drawn: int) -> int:
    # 39 random bits times fewer than 2^24 features fit in 63 bits.
    bits = np.int64(mix(state) >> np.uint64(25))
    return int(n_drawn + (bits * (grower.columns.n_features - n_drawn) >> 39))


@inline
def likely_feature(grower: Grower, n_drawn: int, n_ahead: int) -> int:
    """What a later draw will give, unless other random numbers are taken in between."""
    state = np.uint64(grower.random_state) + np.uint64(n_ahead) * INCREMENT
    pick = _pick(grower, state, min(n_drawn + n_ahead, grower.columns.n_features - 1))
    feature: int = grower.feature_order[pick]
    return feature


@inline
def draw_feature(grower: Grower, n_drawn: int) -> int:
    """One of the features that this node has not drawn yet."""
    order, pick = grower.feature_order, _pick(grower, _advance(grower), n_drawn)
    feature: int = order[pick]
    order[pick] = order[n_drawn]
    order[n_drawn] = feature
    return feature


@inline
def _draw_units(bagging: Bagging, seed: int, tree: int, drawn: Ints) -> np.uint64:
    """Count each unit's copies in the tree's bag. Return the state that its next draws follow."""
    state = tree_state(seed, tree)
    start = 0
    for stratum in range(bagging.n_strata):
        end, n_draws = bagging.stratum_end[stratum], bagging.stratum_draws[stratum]
        takes_all = n_draws == end - start and not bagging.with_replacement
        for unit in range(start, end):
            drawn[unit] = takes_all
        if bagging.with_replacement:
            for _ in range(n_draws):
                state += INCREMENT
                drawn[start + int(fraction(state) * (end - start))] += 1
        elif not takes_all:
            for unit in range(start, end):  # selection sampling (Knuth's algorithm S)
                state += INCREMENT
                drawn[unit] = is_taken = fraction(state) * (end - unit) < n_draws
                n_draws -= is_taken
        start = end
    return state


@kernel
def redraw_bag(
    bagging: Bagging, seed: int, tree: int, drawn: Ints, n_rows: int, copies: Bytes
) -> None:
    """How often the tree drew each of the caller's rows. `drawn` is scratch, and starts at zero."""
    _draw_units(bagging, seed, tree, drawn)
    for row in range(n_rows):
        copies[row] = min(drawn[bagging.unit_of_source_row[row]], 255)


@helper
def draw_bag(grower: Grower, tree: int, bag_bits: Bytes) -> int:
    """Seed the tree and fill `rows`, `copies` and `bag_bits`. Return the distinct rows drawn."""
    bagging, drawn, n_rows = grower.bagging, grower.drawn, grower.columns.n_rows
    state = _draw_units(bagging, grower.settings.seed, tree, drawn)
    grower.random_state = state  # type: ignore[assignment]
    for row in range(0, n_rows, 8):
        bag_bits[row >> 3] = mask_bits(take(drawn, bagging.unit_of_source_row, row, 8) > 0)
    rows, copies, unit_of_row = grower.rows, grower.copies, bagging.unit_of_row
    size = 0
    for row in range(n_rows):
        count = drawn[unit_of_row[row]]
        rows[size], copies[size] = row, count
        size += count > 0
    return size


@helper
def balance_bag(grower: Grower, size: int) -> None:
    """Give every class the same weight in the bag. Several columns' factors are multiplied."""
    targets, given, totals = grower.targets, grower.unbalanced_weight, grower.rest_sums
    n_classes, n_rows = targets.n_targets or targets.n_classes, grower.columns.n_rows
    for label in range(n_classes):
        totals[label] = 0.0
    total = 0.0
    for place in range(size):
        row = grower.rows[place]
        weight = given[row] * grower.copies[place]
        if not targets.n_targets:
            totals[targets.labels[row]] += weight
        for label in range(targets.n_targets):
            totals[label] += weight * targets.values[label * n_rows + row]
    n_present = 0
    for label in range(n_classes):
        total, n_present = total + totals[label], n_present + (totals[label] > 0.0)
    even = total / n_present
    for place in range(size):
        row = grower.rows[place]
        factor = 1.0 if targets.n_targets else even / totals[targets.labels[row]]
        for label in range(targets.n_targets):
            factor *= even / totals[label] if targets.values[label * n_rows + row] else 1.0
        targets.weight[row] = given[row] * factor
