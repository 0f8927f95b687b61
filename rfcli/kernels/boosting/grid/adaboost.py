"""Finish a tree of AdaBoost: its leaves' values, its weight, and the events' next weights."""

import math

from rfcli.kernels.boosting.grid.rows import blur
from rfcli.kernels.boosting.grid.state import (
    BACKGROUND,
    COUNT,
    IS_NEGATIVE,
    IS_SIGNAL,
    N_KINDS,
    SIGNAL,
    WEIGHT,
    Grid,
)
from rfcli.kernels.boosting.state import GOING, NO_BETTER, OUTWEIGHED, PERFECT, ROUNDING
from rfcli.kernels.draft import make_leaf
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.structs import Draft


@helper
def finish_adaboost_tree(grid: Grid) -> tuple[float, int]:
    """Return the tree's weight, which is 0 if it is of no use, and why boosting ends with it."""
    draft, rules, total = grid.booster.draft, grid.booster.rules, grid.node_cells[WEIGHT]
    error = 0.0
    for index in range(draft.n_nodes):
        if draft.feature[index] == LEAF:
            cell = grid.node_cells[4 * index :]
            purity = min(max(cell[SIGNAL] / cell[WEIGHT], 0.0), 1.0)
            if not grid.purity_leaves:
                purity = 1.0 if purity > 0.5 + blur(grid) else 0.0
            error += (cell[SIGNAL] * (1.0 - purity) + cell[BACKGROUND] * purity) / total
            value = purity if grid.purity_leaves else 2.0 * purity - 1.0
            draft.entry_value[draft.entry_start[index]] = value
    if not rules.rate:  # bagging keeps every tree, and weighs them alike
        _set_adaboost_factors(grid, 0.0)
        _merge_equal_leaves(draft)
        return 0.5, GOING
    if error >= 0.5 - blur(grid):
        return 0.0, NO_BETTER
    # Only negative weights give a negative error. A first tree is all that there is to keep.
    if error < -ROUNDING and grid.booster.tree > 0:
        return 0.0, OUTWEIGHED
    if rules.is_bagged:  # a perfect bag says little about the other events
        error = max(error, 0.5 / (1.0 + grid.node_cells[COUNT]))
    strength = rules.rate * math.log((1.0 - error) / max(error, ROUNDING))
    _set_adaboost_factors(grid, strength)
    _merge_equal_leaves(draft)
    ending = GOING if error > ROUNDING else PERFECT if error >= -ROUNDING else OUTWEIGHED
    return strength / 2.0, ending


@inline
def _set_adaboost_factors(grid: Grid, strength: float) -> None:
    draft, rules = grid.booster.draft, grid.booster.rules
    total = largest = 0.0
    for index in range(draft.n_nodes):
        value = draft.entry_value[draft.entry_start[index]] if draft.feature[index] == LEAF else 0.0
        vote = 2.0 * value - 1.0 if grid.purity_leaves else value
        factors, cell = grid.factors[N_KINDS * index :], grid.node_cells[4 * index :]
        for kind in range(N_KINDS):
            against = -vote if kind & IS_SIGNAL else vote
            power = strength * (against if grid.purity_leaves else max(against, 0.0))
            is_inverted = rules.inverts_negative and kind & IS_NEGATIVE
            factors[kind] = math.exp(-power if is_inverted else power)
            if draft.feature[index] == LEAF:
                largest = max(largest, factors[kind])
        if draft.feature[index] == LEAF:
            total += abs(cell[SIGNAL]) * factors[IS_SIGNAL] + abs(cell[BACKGROUND]) * factors[0]
    # This keeps the mean weight near 1, also beside the events that a bag has left as they were.
    scale = grid.node_cells[COUNT] / total
    for place in range(N_KINDS * draft.n_nodes):
        grid.factors[place] *= scale
    grid.most_weight *= max(1.0, scale * largest)


@inline
def _merge_equal_leaves(draft: Draft) -> None:
    for index in range(draft.n_nodes - 1, -1, -1):  # children before their parent
        left = draft.left[index]
        if draft.feature[index] != LEAF and draft.feature[left] == draft.feature[left + 1] == LEAF:
            value = draft.entry_value[draft.entry_start[left]]
            if value == draft.entry_value[draft.entry_start[left + 1]]:
                draft.entry_value[make_leaf(draft, index, 1)] = value
                draft.n_nodes -= 2
