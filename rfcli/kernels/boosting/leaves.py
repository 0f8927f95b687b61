"""Give the leaves of a gradient-boosted tree their values, whichever search has grown it."""

import math

from rfcli.kernels.boosting.quantiles import set_quantile_values
from rfcli.kernels.boosting.state import HUBER, LOGISTIC, POISSON, QUANTILE, SQUARED, Booster
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline

# Newton's step has no bound where a leaf's rows are confidently wrong. tanh(20) rounds to 1.
_LONGEST_STEP = 20.0


@inline
def _best_value(booster: Booster, node: int) -> float:
    """One Newton step."""
    gradient, curvature = booster.node_gradient[node], booster.node_curvature[node]
    if not curvature > 0.0:  # negative weights can leave the loss without a minimum
        return 0.0
    step: float = gradient / (curvature + booster.rules.l2[booster.output])
    if booster.rules.loss == POISSON and step > 1.0:  # the minimum lies at only log(1 + step)
        return 1.0 + math.log(step)
    return step / 2.0 if booster.rules.loss == LOGISTIC else step


@inline
def _make_monotone(booster: Booster) -> None:
    """At a split on such a feature, one value parts the left leaves from the right ones."""
    draft, value = booster.draft, booster.node_value
    lowest, highest = booster.node_lowest, booster.node_highest
    for node in range(draft.n_nodes - 1, -1, -1):  # children before their parent
        if draft.feature[node] != LEAF:
            left = draft.left[node]
            share = draft.weight[left] / draft.weight[node]
            value[node] = share * value[left] + (1.0 - share) * value[left + 1]
    lowest[0], highest[0] = -math.inf, math.inf
    for node in range(draft.n_nodes):
        low, high, left = lowest[node], highest[node], draft.left[node]
        if draft.feature[node] == LEAF:
            value[node] = min(max(value[node], low), high)
            continue
        lowest[left] = lowest[left + 1] = low
        highest[left] = highest[left + 1] = high
        direction = booster.rules.direction[draft.feature[node]]
        if direction:
            middle = min(max((value[left] + value[left + 1]) / 2.0, low), high)
            highest[left + (direction < 0)] = lowest[left + (direction > 0)] = middle


@helper
def set_leaves(booster: Booster) -> None:
    draft, rules = booster.draft, booster.rules
    if rules.loss == HUBER or rules.loss == QUANTILE:
        set_quantile_values(booster)
    else:
        for node in range(draft.n_nodes):
            booster.node_value[node] = _best_value(booster, node)
    if rules.is_monotone:
        _make_monotone(booster)
    longest = _LONGEST_STEP if rules.loss < SQUARED else math.inf
    start = booster.start[booster.output] if booster.tree < booster.rows.n_outputs else 0.0
    for node in range(draft.n_nodes):
        booster.node_step[node] = 0.0
        if draft.feature[node] == LEAF:
            step = min(max(rules.rate * booster.node_value[node], -longest), longest)
            booster.node_step[node], entry = step, draft.entry_start[node]
            draft.entry_output[entry], draft.entry_value[entry] = booster.output, start + step
