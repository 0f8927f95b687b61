"""Give a finished tree its leaves' values and its weight, and work out the events' next weights."""

import math

from rfcli.kernels.boosting.state import (
    BACKGROUND,
    COUNT,
    CURVATURE,
    FITTED,
    GOING,
    IS_NEGATIVE,
    IS_SIGNAL,
    N_KINDS,
    NO_BETTER,
    OUTWEIGHED,
    PERFECT,
    RESIDUAL,
    ROUNDING,
    SIGNAL,
    WEIGHT,
    Booster,
)
from rfcli.kernels.draft import make_leaf
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.structs import Draft

# Newton's step has no bound where a leaf's events are confidently wrong. tanh(20) rounds to 1.
_LONGEST_STEP = 20.0


@inline
def _blur(booster: Booster) -> float:
    """How far rounding may have moved a share of the weight."""
    root = booster.node_cells
    return float(ROUNDING + booster.job.rounder * 2.0**-52 * root[COUNT] / root[WEIGHT])


@helper
def finish_adaboost_tree(booster: Booster) -> tuple[float, int]:
    """Return the tree's weight, which is 0 if it is of no use, and why boosting ends with it."""
    draft, rules, total = booster.draft, booster.rules, booster.node_cells[WEIGHT]
    error = 0.0
    for index in range(draft.n_nodes):
        if draft.feature[index] == LEAF:
            cell = booster.node_cells[4 * index :]
            purity = min(max(cell[SIGNAL] / cell[WEIGHT], 0.0), 1.0)
            if not rules.purity_leaves:
                purity = 1.0 if purity > 0.5 + _blur(booster) else 0.0
            error += (cell[SIGNAL] * (1.0 - purity) + cell[BACKGROUND] * purity) / total
            value = purity if rules.purity_leaves else 2.0 * purity - 1.0
            draft.entry_value[draft.entry_start[index]] = value
    if error >= 0.5 - _blur(booster):
        return 0.0, NO_BETTER
    # Only negative weights give a negative error. A first tree is all that there is to keep.
    if error < -ROUNDING and booster.job.tree > 0:
        return 0.0, OUTWEIGHED
    if rules.is_bagged:  # a perfect bag says little about the other events
        error = max(error, 0.5 / (1.0 + booster.node_cells[COUNT]))
    strength = rules.rate * math.log((1.0 - error) / max(error, ROUNDING))
    _set_adaboost_factors(booster, strength)
    _merge_equal_leaves(draft)
    ending = GOING if error > ROUNDING else PERFECT if error >= -ROUNDING else OUTWEIGHED
    return strength / 2.0, ending


@inline
def _set_adaboost_factors(booster: Booster, strength: float) -> None:
    draft, rules = booster.draft, booster.rules
    total = largest = 0.0
    for index in range(draft.n_nodes):
        value = draft.entry_value[draft.entry_start[index]] if draft.feature[index] == LEAF else 0.0
        vote = 2.0 * value - 1.0 if rules.purity_leaves else value
        factors, cell = booster.factors[N_KINDS * index :], booster.node_cells[4 * index :]
        for kind in range(N_KINDS):
            against = -vote if kind & IS_SIGNAL else vote
            power = strength * (against if rules.purity_leaves else max(against, 0.0))
            is_inverted = rules.inverts_negative and kind & IS_NEGATIVE
            factors[kind] = math.exp(-power if is_inverted else power)
            if draft.feature[index] == LEAF:
                largest = max(largest, factors[kind])
        if draft.feature[index] == LEAF:
            total += abs(cell[SIGNAL]) * factors[IS_SIGNAL] + abs(cell[BACKGROUND]) * factors[0]
    # This keeps the mean weight near 1, also beside the events that a bag has left as they were.
    scale = booster.node_cells[COUNT] / total
    for place in range(N_KINDS * draft.n_nodes):
        booster.factors[place] *= scale
    booster.most_weight *= max(1.0, scale * largest)


@inline
def _merge_equal_leaves(draft: Draft) -> None:
    for index in range(draft.n_nodes - 1, -1, -1):  # children before their parent
        left = draft.left[index]
        if draft.feature[index] != LEAF and draft.feature[left] == draft.feature[left + 1] == LEAF:
            value = draft.entry_value[draft.entry_start[left]]
            if value == draft.entry_value[draft.entry_start[left + 1]]:
                draft.entry_value[make_leaf(draft, index, 1)] = value
                draft.n_nodes -= 2


@helper
def finish_gradient_tree(booster: Booster) -> tuple[float, int]:
    """Likewise. Each leaf takes one Newton step on the loss ln(1 + exp(-2 y F))."""
    draft, root = booster.draft, booster.node_cells
    if booster.job.tree > 0 and abs(root[CURVATURE]) < ROUNDING * root[WEIGHT]:
        return 0.0, FITTED
    if draft.n_nodes == 1 and abs(root[RESIDUAL]) < _blur(booster) * root[WEIGHT]:
        return 0.0, NO_BETTER
    for index in range(draft.n_nodes):
        if draft.feature[index] == LEAF:
            cell, step = booster.node_cells[4 * index :], 0.0
            if cell[CURVATURE] > 0.0:  # negative weights can leave the loss without a minimum
                step = booster.rules.rate / 2.0 * cell[RESIDUAL] / cell[CURVATURE]
                step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
            draft.entry_value[draft.entry_start[index]] = step
            for kind in range(N_KINDS):
                power = -2.0 * step if kind & IS_SIGNAL else 2.0 * step
                booster.factors[N_KINDS * index + kind] = math.exp(power)
    return 1.0, GOING
