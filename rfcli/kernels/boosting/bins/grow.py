"""Grow one tree, depth first. Both children of a split are rated together."""

import math

from rfcli.kernels.boosting.bins.categories import record_subset
from rfcli.kernels.boosting.bins.cuts import best_cut, count_of, worth_unsplit
from rfcli.kernels.boosting.bins.histograms import (
    summed_at,
)
from rfcli.kernels.boosting.bins.state import (
    BAND,
    BEST_COLUMN,
    BEST_MERIT,
    GROUP,
    RESULT_STRIDE,
    Bins,
    BinScratch,
)
from rfcli.kernels.boosting.bins.tasks import (
    NO_PARENT,
    NOTE_LEAVES,
    RATE,
    SPLIT,
    child,
    do_task,
    is_open,
)
from rfcli.kernels.boosting.driver import boost, help_out
from rfcli.kernels.boosting.jobs import count_tasks, run_job
from rfcli.kernels.boosting.sampling import draw_features
from rfcli.kernels.boosting.state import (
    CURVATURE_SIZE,
    GOING,
    GRADIENT_SIZE,
    GRADIENT_SQUARES,
)
from rfcli.kernels.draft import (
    ABOVE_ALL,
    add_children,
    batch_sizes,
    begin_tree,
    make_leaf,
    next_node,
)
from rfcli.kernels.runtime.jit import inline, kernel, spliced
from rfcli.kernels.runtime.lanes import load, longs, store
from rfcli.kernels.runtime.memory import Longs
from rfcli.kernels.structs import GO_LEFT, GO_RIGHT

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
        help_out(bins.booster, bins, scratch, do_task, thread)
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
    bins.parent, bins.smaller, bins.place = NO_PARENT, 1, 0
    bins.sums_by_rows = _sums_by_rows(bins, bins.binned.n_rows)
    bins.n_raw, root = booster.rows.n_blocks, longs(0, 2)
    _run(bins, scratch, SPLIT, bins.n_raw)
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
    _run(bins, scratch, NOTE_LEAVES, booster.rows.n_blocks)
    return GOING


@inline
def _choose_units(bins: Bins) -> None:
    figures = bins.booster.figures
    bins.gradient_scale = _scale_for(figures[GRADIENT_SIZE])
    bins.curvature_scale = scale = _scale_for(figures[CURVATURE_SIZE])
    total = max(figures[CURVATURE_SIZE] * scale, 1.0)
    mean = total / bins.binned.n_rows
    bins.l2 = min(bins.booster.rules.l2[bins.booster.output] * scale, 1e100)
    bins.least_curvature = _LEAST_CURVATURE * mean
    bins.category_smoothing = _CATEGORY_SMOOTHING * mean
    bins.chance_gain = figures[GRADIENT_SQUARES] * bins.gradient_scale * bins.gradient_scale / total


@inline
def _scale_for(total: float) -> float:
    return float(2.0 ** (61 - math.frexp(max(total, 1e-280))[1]))


@spliced
def _run(bins: Bins, scratch: BinScratch, job: int, n_tasks: int) -> None:
    run_job(bins.booster, job, n_tasks, do_task, bins, scratch)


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
    bins.is_moved[node] = is_open(bins, left) or is_open(bins, left + 1)
    if not bins.is_moved[node]:
        return
    n_left, n_right = count_of(bins, cells[2 * left + 1]), count_of(bins, cells[2 * left + 3])
    bins.smaller, n_smaller = n_right < n_left, min(n_left, n_right)
    bins.n_raw = count_tasks(booster, n_left + n_right, _ROWS_PER_TASK)
    bins.sums_by_rows = _sums_by_rows(bins, n_smaller)
    _run(bins, scratch, SPLIT, bins.n_raw)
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
    edges = bins.binned.edges[bins.binned.edge_start[feature] :]
    draft.threshold[node] = ABOVE_ALL if is_missing_alone else edges[cut]
    if sums[1][n_known - 1] == total:  # none is missing here, so they follow the larger side
        is_missing_left = 2 * count_of(bins, curvature) > count_of(bins, total)
    draft.missing[node] = GO_LEFT if is_missing_left else GO_RIGHT
    return gradient, curvature


@spliced
def _rate(bins: Bins, scratch: BinScratch, n_smaller: int) -> None:
    """Set `node_column` for both children."""
    booster, binned = bins.booster, bins.binned
    for side in range(2):
        if is_open(bins, child(bins, side)):
            draw_features(booster, child(bins, side), bins.is_drawn[side * booster.n_features :])
    n_additions = 0 if bins.sums_by_rows else n_smaller * binned.n_dense
    work = n_additions + 2 * binned.bin_start[binned.n_columns]
    _run(bins, scratch, RATE, count_tasks(booster, work, _WORK_PER_TASK))
    for side in range(int(bins.parent == NO_PARENT), 2):
        best, best_merit = -1, 0.0
        for task in range(booster.n_tasks):
            results = bins.results[RESULT_STRIDE * task + side :]
            merit, column = results[BEST_MERIT], int(results[BEST_COLUMN])
            if merit > best_merit or (merit == best_merit and column < best):
                best, best_merit = column, merit
        bins.node_column[child(bins, side)] = best
