"""Add a node's rows up by bin, and turn that into running sums for the node and its sibling."""

from rfcli.kernels.boosting.bins.rows import list_at, span_of
from rfcli.kernels.boosting.bins.state import (
    DENSE_STRIDE,
    END,
    GROUP,
    START,
    STRIP_ROWS,
    Bins,
    BinScratch,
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
from rfcli.kernels.runtime.memory import Bytes, Ints, Longs, prefetch

# From this many bytes of codes on, a node's rows are fetched ahead of their use.
_CACHED_BYTES = 1 << 19
_ROWS_AHEAD = 32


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


@helper
def add_rows(
    bins: Bins, scratch: BinScratch, raw: Longs, block: int, node: int, low: int, high: int, with_sparse: bool
) -> Lanes:
    """For the dense columns from `low` to `high`. Return the sum of the rows' cells."""
    binned, span, total = bins.binned, span_of(bins, block, node), longs(0, 2)
    rows = list_at(bins, bins.booster.draft.depth[node])
    for strip in range(span[START], span[END], STRIP_ROWS):
        n_rows = min(STRIP_ROWS, span[END] - strip)
        total += _fetch_strip(bins, scratch, rows[strip:], n_rows, span[END] - strip, low)
        for column in range(low, high, 2 * GROUP):
            codes, cells = binned.by_row[column:], raw[2 * DENSE_STRIDE * column :]
            if high - column > GROUP:
                _add_dense(scratch, codes, cells, n_rows, 2 * GROUP)
            else:
                _add_dense(scratch, codes, cells, n_rows, GROUP)
        if with_sparse:
            _add_sparse(bins, scratch, raw, rows[strip:], n_rows)
    return total


@inline
def _fetch_strip(bins: Bins, scratch: BinScratch, rows: Ints, n_rows: int, n_left: int, column: int) -> Lanes:
    gradients, cells, places = bins.booster.gradients, scratch.strip_cells, scratch.strip_places
    codes, width, unit = bins.binned.by_row[column:], bins.binned.row_width, 1 << bins.count_bits
    scales = interleave(floats(bins.gradient_scale, 1), floats(bins.curvature_scale, 1))
    # The curvature is rounded to whole units, which frees the bits below for a count of 1.
    half, kept = interleave(longs(0, 1), longs(unit >> 1, 1)), interleave(longs(-1, 1), longs(-unit, 1))
    one, total = interleave(longs(0, 1), longs(1, 1)), longs(0, 2)
    n_ahead = n_left - _ROWS_AHEAD if bins.binned.n_rows * (width + 16) > _CACHED_BYTES else 0
    for i in range(n_rows):
        row = rows[i]
        if i < n_ahead:
            prefetch(gradients, 2 * rows[i + _ROWS_AHEAD])
            prefetch(codes, row * width)
        cell = to_longs(load(gradients, 2 * row, 2) * scales) + half & kept | one
        store(cells, 2 * i, cell)
        places[i], total = row * width, total + cell
    return total


@inline
def _add_dense(scratch: BinScratch, codes: Bytes, raw: Longs, n_rows: int, n_columns: int) -> None:
    cells, places = scratch.strip_cells, scratch.strip_places
    for i in range(n_rows):
        cell, own = load(cells, 2 * i, 2), codes[places[i] :]
        for column in range(n_columns):
            _add_cell(raw, 2 * (DENSE_STRIDE * column + own[column]), cell)


@inline
def _add_sparse(bins: Bins, scratch: BinScratch, raw: Longs, rows: Ints, n_rows: int) -> None:
    cells, entries, entry_start = scratch.strip_cells, bins.binned.entries, bins.binned.entry_start
    for i in range(n_rows):
        prefetch(entry_start, rows[min(i + 16, n_rows - 1)])
        prefetch(entries, entry_start[rows[min(i + 8, n_rows - 1)]])
        cell = load(cells, 2 * i, 2)
        for entry in range(entry_start[rows[i]], entry_start[rows[i] + 1]):
            _add_cell(raw, entries[entry], cell)


@inline
def _add_cell(raw: Longs, place: int, cell: Lanes) -> None:
    store(raw, place, load(raw, place, 2) + cell)


@inline
def sum_column(bins: Bins, column: int, raw: Longs, n_raw: int, node: int) -> None:
    """Take the column out of `raw` and the `n_raw - 1` raw histograms after it.

    They are the smaller child's, `node`. The right child's sums replace the parent's, and the left
    child's go one place up.
    """
    binned = bins.binned
    raw, n_bins = raw[2 * binned.raw_start[column] :], binned.bin_start[column + 1] - binned.bin_start[column]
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
