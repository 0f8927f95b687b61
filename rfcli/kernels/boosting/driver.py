"""Grow one boosted tree after another. The main thread posts each pass over the rows as a job.

Each search has a kernel of its own, into which this driver is copied.
"""

from typing import Any

from rfcli.kernels.boosting.jobs import run_end, run_job, runs_of
from rfcli.kernels.boosting.leaves import set_leaves
from rfcli.kernels.boosting.losses import gather_figures, set_gradients
from rfcli.kernels.boosting.quantiles import set_huber_limit
from rfcli.kernels.boosting.state import EXPONENTIAL, GOING, HUBER, SEARCH_JOBS, Booster
from rfcli.kernels.draft import begin_batch, write_tree
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline, spliced
from rfcli.kernels.runtime.workers import await_task, finish_task

_SET_GRADIENTS, _ADD_TREE, _WEIGH_LEAVES = range(SEARCH_JOBS)


@spliced
def help_out(booster: Booster, search: Any, scratch: Any, do_task: Any, thread: int) -> None:
    """What all threads but the main one do, until they are dismissed."""
    while await_task(booster.task_states, thread):
        if booster.job >= SEARCH_JOBS:
            do_task(search, scratch, thread)
        else:
            _do_task(booster, scratch, thread)
        finish_task(booster.task_states, thread)


@spliced
def boost(
    booster: Booster,
    search: Any,
    scratch: Any,
    grow_tree: Any,
    weigh_tree: Any,
    first_tree: int,
    n_trees: int,
) -> int:
    """Fill `booster.grown`. Return why boosting has ended, or GOING.

    `grow_tree` fills in the draft and the rows' leaves, and returns GOING if that tree is of use.
    `weigh_tree` gives its weight, which is 0 if it is to be dropped, and says whether to go on.
    """
    rules, grown, ending = booster.rules, booster.grown, GOING
    n_blocks = booster.rows.n_blocks
    begin_batch(grown)
    while ending == GOING and grown.n_trees < n_trees:
        booster.tree = first_tree + grown.n_trees
        booster.output = booster.tree % booster.rows.n_outputs
        if rules.loss == HUBER:
            set_huber_limit(booster)
        if rules.loss != EXPONENTIAL:  # AdaBoost's search reweights the events itself
            run_job(booster, _SET_GRADIENTS, n_blocks, _do_task, booster, scratch)
            gather_figures(booster)
        ending = grow_tree(search, scratch)
        if ending != GOING:
            break
        n_nodes = booster.draft.n_nodes  # before any are merged
        if rules.loss != EXPONENTIAL:
            set_leaves(booster)
            run_job(booster, _ADD_TREE, n_blocks, _do_task, booster, scratch)
        if booster.rows.has_own_weights:
            run_job(booster, _WEIGH_LEAVES, n_blocks, _do_task, booster, scratch)
            _weigh_nodes(booster)
        weight, ending = weigh_tree(search)
        if weight > 0.0:
            _add_to_ranking(booster, n_nodes, weight)
            booster.tree_weight[grown.n_trees] = weight
            write_tree(booster.draft, grown, booster.is_categorical)
    return ending


@helper
def _do_task(booster: Booster, scratch: Any, block: int) -> None:
    if booster.job == _SET_GRADIENTS:
        set_gradients(booster, block)
    elif booster.job == _ADD_TREE:
        _add_tree(booster, block)
    else:
        _weigh_leaves(booster, block)


@inline
def _add_tree(booster: Booster, block: int) -> None:
    scores, steps = booster.scores[booster.output * booster.rows.stride :], booster.node_step
    leaf = booster.leaf
    for run in runs_of(booster, block):
        for row in range(run, run_end(booster, run)):
            scores[row] += steps[leaf[row]]


@inline
def _weigh_leaves(booster: Booster, block: int) -> None:
    totals, weight = booster.block_weights[block * booster.node_room :], booster.rows.own_weight
    leaf = booster.leaf
    for node in range(booster.draft.n_nodes):
        totals[node] = 0.0
    for run in runs_of(booster, block):
        for row in range(run, run_end(booster, run)):
            totals[leaf[row]] += weight[row]


@inline
def _weigh_nodes(booster: Booster) -> None:
    """So that in a leaf's size, weighted rows count as repeated ones would."""
    draft = booster.draft
    for node in range(draft.n_nodes - 1, -1, -1):  # children before their parent
        total = 0.0
        if draft.feature[node] == LEAF:
            for block in range(booster.rows.n_blocks):
                total += booster.block_weights[block * booster.node_room + node]
        else:
            total = draft.weight[draft.left[node]] + draft.weight[draft.left[node] + 1]
        draft.weight[node] = max(total, 0.0)


@inline
def _add_to_ranking(booster: Booster, n_nodes: int, weight: float) -> None:
    total_gain = total_rank = 1e-300
    for node in range(n_nodes):
        total_gain += booster.node_gain[node]
        total_rank += booster.node_rank[node]
    # An AdaBoost tree lowers the logarithm of the loss by about half the square of its weight.
    scale = weight * weight / total_gain if booster.rules.loss == EXPONENTIAL else 1.0
    for node in range(n_nodes):
        feature = booster.node_feature[node]
        booster.gain[feature] += scale * booster.node_gain[node]
        booster.tmva_ranking[feature] += weight * booster.node_rank[node] / total_rank
