"""Quantiles of the residuals, for the losses on which Newton's step is of no use."""

from rfcli.kernels.boosting.sampling import bag_of, copies_of
from rfcli.kernels.boosting.state import HUBER, Booster
from rfcli.kernels.marks import LEAF
from rfcli.kernels.random import nth_uniform, tree_state
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import load, store
from rfcli.kernels.runtime.memory import Floats

_ROWS_FOR_HUBER_LIMIT = 4096


@helper
def _weighted_quantile(pairs: Floats, spare: Floats, count: int, level: float) -> float:
    """The least value with that share of the weight at or below it, by quickselect.

    It leaves `pairs` as they are. `spare` has room for them twice.
    """
    wanted, pivot, n_passes, state = 0.0, 0.0, 0, tree_state(0, count)
    for i in range(count):
        wanted += level * pairs[2 * i + 1]
    source, target, other = pairs, spare, spare[2 * count :]
    while count:
        n_passes += 1
        pivot = source[2 * int(nth_uniform(state, n_passes) * count)]
        n_below = n_above = 0
        below = up_to = 0.0
        for i in range(count):
            # Write to both ends and advance one: a branch here could not be predicted.
            pair, value, weight = load(source, 2 * i, 2), source[2 * i], source[2 * i + 1]
            store(target, 2 * n_below, pair)
            store(target, 2 * (count - 1 - n_above), pair)
            n_below, n_above = n_below + (value < pivot), n_above + (value > pivot)
            below, up_to = below + weight * (value < pivot), up_to + weight * (value <= pivot)
        if n_below and wanted <= below:
            source, count = target, n_below
        elif wanted > up_to:
            source, count, wanted = target[2 * (count - n_above) :], n_above, wanted - up_to
        else:
            break
        target, other = other, target
    return pivot


@inline
def _residual(booster: Booster, row: int) -> float:
    place = booster.output * booster.rows.stride + row
    return float(booster.rows.targets[place] - booster.scores[place])


@inline
def _weight(booster: Booster, row: int) -> float:
    return float(booster.rows.weight[row]) if booster.rows.is_weighted else 1.0


@helper
def set_huber_limit(booster: Booster) -> None:
    """From a sample of the rows. Those that are fitted exactly are left out, lest it be 0."""
    pairs, n_rows, count = booster.quantiles.pairs, booster.rows.n_rows, 0
    step, state = 1 + n_rows // _ROWS_FOR_HUBER_LIMIT, tree_state(1, booster.tree)
    for first in range(0, n_rows, step):
        row = min(first + int(nth_uniform(state, first) * step), n_rows - 1)
        size, weight = abs(_residual(booster, row)), _weight(booster, row)
        pairs[2 * count], pairs[2 * count + 1] = size, weight
        count += (size > 0.0) & (weight > 0.0)
    spare = booster.quantiles.spare_pairs
    booster.huber_limit = _weighted_quantile(pairs, spare, count, booster.rules.quantile)


@inline
def _group_by_leaf(booster: Booster) -> None:
    """The bag's rows, in their order."""
    pairs, leaf_end, leaf = booster.quantiles.pairs, booster.quantiles.leaf_end, booster.leaf
    draft, bag, start = booster.draft, bag_of(booster), 0
    for node in range(draft.n_nodes):  # a search leaves each node's copies in `draft.weight`
        leaf_end[node] = start
        start += int(draft.weight[node]) if draft.feature[node] == LEAF else 0
    for row in range(booster.rows.n_rows):
        weight = _weight(booster, row)
        for _ in range(copies_of(bag, row) if weight > 0.0 else 0):
            place = leaf_end[leaf[row]]
            pairs[2 * place], pairs[2 * place + 1] = _residual(booster, row), weight
            leaf_end[leaf[row]] = place + 1


@helper
def set_quantile_values(booster: Booster) -> None:
    """Huber's leaf is the median, and one step from there (Friedman, 2001)."""
    draft, quantiles, rules, limit = (
        booster.draft,
        booster.quantiles,
        booster.rules,
        booster.huber_limit,
    )
    _group_by_leaf(booster)
    for node in range(draft.n_nodes):
        count, booster.node_value[node] = int(draft.weight[node]), 0.0
        if draft.feature[node] != LEAF or not booster.node_curvature[node] > 0.0:
            continue
        pairs = quantiles.pairs[2 * (quantiles.leaf_end[node] - count) :]
        level = 0.5 if rules.loss == HUBER else rules.quantile
        value, weight = (
            _weighted_quantile(pairs, quantiles.spare_pairs, count, level),
            booster.node_curvature[node],
        )
        if rules.loss == HUBER:
            excess = 0.0
            for i in range(count):
                excess += pairs[2 * i + 1] * min(max(pairs[2 * i] - value, -limit), limit)
            value += excess / weight
        booster.node_value[node] = value * weight / (weight + rules.l2[booster.output])
