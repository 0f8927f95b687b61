"""Grow one tree, depth first. Both children of a split are rated together."""

import math

from rfcli.kernels.binning import EDGE_STRIDE
from rfcli.kernels.boosting.bins.categories import record_subset, subset_worth
from rfcli.kernels.boosting.bins.cuts import best_cut, best_worth, count_of, worth_unsplit
from rfcli.kernels.boosting.bins.histograms import (
    add_dense,
    add_sparse,
    raw_of,
    sum_column,
    summed_at,
)
from rfcli.kernels.boosting.bins.rows import list_root, note_leaves, send_rows
from rfcli.kernels.boosting.bins.state import (
    BAND,
    BEST_COLUMN,
    BEST_MERIT,
    DENSE_STRIDE,
    GROUP,
    RESULT_STRIDE,
    Bins,
    BinScratch,
)
from rfcli.kernels.boosting.driver import boost, help_out
from rfcli.kernels.boosting.jobs import count_tasks, run_job
from rfcli.kernels.boosting.sampling import draw_features, noise_factor
from rfcli.kernels.boosting.state import (
    CURVATURE_SIZE,
    GOING,
    GRADIENT_SIZE,
    GRADIENT_SQUARES,
    ROUNDING,
    SEARCH_JOBS,
)
from rfcli.kernels.draft import (
    ABOVE_ALL,
    add_children,
    batch_sizes,
    begin_tree,
    make_leaf,
    next_node,
)
from rfcli.kernels.runtime.jit import helper, inline, kernel, spliced
from rfcli.kernels.runtime.lanes import load, longs, store
from rfcli.kernels.runtime.memory import Longs
from rfcli.kernels.structs import GO_LEFT, GO_RIGHT

_SPLIT, _RATE, _NOTE_LEAVES = range(SEARCH_JOBS, SEARCH_JOBS + 3)
_NO_PARENT = -1
# Below so many rows, or additions and bins, for each thread, the main thread is faster alone.
_ROWS_PER_TASK, _WORK_PER_TASK = 256, 1024
# From so many rows for each thread on, it pays to merge the threads' histograms.
_ROWS_PER_HISTOGRAM = 1024
# As multiples of the mean curvature of a row.
_LEAST_CURVATURE, _CATEGORY_SMOOTHING = 1e-3, 10.0


@kernel
def boost_on_bins(
    bins: Bins, scratch: BinScratch, thread: int, first_tree: int, n_trees: int
) -> tuple[int, int, int, int, int, int, int]:
    """Return why boosting has ended, or GOING, and the sizes of the batch."""
    ending = GOING
    if thread:
        help_out(bins.booster, bins, scratch, _do_task, thread)
    else:
        ending = boost(bins.booster, bins, scratch, _grow_tree, _weigh_tree, first_tree, n_trees)
    return (ending, *batch_sizes(bins.booster.grown))


@inline
def _weigh_tree(bins: Bins) -> tuple[float, int]:
    return 1.0, GOING


@spliced
def _grow_tree(bins: Bins, scratch: BinScratch) -> int:
    booster, draft = bins.booster, bins.booster.draft
    _choose_units(bins)
    begin_tree(draft, 0)
    bins.parent, bins.smaller, bins.place = _NO_PARENT, 1, 0
    bins.sums_by_rows = _sums_by_rows(bins, bins.binned.n_rows)
    bins.n_raw, root = booster.rows.n_blocks, longs(0, 2)
    _run(bins, scratch, _SPLIT, bins.n_raw)
    for task in range(bins.n_raw):
        root += load(bins.root_cells, RESULT_STRIDE * task, 2)
    store(bins.node_cells, 0, root)
    _rate(bins, scratch, bins.binned.n_rows)
    while draft.n_pending:
        node = next_node(draft)
        cell = bins.node_cells[2 * node :]
        draft.weight[node] = count = count_of(bins, cell[1])
        booster.node_gradient[node] = cell[0] / bins.gradient_scale
        booster.node_curvature[node] = (cell[1] - count) / bins.curvature_scale
        booster.node_gain[node] = booster.node_rank[node] = 0.0
        if bins.node_column[node] < 0:
            make_leaf(draft, node, 1)
        else:
            _split(bins, scratch, node)
    _run(bins, scratch, _NOTE_LEAVES, booster.rows.n_blocks)
    return GOING


@inline
def _choose_units(bins: Bins) -> None:
    figures = bins.booster.figures
    bins.gradient_scale = _scale_for(figures[GRADIENT_SIZE])
    bins.curvature_scale = scale = _scale_for(figures[CURVATURE_SIZE])
    total = max(figures[CURVATURE_SIZE] * scale, 1.0)
    mean = total / bins.binned.n_rows
    bins.l2 = min(bins.booster.rules.l2 * scale, 1e100)
    bins.least_curvature, bins.category_smoothing = (
        _LEAST_CURVATURE * mean,
        _CATEGORY_SMOOTHING * mean,
    )
    bins.chance_gain = figures[GRADIENT_SQUARES] * bins.gradient_scale * bins.gradient_scale / total


@inline
def _scale_for(total: float) -> float:
    return float(2.0 ** (61 - math.frexp(max(total, 1e-280))[1]))


@helper
def _do_task(bins: Bins, scratch: BinScratch, task: int) -> None:
    booster = bins.booster
    if booster.job == _SPLIT:
        _send_and_add(bins, scratch, task)
    elif booster.job == _RATE:
        _rate_columns(bins, scratch, task)
    else:
        note_leaves(bins, scratch, task)


@spliced
def _run(bins: Bins, scratch: BinScratch, job: int, n_tasks: int) -> None:
    run_job(bins.booster, job, n_tasks, _do_task, bins, scratch)


@inline
def _child(bins: Bins, side: int) -> int:
    """The root counts as a right child, and its sibling is -1."""
    return side - 1 if bins.parent == _NO_PARENT else bins.booster.draft.left[bins.parent] + side


@inline
def _is_open(bins: Bins, node: int) -> bool:
    rules = bins.booster.rules
    return bool(
        node >= 0
        and bins.booster.draft.depth[node] < rules.max_depth
        and count_of(bins, bins.node_cells[2 * node + 1]) >= 2 * rules.least_rows
    )


@inline
def _sums_by_rows(bins: Bins, n_rows: int) -> bool:
    n_dense, n_blocks = bins.binned.n_dense, bins.booster.rows.n_blocks
    if n_dense > BAND * n_blocks:
        return False
    return bool(n_dense <= GROUP * (n_blocks - 1) or n_rows >= _ROWS_PER_HISTOGRAM * n_blocks)


@spliced
def _split(bins: Bins, scratch: BinScratch, node: int) -> None:
    booster, draft, cells = bins.booster, bins.booster.draft, bins.node_cells
    column, left = bins.node_column[node], draft.n_nodes
    draft.feature[node] = booster.node_feature[node] = feature = bins.binned.feature[column]
    bins.parent, bins.place = node, draft.n_pending
    sums, n_known = summed_at(bins, bins.place, column), bins.binned.n_known[column]
    if booster.is_categorical[feature]:
        cells[2 * left], cells[2 * left + 1] = record_subset(bins, scratch, node, sums, n_known)
    else:
        cells[2 * left], cells[2 * left + 1] = _record_cut(bins, node, sums, n_known)
    store(cells, 2 * left + 2, load(cells, 2 * node, 2) - load(cells, 2 * left, 2))
    gain = worth_unsplit(bins, left) + worth_unsplit(bins, left + 1) - worth_unsplit(bins, node)
    booster.node_gain[node] = (
        gain / bins.gradient_scale * bins.curvature_scale / bins.gradient_scale
    )
    booster.node_rank[node] = gain * gain
    add_children(draft, node, 0, 0, 0)  # their rows are in `spans`
    bins.node_column[left] = bins.node_column[left + 1] = -1
    bins.is_moved[node] = _is_open(bins, left) or _is_open(bins, left + 1)
    if not bins.is_moved[node]:
        return
    n_left, n_right = count_of(bins, cells[2 * left + 1]), count_of(bins, cells[2 * left + 3])
    bins.smaller, n_smaller = n_right < n_left, min(n_left, n_right)
    bins.n_raw = count_tasks(booster, n_left + n_right, _ROWS_PER_TASK)
    bins.sums_by_rows = _sums_by_rows(bins, n_smaller)
    _run(bins, scratch, _SPLIT, bins.n_raw)
    _rate(bins, scratch, n_smaller)


@inline
def _record_cut(bins: Bins, node: int, sums: tuple[Longs, Longs], n_known: int) -> tuple[int, int]:
    """Return the left child's cell."""
    draft, total = bins.booster.draft, bins.node_cells[2 * node + 1]
    feature = draft.feature[node]
    direction = bins.booster.rules.direction[feature]
    first, is_missing_left, gradient, curvature = best_cut(bins, node, direction, sums, n_known)
    last = first  # the cut goes to the middle of the bins that the node lacks
    while last + 1 < n_known and sums[1][last + 1] == sums[1][first]:
        last += 1
    is_missing_alone = last == n_known - 1
    bins.node_last_left[node] = cut = last if is_missing_alone else (first + last) // 2
    edges = bins.binned.edges[EDGE_STRIDE * feature :]
    draft.threshold[node] = ABOVE_ALL if is_missing_alone else edges[cut]
    if sums[1][n_known - 1] == total:  # none is missing here, so they follow the larger side
        is_missing_left = 2 * count_of(bins, curvature) > count_of(bins, total)
    draft.missing[node] = GO_LEFT if is_missing_left else GO_RIGHT
    return gradient, curvature


@spliced
def _send_and_add(bins: Bins, scratch: BinScratch, task: int) -> None:
    binned, node, total = bins.binned, _child(bins, bins.smaller), longs(0, 2)
    raw, n_dense = raw_of(bins, task), binned.n_dense if bins.sums_by_rows else 0
    for block in range(task, bins.booster.rows.n_blocks, bins.booster.n_tasks):
        if bins.parent == _NO_PARENT:
            list_root(bins, block)
        else:
            send_rows(bins, scratch, block, bins.parent)
        if n_dense or bins.parent == _NO_PARENT:
            total += add_dense(bins, raw, block, node, 0, min(BAND, n_dense))
        for low in range(BAND, n_dense, BAND):
            add_dense(
                bins, raw[2 * DENSE_STRIDE * low :], block, node, low, min(low + BAND, n_dense)
            )
        if binned.n_columns > binned.n_dense:
            add_sparse(bins, raw, block, node)
    store(bins.root_cells, RESULT_STRIDE * task, total)


@spliced
def _rate(bins: Bins, scratch: BinScratch, n_smaller: int) -> None:
    """Set `node_column` for both children."""
    booster, binned = bins.booster, bins.binned
    for side in range(2):
        if _is_open(bins, _child(bins, side)):
            draw_features(booster, _child(bins, side), bins.is_drawn[side * booster.n_features :])
    work = (0 if bins.sums_by_rows else n_smaller * binned.n_dense) + 2 * binned.bin_start[
        binned.n_columns
    ]
    _run(bins, scratch, _RATE, count_tasks(booster, work, _WORK_PER_TASK))
    for side in range(int(bins.parent == _NO_PARENT), 2):
        best, best_merit = -1, 0.0
        for task in range(booster.n_tasks):
            results = bins.results[RESULT_STRIDE * task + side :]
            merit, column = results[BEST_MERIT], int(results[BEST_COLUMN])
            if merit > best_merit or (merit == best_merit and column < best):
                best, best_merit = column, merit
        bins.node_column[_child(bins, side)] = best


@spliced
def _rate_columns(bins: Bins, scratch: BinScratch, task: int) -> None:
    """The task's share of the dense columns, and then of the sparse ones."""
    booster, node = bins.booster, _child(bins, bins.smaller)
    results, raw_start = bins.results[RESULT_STRIDE * task :], bins.binned.raw_start
    for side in range(2):
        results[BEST_MERIT + side], results[BEST_COLUMN + side] = 0.0, -1
    end_task = task + 1 if booster.n_tasks > 1 else booster.rows.n_blocks
    for is_sparse in range(2):
        low, high = (
            bins.task_columns[2 * task + is_sparse],
            bins.task_columns[2 * end_task + is_sparse],
        )
        is_added = is_sparse or bins.sums_by_rows
        for first in range(low, high, BAND):
            end, raw, n_raw, offset = min(first + BAND, high), raw_of(bins, 0), bins.n_raw, 0
            if not is_added:  # every band takes the same memory
                raw, n_raw, offset = raw_of(bins, task), 1, raw_start[first]
                for block in range(booster.rows.n_blocks):
                    add_dense(bins, raw, block, node, first, end)
            for column in range(first, end):
                sum_column(bins, column, raw[2 * (raw_start[column] - offset) :], n_raw, node)
                for side in range(2):
                    merit = _merit(bins, scratch, column, side)
                    if merit > results[BEST_MERIT + side]:
                        results[BEST_MERIT + side], results[BEST_COLUMN + side] = merit, column
            if not is_added:  # the columns that fill up the last group
                for place in range(
                    2 * DENSE_STRIDE * (end - first),
                    2 * DENSE_STRIDE * (end - first + (-end & GROUP - 1)),
                    8,
                ):
                    store(raw, place, longs(0, 8))


@inline
def _merit(bins: Bins, scratch: BinScratch, column: int, side: int) -> float:
    """What the column's best split of this child gains. Only a positive merit counts."""
    booster, node, feature = bins.booster, _child(bins, side), bins.binned.feature[column]
    if not (bins.is_drawn[side * booster.n_features + feature] and _is_open(bins, node)):
        return 0.0
    sums, n_known = summed_at(bins, bins.place + 1 - side, column), bins.binned.n_known[column]
    if booster.is_categorical[feature]:
        worth = subset_worth(bins, scratch, node, sums, n_known)
    else:
        worth = best_worth(bins, node, booster.rules.direction[feature], sums, n_known)
    gain = worth - worth_unsplit(bins, node) * (1.0 + ROUNDING)
    return gain * noise_factor(booster, node, feature)
