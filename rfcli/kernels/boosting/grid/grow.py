"""Grow one tree."""

import math

from rfcli.kernels.boosting.driver import boost, help_out
from rfcli.kernels.boosting.grid.adaboost import finish_adaboost_tree
from rfcli.kernels.boosting.grid.cuts import impurity
from rfcli.kernels.boosting.grid.rows import blur, extremes_size, split_rows, sum_rows, weigh_rows
from rfcli.kernels.boosting.grid.search import lay_grids, rate_feature, record_split
from rfcli.kernels.boosting.grid.state import (
    BACKGROUND,
    COUNT,
    CURVATURE,
    LEAST_BOOST,
    MAGNITUDE,
    RESIDUAL,
    RESULT_STRIDE,
    SIGNAL,
    SQUARED_ERROR,
    SQUARES,
    WEIGHT,
    Grid,
    GridScratch,
)
from rfcli.kernels.boosting.jobs import count_tasks, run_job
from rfcli.kernels.boosting.sampling import draw_features, noise_factor
from rfcli.kernels.boosting.state import (
    CURVATURE_SIZE,
    FITTED,
    GOING,
    LARGEST_TERM,
    LOGISTIC,
    MOST_COPIES,
    NO_BETTER,
    OUTWEIGHED,
    ROUNDING,
    SEARCH_JOBS,
    SQUARED,
    UNDERFLOW,
)
from rfcli.kernels.draft import (
    add_children,
    batch_sizes,
    begin_tree,
    make_leaf,
    next_node,
)
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline, kernel, spliced
from rfcli.kernels.runtime.lanes import floats, load, store
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.structs import GO_LEFT

_WEIGH, _SUM, _RATE, _SPLIT = range(SEARCH_JOBS, SEARCH_JOBS + 4)
# Below so many values or slots for each thread, the main thread is faster alone.
_VALUES_PER_TASK, _SLOTS_PER_TASK = 2048, 1024
# If the weights turn out this much smaller than their bound, they are rounded again.
_LOOSEST_BOUND = 16.0
_UNDERFLOWING = 1e-200


@kernel
def boost_on_grid(
    grid: Grid, scratch: GridScratch, thread: int, first_tree: int, n_trees: int
) -> tuple[int, int, int, int, int, int, int]:
    """Return why boosting has ended, or GOING, and the sizes of the batch."""
    ending = GOING
    if thread:
        help_out(grid.booster, grid, scratch, _do_task, thread)
    else:
        ending = boost(grid.booster, grid, scratch, _grow_tree, _weigh_tree, first_tree, n_trees)
    return (ending, *batch_sizes(grid.booster.grown))


@spliced
def _weigh_tree(grid: Grid) -> tuple[float, int]:
    return (1.0, GOING) if grid.is_gradient else finish_adaboost_tree(grid)


@spliced
def _grow_tree(grid: Grid, scratch: GridScratch) -> int:
    booster, job, root = grid.booster, grid.job, grid.node_cells
    if booster.rules.loss >= SQUARED:  # the terms of classes are small enough as they are
        job.gradient_scale = _scale_to_one(booster.figures[LARGEST_TERM])
        job.curvature_scale = _scale_to_one(booster.figures[CURVATURE_SIZE] / grid.most_weight)
    ending = _weigh(grid, scratch)
    if ending != GOING and not grid.is_gradient:
        return ending
    if ending != GOING:  # this bag has no weight, so its tree is a leaf of 0
        store(root, 0, floats(0.0, 4))
    _grow_draft(grid, scratch)
    if booster.rules.loss != LOGISTIC or ending != GOING:
        return GOING
    if booster.tree > 0 and abs(root[CURVATURE]) < ROUNDING * root[WEIGHT]:
        return FITTED
    is_still = booster.draft.n_nodes == 1 and abs(root[RESIDUAL]) < blur(grid) * root[WEIGHT]
    is_drawn = booster.rules.is_bagged or booster.rules.n_drawn < booster.n_features
    return NO_BETTER if is_still and not is_drawn else GOING


@inline
def _scale_to_one(size: float) -> float:
    return float(2.0 ** -math.frexp(max(size, 1e-280))[1])


@helper
def _do_task(grid: Grid, scratch: GridScratch, task: int) -> None:
    booster = grid.booster
    if booster.job == _WEIGH:
        weigh_rows(grid, task)
    elif booster.job == _SUM:
        sum_rows(grid, scratch, task)
    elif booster.job == _RATE:
        for feature in range(task, booster.n_features, booster.n_tasks):
            grid.merit[feature] = 0.0
            if grid.is_drawn[feature]:
                rate_feature(grid, scratch, feature, grid.job.n_histograms)
    else:
        split_rows(grid, scratch, task)


@spliced
def _run(grid: Grid, scratch: GridScratch, job: int, n_tasks: int) -> None:
    run_job(grid.booster, job, n_tasks, _do_task, grid, scratch)


@spliced
def _weigh(grid: Grid, scratch: GridScratch) -> int:
    """Set the events' cells and the root's. Return GOING, or why there can be no next tree."""
    job = grid.job
    job.place, job.applies_factors = 0, True
    while True:
        most = grid.most_weight * (MOST_COPIES if grid.booster.rules.is_bagged else 1.0)
        # Numbers near this are spaced so that sums of up to four times `most` are exact.
        job.rounder = 3.0 * 2.0 ** math.frexp(most)[1]
        _run(grid, scratch, _WEIGH, grid.events.n_blocks)
        total, least = floats(0.0, 4), math.inf
        magnitude = grid.events.n_used * job.rounder * 2.0**-52  # what rounding may have hidden
        for task in range(grid.booster.n_tasks):
            results = grid.results[RESULT_STRIDE * task :]
            total += load(results, 0, 4)
            magnitude, least = magnitude + results[MAGNITUDE], min(least, results[LEAST_BOOST])
        store(grid.node_cells, 0, total)
        if grid.is_gradient:  # its weights never change
            break
        is_coarse = grid.most_weight > _LOOSEST_BOUND * magnitude
        grid.most_weight, job.applies_factors = magnitude, False
        if not is_coarse:
            break
    if not grid.node_cells[WEIGHT] > ROUNDING * magnitude:
        return OUTWEIGHED
    return UNDERFLOW if least < _UNDERFLOWING else GOING


@inline
def _is_open(grid: Grid, index: int, depth: int) -> bool:
    cell, rules = grid.node_cells[4 * index :], grid.booster.rules
    is_mixed = grid.is_gradient or (cell[SIGNAL] != 0 and cell[BACKGROUND] != 0)
    return bool(
        depth < rules.max_depth
        and is_mixed
        and cell[COUNT] >= 2.0 * grid.job.least_count
        and cell[WEIGHT] >= 2.0 * _least(grid, WEIGHT)
    )


@inline
def _least(grid: Grid, lane: int) -> float:
    """A child's least count or weight. One that has exactly that much may round to less."""
    return float(grid.least_share * grid.node_cells[lane] * (1.0 - 1e-9))


@spliced
def _grow_draft(grid: Grid, scratch: GridScratch) -> None:
    job, draft, size = grid.job, grid.booster.draft, extremes_size(grid)
    job.least_count = max(grid.booster.rules.least_rows, _least(grid, COUNT))
    begin_tree(draft, grid.events.n_used)
    if grid.booster.rules.is_bagged:
        _gather_extremes(grid, grid.stacked_extremes, 0)
    else:
        for i in range(size):
            grid.stacked_extremes[i] = grid.events.root_extremes[i]
    while draft.n_pending:
        index = next_node(draft)
        job.place, job.cell = draft.n_pending, grid.node_cells[4 * index :]
        job.extremes = grid.stacked_extremes[size * draft.n_pending :]
        # Boosted weights mean nothing to a user, so the model keeps counts.
        draft.weight[index] = job.cell[COUNT]
        grid.booster.node_gain[index] = grid.booster.node_rank[index] = 0.0
        grid.booster.node_gradient[index] = job.cell[RESIDUAL] / job.gradient_scale
        grid.booster.node_curvature[index] = job.cell[CURVATURE] / job.curvature_scale
        is_open = _is_open(grid, index, draft.depth[index])
        feature = _best_feature(grid, scratch, index) if is_open else LEAF
        if feature == LEAF:
            make_leaf(draft, index, 1)
            if index == 0:  # no split has noted the rows' leaves
                for position in range(grid.events.n_used):
                    grid.booster.leaf[grid.rows[position]] = 0
            continue
        gain = record_split(grid, scratch, index, feature)
        grid.booster.node_gain[index] = gain / job.gradient_scale / job.gradient_scale
        _split(grid, scratch, index)
        if grid.is_gradient:  # as a share of the node's variance
            spread = 0.0
            for task in range(grid.booster.n_tasks):
                spread += grid.results[RESULT_STRIDE * task + SQUARES]
            spread += impurity(SQUARED_ERROR, job.cell[WEIGHT], job.cell[RESIDUAL])
            gain *= job.cell[WEIGHT] / max(spread, gain)
        grid.booster.node_rank[index], grid.booster.node_feature[index] = gain * gain, feature
        add_children(draft, index, 0, 0, 0)  # their rows are in `spans`


@spliced
def _best_feature(grid: Grid, scratch: GridScratch, index: int) -> int:
    """The first of those with the highest merit, or LEAF if none has any."""
    job, n_features = grid.job, grid.events.n_features
    is_gradient = grid.is_gradient
    draw_features(grid.booster, index, grid.is_drawn)
    job.tolerance = ROUNDING * abs(job.cell[CURVATURE if is_gradient else WEIGHT])
    job.least_weight = max(_least(grid, WEIGHT), ROUNDING * job.cell[WEIGHT])
    if grid.n_cuts:
        lay_grids(grid)
        job.n_histograms = count_tasks(grid.booster, job.cell[COUNT] * n_features, _VALUES_PER_TASK)
        _run(grid, scratch, _SUM, job.n_histograms)
    n_slots = n_features * grid.n_cuts + job.cell[COUNT] * grid.events.columns.n_features
    _run(
        grid, scratch, _RATE, count_tasks(grid.booster, n_slots * job.n_histograms, _SLOTS_PER_TASK)
    )
    best, best_merit = LEAF, 0.0
    for feature in range(n_features):
        merit = grid.merit[feature] * noise_factor(grid.booster, index, feature)
        if merit > best_merit + job.tolerance:
            best, best_merit = feature, merit
    return best


@spliced
def _split(grid: Grid, scratch: GridScratch, index: int) -> None:
    """Send the node's rows to its children, and stack their extremes in place of its own."""
    job, draft, size = grid.job, grid.booster.draft, extremes_size(grid)
    job.feature, job.threshold = draft.feature[index], draft.threshold[index]
    job.left, job.is_missing_left = draft.n_nodes, draft.missing[index] == GO_LEFT
    job.is_left_open = _is_open(grid, job.left, draft.depth[index] + 1)
    job.is_right_open = _is_open(grid, job.left + 1, draft.depth[index] + 1)
    _mark_members(grid, index, 1)
    n_values = job.cell[COUNT] * grid.events.n_features
    _run(grid, scratch, _SPLIT, count_tasks(grid.booster, n_values, _VALUES_PER_TASK))
    _mark_members(grid, index, 0)
    if not (job.is_left_open or job.is_right_open):
        return
    for side in range(2):
        _gather_extremes(grid, job.extremes[size * (1 - side) :], side)  # the left child is on top


@inline
def _gather_extremes(grid: Grid, stacked: Floats, side: int) -> None:
    size = extremes_size(grid)
    for task in range(grid.booster.n_tasks):
        found = grid.task_extremes[size * (2 * task + side) :]
        for i in range(size):
            is_further = found[i] < stacked[i] if 2 * i < size else found[i] > stacked[i]
            stacked[i] = found[i] if task == 0 or is_further else stacked[i]


@inline
def _mark_members(grid: Grid, index: int, mark: int) -> None:
    draft = grid.booster.draft
    if grid.booster.is_categorical[draft.feature[index]]:
        for member in range(draft.member_start[index], draft.member_end[index]):
            grid.goes_left[draft.members[member]] = mark
