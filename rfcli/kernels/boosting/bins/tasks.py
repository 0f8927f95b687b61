"""One thread's part in splitting a node and rating its children."""

from rfcli.kernels.boosting.bins.categories import subset_worth
from rfcli.kernels.boosting.bins.cuts import best_worth, count_of, worth_unsplit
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
    RESULT_STRIDE,
    Bins,
    BinScratch,
)
from rfcli.kernels.boosting.sampling import noise_factor
from rfcli.kernels.boosting.state import (
    ROUNDING,
    SEARCH_JOBS,
)
from rfcli.kernels.runtime.jit import helper, inline, spliced
from rfcli.kernels.runtime.lanes import longs, store

SPLIT, RATE, NOTE_LEAVES = range(SEARCH_JOBS, SEARCH_JOBS + 3)
NO_PARENT = -1


@helper
def do_task(bins: Bins, scratch: BinScratch, task: int) -> None:
    booster = bins.booster
    if booster.job == SPLIT:
        _send_and_add(bins, scratch, task)
    elif booster.job == RATE:
        _rate_columns(bins, scratch, task)
    else:
        note_leaves(bins, scratch, task)


@inline
def child(bins: Bins, side: int) -> int:
    """The root counts as a right child, and its sibling is -1."""
    return side - 1 if bins.parent == NO_PARENT else bins.booster.draft.left[bins.parent] + side


@inline
def is_open(bins: Bins, node: int) -> bool:
    rules = bins.booster.rules
    return bool(
        node >= 0
        and bins.booster.draft.depth[node] < rules.max_depth
        and count_of(bins, bins.node_cells[2 * node + 1]) >= 2 * rules.least_rows
    )


@spliced
def _send_and_add(bins: Bins, scratch: BinScratch, task: int) -> None:
    binned, node, total = bins.binned, child(bins, bins.smaller), longs(0, 2)
    raw, n_dense = raw_of(bins, task), binned.n_dense if bins.sums_by_rows else 0
    for block in range(task, bins.booster.rows.n_blocks, bins.booster.n_tasks):
        if bins.parent == NO_PARENT:
            list_root(bins, block)
        else:
            send_rows(bins, scratch, block, bins.parent)
        if n_dense or bins.parent == NO_PARENT:
            total += add_dense(bins, raw, block, node, 0, min(BAND, n_dense))
        for low in range(BAND, n_dense, BAND):
            add_dense(
                bins, raw[2 * DENSE_STRIDE * low :], block, node, low, min(low + BAND, n_dense)
            )
        if binned.n_columns > binned.n_dense:
            add_sparse(bins, raw, block, node)
    store(bins.root_cells, RESULT_STRIDE * task, total)


@spliced
def _rate_columns(bins: Bins, scratch: BinScratch, task: int) -> None:
    """The task's share of the dense columns, and then of the sparse ones."""
    booster, node = bins.booster, child(bins, bins.smaller)
    results, raw_start = bins.results[RESULT_STRIDE * task :], bins.binned.raw_start
    for side in range(2):
        results[BEST_MERIT + side], results[BEST_COLUMN + side] = 0.0, -1
    end_task = task + 1 if booster.n_tasks > 1 else booster.rows.n_blocks
    for is_sparse in range(2):
        bounds = bins.task_columns[is_sparse:]
        low, high = bounds[2 * task], bounds[2 * end_task]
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


@inline
def _merit(bins: Bins, scratch: BinScratch, column: int, side: int) -> float:
    """What the column's best split of this child gains. Only a positive merit counts."""
    booster, node, feature = bins.booster, child(bins, side), bins.binned.feature[column]
    if not (bins.is_drawn[side * booster.n_features + feature] and is_open(bins, node)):
        return 0.0
    sums, n_known = summed_at(bins, bins.place + 1 - side, column), bins.binned.n_known[column]
    if booster.is_categorical[feature]:
        worth = subset_worth(bins, scratch, node, sums, n_known)
    else:
        worth = best_worth(bins, node, booster.rules.direction[feature], sums, n_known)
    gain = worth - worth_unsplit(bins, node) * (1.0 + ROUNDING)
    return gain * noise_factor(booster, node, feature)
