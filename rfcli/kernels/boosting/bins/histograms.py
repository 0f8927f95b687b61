"""Add a node's rows up by bin, and turn that into running sums for the node and its sibling."""

from rfcli.kernels.boosting.bins.rows import list_at, span_of
from rfcli.kernels.boosting.bins.state import (
    DENSE_STRIDE,
    END,
    GROUP,
    START,
    Bins,
)
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    every,
    floats,
    interleave,
    lane_sum,
    load,
    longs,
    repeat_last,
    running_sum,
    store,
    to_longs,
)
from rfcli.kernels.runtime.memory import Floats, Ints, Longs, prefetch

_ROWS_AHEAD = 16


@inline
def raw_of(bins: Bins, task: int) -> Longs:
    return bins.raw[task * bins.raw_size :]


@inline
def summed_at(bins: Bins, place: int, column: int) -> tuple[Longs, Longs]:
    """The running sums of the gradients, and those of the curvatures and counts."""
    bin_start = bins.binned.bin_start
    n_bins = bin_start[bins.binned.n_columns]
    gradients = bins.summed[2 * n_bins * place + bin_start[column] :]
    return gradients, gradients[n_bins:]


@inline
def _cell_units(bins: Bins) -> tuple[Lanes, Lanes, Lanes]:
    unit = 1 << bins.count_bits
    return (
        interleave(floats(bins.gradient_scale, 1), floats(bins.curvature_scale, 1)),
        interleave(longs(0, 1), longs(unit >> 1, 1)),
        interleave(longs(-1, 1), longs(-unit, 1)),
    )


@inline
def _cell_of_row(gradients: Floats, row: int, units: tuple[Lanes, Lanes, Lanes]) -> Lanes:
    """The curvature is rounded to whole units, which frees the bits below for a count of 1."""
    scales, half, kept = units
    count = interleave(longs(0, 1), longs(1, 1))
    return to_longs(load(gradients, 2 * row, 2) * scales) + half & kept | count


@inline
def _rows_of(bins: Bins, block: int, node: int) -> tuple[Ints, int]:
    span = span_of(bins, block, node)
    return list_at(bins, bins.booster.draft.depth[node])[span[START] :], span[END] - span[START]


@helper
def add_dense(bins: Bins, raw: Longs, block: int, node: int, low: int, high: int) -> Lanes:
    """For the columns from `low` to `high`, at the start of `raw`. Return the rows' total cell."""
    gradients, units, total = bins.booster.gradients, _cell_units(bins), longs(0, 2)
    codes, width = bins.binned.by_row[low:], bins.binned.n_dense
    n_groups, n_left_over = (high - low) // GROUP, (high - low) % GROUP
    rows, n_rows = _rows_of(bins, block, node)
    for i in range(n_rows):
        ahead = rows[min(i + _ROWS_AHEAD, n_rows - 1)]
        prefetch(gradients, 2 * ahead)
        prefetch(codes, ahead * width)
        prefetch(codes, ahead * width + high - low - 1)
        cell, own, cells = _cell_of_row(gradients, rows[i], units), codes[rows[i] * width :], raw
        total += cell
        for _ in range(n_groups):
            for column in range(GROUP):
                _add_cell(cells, 2 * (DENSE_STRIDE * column + own[column]), cell)
            own, cells = own[GROUP:], cells[2 * DENSE_STRIDE * GROUP :]
        for column in range(GROUP - 1):
            if column < n_left_over:
                _add_cell(cells, 2 * (DENSE_STRIDE * column + own[column]), cell)
    return total


@helper
def add_sparse(bins: Bins, raw: Longs, block: int, node: int) -> None:
    gradients, units = bins.booster.gradients, _cell_units(bins)
    entries, entry_start = bins.binned.entries, bins.binned.entry_start
    rows, n_rows = _rows_of(bins, block, node)
    for i in range(n_rows):
        ahead = rows[min(i + _ROWS_AHEAD, n_rows - 1)]
        prefetch(gradients, 2 * ahead)
        prefetch(entry_start, ahead)
        prefetch(entries, entry_start[rows[min(i + _ROWS_AHEAD // 2, n_rows - 1)]])
        cell = _cell_of_row(gradients, rows[i], units)
        for entry in range(entry_start[rows[i]], entry_start[rows[i] + 1]):
            _add_cell(raw, entries[entry], cell)


@inline
def _add_cell(raw: Longs, place: int, cell: Lanes) -> None:
    store(raw, place, load(raw, place, 2) + cell)


@inline
def sum_column(bins: Bins, column: int, raw: Longs, n_raw: int, node: int) -> None:
    """Take the column from the start of `raw`, and from the `n_raw - 1` raw histograms after it.

    They are the smaller child's, `node`. The right child's sums replace the parent's, and the left
    child's go one place up.
    """
    binned = bins.binned
    n_bins = binned.bin_start[column + 1] - binned.bin_start[column]
    for task in range(1, n_raw):
        other = raw[task * bins.raw_size :]
        for place in range(0, 2 * n_bins, 8):
            store(raw, place, load(raw, place, 8) + load(other, place, 8))
            store(other, place, longs(0, 8))
    if column >= binned.n_dense:
        found = longs(0, 8)
        for place in range(0, 2 * n_bins, 8):
            found += load(raw, place, 8)
        common = raw[2 * binned.common[column] :]
        common[0] = bins.node_cells[2 * node] - lane_sum(every(found, 0, 2))
        common[1] = bins.node_cells[2 * node + 1] - lane_sum(every(found, 1, 2))
    parent = summed_at(bins, bins.place, column)
    smaller = summed_at(bins, bins.place + 1 - bins.smaller, column)
    larger = summed_at(bins, bins.place + bins.smaller, column)
    gradients = curvatures = longs(0, 8)
    for code in range(0, n_bins, 8):
        cells = load(raw, 2 * code, 16)
        store(raw, 2 * code, longs(0, 16))
        gradients = repeat_last(gradients) + running_sum(every(cells, 0, 2))
        curvatures = repeat_last(curvatures) + running_sum(every(cells, 1, 2))
        others = load(parent[0], code, 8) - gradients, load(parent[1], code, 8) - curvatures
        store(smaller[0], code, gradients)
        store(smaller[1], code, curvatures)
        store(larger[0], code, others[0])
        store(larger[1], code, others[1])
