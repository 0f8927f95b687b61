"""Grow one boosted tree after another. The main thread posts each pass over the rows as a job."""

import math

from rfcli.kernels.boosting.cuts import impurity
from rfcli.kernels.boosting.leaves import finish_adaboost_tree, finish_gradient_tree
from rfcli.kernels.boosting.rows import extremes_size, split_rows, sum_rows, weigh_rows
from rfcli.kernels.boosting.search import lay_grids, rate_feature, record_split
from rfcli.kernels.boosting.state import (
    BACKGROUND,
    COUNT,
    CURVATURE,
    GOING,
    LEAST_BOOST,
    MAGNITUDE,
    MOST_COPIES,
    OUTWEIGHED,
    RESIDUAL,
    RESULT_STRIDE,
    ROUNDING,
    SIGNAL,
    SQUARED_ERROR,
    SQUARES,
    UNDERFLOW,
    WEIGHT,
    Booster,
    Scratch,
)
from rfcli.kernels.draft import (
    add_children,
    batch_sizes,
    begin_batch,
    begin_tree,
    is_missing_left,
    make_leaf,
    next_node,
    write_tree,
)
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline, kernel, spliced
from rfcli.kernels.runtime.lanes import floats, load, store
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.runtime.workers import await_job, await_task, claim_task, finish_task, post_job

_WEIGH, _SUM, _RATE, _SPLIT = 0, 1, 2, 3
# Below so many values or slots for each thread, the main thread is faster alone.
_VALUES_PER_TASK, _SLOTS_PER_TASK = 2048, 1024
# If the weights turn out this much smaller than their bound, they are rounded again.
_LOOSEST_BOUND = 16.0
_UNDERFLOWING = 1e-200


@kernel
def boost_trees(
    booster: Booster,
    scratch: Scratch,
    root_extremes: Floats,
    thread: int,
    first_tree: int,
    n_trees: int,
) -> tuple[int, int, int, int, int, int, int]:
    """Fill `booster.grown`. Return why boosting has ended, or GOING, and the batch's sizes.

    All threads but 0 only help, until they are dismissed.
    """
    job, draft, grown, ending = booster.job, booster.draft, booster.grown, GOING
    if thread:
        while await_task(booster.task_states, thread):
            _do_task(booster, scratch, thread)
            finish_task(booster.task_states, thread)
        return (ending, *batch_sizes(grown))
    begin_batch(grown)
    while ending == GOING and grown.n_trees < n_trees:
        job.tree = first_tree + grown.n_trees
        ending = _weigh(booster, scratch)
        if ending != GOING:
            break
        _grow_draft(booster, scratch, root_extremes)
        n_nodes = draft.n_nodes  # before any are merged
        if booster.rules.is_gradient:
            weight, ending = finish_gradient_tree(booster)
        else:
            weight, ending = finish_adaboost_tree(booster)
        if weight > 0.0:
            _add_to_ranking(booster, n_nodes, weight)
            booster.tree_weight[grown.n_trees] = weight
            write_tree(draft, grown, booster.events.is_categorical)
    return (ending, *batch_sizes(grown))


@inline
def _add_to_ranking(booster: Booster, n_nodes: int, weight: float) -> None:
    total_gain = total_rank = 1e-300
    for index in range(n_nodes):
        total_gain += booster.node_gain[index]
        total_rank += booster.node_rank[index]
    # An AdaBoost tree lowers the logarithm of the loss by about half the square of its weight.
    scale = 1.0 if booster.rules.is_gradient else weight * weight / total_gain
    for index in range(n_nodes):
        feature = booster.node_feature[index]
        booster.gain[feature] += scale * booster.node_gain[index]
        booster.tmva_ranking[feature] += weight * booster.node_rank[index] / total_rank


@helper
def _do_task(booster: Booster, scratch: Scratch, task: int) -> None:
    job, n_features = booster.job, booster.events.n_features
    if job.kind == _WEIGH:
        weigh_rows(booster, task)
    elif job.kind == _SUM:
        sum_rows(booster, scratch, task)
    elif job.kind == _RATE:
        for feature in range(task, n_features, job.n_tasks):
            rate_feature(booster, scratch, feature, job.n_histograms)
    else:
        split_rows(booster, scratch, task)


@inline
def _run(booster: Booster, scratch: Scratch, kind: int, n_tasks: int) -> None:
    booster.job.kind, booster.job.n_tasks = kind, n_tasks
    post_job(booster.task_states, n_tasks)
    for task in range(n_tasks):
        if task == 0 or claim_task(booster.task_states, task):
            _do_task(booster, scratch, task)
            if task:
                finish_task(booster.task_states, task)
    await_job(booster.task_states, n_tasks)


@inline
def _count_tasks(booster: Booster, work: float, work_per_task: int) -> int:
    return booster.events.n_blocks if work >= booster.events.n_blocks * work_per_task else 1


@spliced
def _weigh(booster: Booster, scratch: Scratch) -> int:
    """Set the events' cells and the root's. Return GOING, or why there can be no next tree."""
    job = booster.job
    job.place, job.applies_factors = 0, True
    while True:
        most = booster.most_weight * (MOST_COPIES if booster.rules.is_bagged else 1.0)
        # Numbers near this are spaced so that sums of up to four times `most` are exact.
        job.rounder = 3.0 * 2.0 ** math.frexp(most)[1]
        _run(booster, scratch, _WEIGH, booster.events.n_blocks)
        total, least = floats(0.0, 4), math.inf
        magnitude = booster.events.n_used * job.rounder * 2.0**-52  # what rounding may have hidden
        for task in range(job.n_tasks):
            results = booster.results[RESULT_STRIDE * task :]
            total += load(results, 0, 4)
            magnitude, least = magnitude + results[MAGNITUDE], min(least, results[LEAST_BOOST])
        store(booster.node_cells, 0, total)
        is_coarse = booster.most_weight > _LOOSEST_BOUND * magnitude
        booster.most_weight, job.applies_factors = magnitude, False
        if not is_coarse:
            break
    if not booster.node_cells[WEIGHT] > ROUNDING * magnitude:
        return OUTWEIGHED
    return UNDERFLOW if least < _UNDERFLOWING else GOING


@inline
def _is_open(booster: Booster, index: int, depth: int) -> bool:
    cell, rules = booster.node_cells[4 * index :], booster.rules
    is_mixed = rules.is_gradient or (cell[SIGNAL] != 0 and cell[BACKGROUND] != 0)
    return bool(
        depth < rules.max_depth
        and is_mixed
        and cell[COUNT] >= 2.0 * booster.job.least_count
        and cell[WEIGHT] >= 2.0 * _least(booster, WEIGHT)
    )


@inline
def _least(booster: Booster, lane: int) -> float:
    """A child's least count or weight. One that has exactly that much may round to less."""
    return float(booster.rules.least_share * booster.node_cells[lane] * (1.0 - 1e-9))


@spliced
def _grow_draft(booster: Booster, scratch: Scratch, root_extremes: Floats) -> None:
    job, draft, size = booster.job, booster.draft, extremes_size(booster)
    job.least_count = max(1.0, _least(booster, COUNT))
    begin_tree(draft, booster.events.n_used)
    for i in range(size):
        booster.stacked_extremes[i] = root_extremes[i]
    while draft.n_pending:
        index = next_node(draft)
        job.place, job.cell = draft.n_pending, booster.node_cells[4 * index :]
        job.extremes = booster.stacked_extremes[size * draft.n_pending :]
        # Boosted weights mean nothing to a user, so the model keeps counts.
        draft.weight[index] = job.cell[COUNT]
        booster.node_gain[index] = booster.node_rank[index] = 0.0
        is_open = _is_open(booster, index, draft.depth[index])
        feature = _best_feature(booster, scratch) if is_open else LEAF
        if feature == LEAF:
            make_leaf(draft, index, 1)
            if index == 0:  # no split has noted the rows' leaves
                for position in range(booster.events.n_used):
                    booster.leaf[booster.rows[position]] = 0
            continue
        gain = record_split(booster, scratch, index, feature)
        booster.node_gain[index] = gain
        _split(booster, scratch, index)
        if booster.rules.is_gradient:  # as a share of the node's variance
            spread = 0.0
            for task in range(job.n_tasks):
                spread += booster.results[RESULT_STRIDE * task + SQUARES]
            spread += impurity(SQUARED_ERROR, job.cell[WEIGHT], job.cell[RESIDUAL])
            gain *= job.cell[WEIGHT] / max(spread, gain)
        booster.node_rank[index], booster.node_feature[index] = gain * gain, feature
        add_children(draft, index, 0, 0, 0)  # their rows are in `spans`


@spliced
def _best_feature(booster: Booster, scratch: Scratch) -> int:
    """The first of those with the highest merit, or LEAF if none has any."""
    job, n_features = booster.job, booster.events.n_features
    is_gradient = booster.rules.is_gradient
    job.tolerance = ROUNDING * abs(job.cell[CURVATURE if is_gradient else WEIGHT])
    job.least_weight = max(_least(booster, WEIGHT), ROUNDING * job.cell[WEIGHT])
    if booster.rules.n_cuts:
        lay_grids(booster)
        job.n_histograms = _count_tasks(booster, job.cell[COUNT] * n_features, _VALUES_PER_TASK)
        _run(booster, scratch, _SUM, job.n_histograms)
    n_slots = (
        n_features * booster.rules.n_cuts + job.cell[COUNT] * booster.events.columns.n_features
    )
    _run(
        booster, scratch, _RATE, _count_tasks(booster, n_slots * job.n_histograms, _SLOTS_PER_TASK)
    )
    best, best_merit = LEAF, 0.0
    for feature in range(n_features):
        if booster.merit[feature] > best_merit + job.tolerance:
            best, best_merit = feature, booster.merit[feature]
    return best


@spliced
def _split(booster: Booster, scratch: Scratch, index: int) -> None:
    """Send the node's rows to its children, and stack their extremes in place of its own."""
    job, draft, size = booster.job, booster.draft, extremes_size(booster)
    job.feature, job.threshold = draft.feature[index], draft.threshold[index]
    job.left, missing = draft.n_nodes, draft.missing[index]
    children = booster.node_cells[4 * job.left :]
    job.is_missing_left = is_missing_left(missing, children[COUNT], children[4 + COUNT])
    job.is_left_open = _is_open(booster, job.left, draft.depth[index] + 1)
    job.is_right_open = _is_open(booster, job.left + 1, draft.depth[index] + 1)
    _mark_members(booster, index, 1)
    n_values = job.cell[COUNT] * booster.events.n_features
    _run(booster, scratch, _SPLIT, _count_tasks(booster, n_values, _VALUES_PER_TASK))
    _mark_members(booster, index, 0)
    if not (job.is_left_open or job.is_right_open):
        return
    for side in range(2):
        stacked = job.extremes[size * (1 - side) :]  # the left child is on top
        for task in range(job.n_tasks):
            found = booster.task_extremes[size * (2 * task + side) :]
            for i in range(size):
                is_further = found[i] < stacked[i] if 2 * i < size else found[i] > stacked[i]
                stacked[i] = found[i] if task == 0 or is_further else stacked[i]


@inline
def _mark_members(booster: Booster, index: int, mark: int) -> None:
    draft = booster.draft
    if booster.events.is_categorical[draft.feature[index]]:
        for member in range(draft.member_start[index], draft.member_end[index]):
            booster.goes_left[draft.members[member]] = mark
