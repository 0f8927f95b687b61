"""The passes over the rows: weigh them, fill histograms, and send them to the children."""

import math
from typing import Any

from rfcli.kernels.boosting.grid.state import (
    COUNT,
    IS_SIGNAL,
    LEAST_BOOST,
    MAGNITUDE,
    N_KINDS,
    RESULT_STRIDE,
    SQUARES,
    WEIGHT,
    Grid,
    GridScratch,
)
from rfcli.kernels.boosting.sampling import bag_of, copies_of
from rfcli.kernels.boosting.state import ROUNDING
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    floats,
    four_floats,
    larger,
    load,
    smaller,
    store,
    to_floats,
    to_ints,
)
from rfcli.kernels.runtime.memory import Floats, Ints, Longs, prefetch

# Rows are taken in strips that stay in the cache, and features in bands of up to this many.
STRIP_ROWS, BAND_FEATURES = 64, 48
# A pass reads up to eight features at once. With fewer, it reads on into the next row to no effect.
LANES = 8
_CACHED_VALUES = 1 << 20


@inline
def node_span(grid: Grid, block: int) -> Longs:
    """Starts with the start and end of the node's rows in this block."""
    return grid.spans[grid.span_stride * block + 2 * grid.job.place :]


@inline
def rounded(term: Any, rounder: float) -> Any:
    return term + rounder - rounder


@inline
def blur(grid: Grid) -> float:
    """How far rounding may have moved a share of the weight."""
    root = grid.node_cells
    return float(ROUNDING + grid.job.rounder * 2.0**-52 * root[COUNT] / root[WEIGHT])


@inline
def extremes_size(grid: Grid) -> int:
    return 2 * max(grid.events.n_features, LANES)


@helper
def weigh_rows(grid: Grid, task: int) -> None:
    """Begin a tree in this block, after AdaBoost has applied the last. The results start with the
    block's cell."""
    booster, events, job, cells = grid.booster, grid.events, grid.job, grid.cells
    used, kinds, squares, row_factor = events.used, events.kind, grid.squares, grid.row_factor
    factors, leaf, rows, rounder = grid.factors, booster.leaf, grid.rows, job.rounder
    weights, is_weighted = booster.rows.weight, booster.rows.is_weighted
    is_gradient, is_bagged, bag = grid.is_gradient, booster.rules.is_bagged, bag_of(booster)
    gradients, gradient_scale, curvature_scale = (
        booster.gradients,
        job.gradient_scale,
        job.curvature_scale,
    )
    rounders, applies = four_floats(0.0, rounder, rounder, rounder), job.applies_factors
    total, magnitude, least = floats(0.0, 4), 0.0, math.inf
    span = node_span(grid, task)
    span[0], span[1] = events.block_start[task], events.block_start[task + 1]
    for position in range(span[0], span[1]):
        rows[position] = row = used[position]
        weight, copies = weights[row] if is_weighted else 1.0, float(copies_of(bag, row))
        if is_gradient:
            gradient = gradients[2 * row] * gradient_scale
            cell = four_floats(1.0, weight, gradient, gradients[2 * row + 1] * curvature_scale)
            squares[row] = rounded(copies * gradient * gradient / weight, rounder)
        else:
            # As in TMVA, AdaBoost reweights only the events of the last bag.
            if applies and (not is_bagged or cells[4 * row + COUNT] > 0.0):
                row_factor[row] *= factors[N_KINDS * leaf[row] + kinds[row]]
            weight, least = weight * row_factor[row], min(least, row_factor[row])
            # This is 0 or 1 and enters as a factor, since a branch on it could not be predicted.
            is_signal = float(kinds[row] & IS_SIGNAL)
            cell = four_floats(1.0, weight, weight * is_signal, weight * (1.0 - is_signal))
        cell = rounded(cell * copies, rounders)
        store(cells, 4 * row, cell)
        total += cell
        magnitude += rounded(abs(weight), rounder)
    results = grid.results[RESULT_STRIDE * task :]
    store(results, 0, total)
    results[MAGNITUDE], results[LEAST_BOOST] = magnitude, least
    if is_bagged:  # as in TMVA, a grid spans the node's rows in the bag
        extremes, own, n_own = _new_extremes(grid, task), rows[span[0] :], span[1] - span[0]
        if events.is_single:
            _widen(grid, extremes, events.singles, own, n_own)
        else:
            _widen(grid, extremes, events.doubles, own, n_own)


@inline
def _new_extremes(grid: Grid, task: int) -> Floats:
    """The task's, for two nodes that have no rows yet."""
    half = extremes_size(grid) // 2
    extremes = grid.task_extremes[4 * half * task :]
    for part in range(4):
        for i in range(half):
            extremes[part * half + i] = -math.inf if part & 1 else math.inf
    return extremes


@inline
def grid_slots(values: Lanes, origin: Lanes, density: Lanes, n_cuts: float) -> Lanes:
    """Each value's slot, less 1. Thresholds are derived from this, so rounding cannot part them."""
    return to_ints(larger(smaller(n_cuts, (values - origin) * density), -1.0))


@helper
def sum_rows(grid: Grid, scratch: GridScratch, task: int) -> None:
    """Fill in the task's histogram."""
    events, n_bands = grid.events, grid.n_bands
    size = 4 * (grid.n_cuts + 2)
    histogram = grid.histograms[size * events.n_features * task :]
    for band in range(n_bands):
        low, high = events.n_features * band // n_bands, events.n_features * (band + 1) // n_bands
        for place in range(size * low, size * high, 4):
            store(histogram, place, floats(0.0, 4))
        for block in range(task, events.n_blocks, grid.booster.n_tasks):
            if events.is_single:
                _add_rows(grid, scratch, events.singles, histogram, block, low, high)
            else:
                _add_rows(grid, scratch, events.doubles, histogram, block, low, high)


@helper
def _add_rows(
    grid: Grid, scratch: GridScratch, x: Any, histogram: Floats, block: int, low: int, high: int
) -> None:
    """For the features from `low` to `high`."""
    n_features, n_cuts = grid.events.n_features, grid.n_cuts
    rows, cells, places = grid.rows, grid.cells, scratch.cell_places
    is_large = grid.events.n_used * n_features > _CACHED_VALUES
    start, end = node_span(grid, block)[0], node_span(grid, block)[1]
    for strip in range(start, end, STRIP_ROWS):
        strip_rows, n_rows = rows[strip:], min(STRIP_ROWS, end - strip)
        for group in range(low, high, 4):
            first = max(low, min(group, high - 4))
            origin, density = load(grid.origin, first, 4), load(grid.density, first, 4)
            first_place = load(grid.first_place, first, 4)
            for i in range(n_rows):
                values = to_floats(load(x, strip_rows[i] * n_features + first, 4))
                slots = grid_slots(values, origin, density, float(n_cuts))
                store(places, i * BAND_FEATURES + first - low, (slots + first_place) * 4)
        n_ahead = end - strip - STRIP_ROWS if is_large else 0
        for i in range(n_rows):
            if i < n_ahead:
                ahead = strip_rows[i + STRIP_ROWS]
                prefetch(cells, 4 * ahead)
                for feature in range(low, high + 7, 8):
                    prefetch(x, ahead * n_features + feature)
            cell, row_places = load(cells, 4 * strip_rows[i], 4), places[i * BAND_FEATURES :]
            for feature in range(0, high - low - 1, 2):
                _add_cell(histogram, row_places[feature], cell)
                _add_cell(histogram, row_places[feature + 1], cell)
            if (high - low) & 1:
                _add_cell(histogram, row_places[high - low - 1], cell)


@inline
def _add_cell(cells: Floats, place: int, cell: Lanes) -> None:
    store(cells, place, load(cells, place, 4) + cell)


@helper
def split_rows(grid: Grid, scratch: GridScratch, task: int) -> None:
    """Stack the children's spans, the left on top, and find the open children's extremes."""
    events, extremes, squares = grid.events, _new_extremes(grid, task), 0.0
    for block in range(task, events.n_blocks, grid.booster.n_tasks):
        if events.is_single:
            squares += _split_block(grid, scratch, events.singles, extremes, block)
        else:
            squares += _split_block(grid, scratch, events.doubles, extremes, block)
    grid.results[RESULT_STRIDE * task + SQUARES] = squares


@helper
def _split_block(grid: Grid, scratch: GridScratch, x: Any, extremes: Floats, block: int) -> float:
    """Return the sum of its rows' `squares`."""
    job, size = grid.job, extremes_size(grid)
    rows, rights, squares, sides = grid.rows, grid.spare_rows, grid.squares, scratch.sides
    is_gradient, span = grid.is_gradient, node_span(grid, block)
    start, end, total = span[0], span[1], 0.0
    left_end = right_end = start
    for strip in range(start, end, 4 * STRIP_ROWS):
        left_start, right_start = left_end, right_end
        strip_rows, n_rows = rows[strip:], min(4 * STRIP_ROWS, end - strip)
        _choose_sides(grid, x, strip_rows, n_rows, sides)
        if is_gradient:
            for i in range(n_rows):
                total += squares[strip_rows[i]]
        if not (job.is_left_open or job.is_right_open):
            continue
        for i in range(n_rows):
            # Write to both lists and advance one: a branch here could not be predicted.
            row, side = strip_rows[i], sides[i]
            rows[left_end] = rights[right_end] = row
            left_end += 1 - side
            right_end += side
        if job.is_left_open and left_end > left_start:
            _widen(grid, extremes, x, rows[left_start:], left_end - left_start)
        if job.is_right_open and right_end > right_start:
            _widen(grid, extremes[size:], x, rights[right_start:], right_end - right_start)
    source, target = rights[start:], rows[left_end:]
    if job.is_right_open:
        for i in range(right_end - start):
            target[i] = source[i]
    span[0], span[1], span[2], span[3] = left_end, end, start, left_end
    return total


@inline
def _choose_sides(grid: Grid, x: Any, rows: Ints, n_rows: int, sides: Ints) -> None:
    """0 is left and 1 right. Also note the child in `leaf`."""
    job, leaf, n_features = grid.job, grid.booster.leaf, grid.events.n_features
    column, threshold, left = x[job.feature :], job.threshold, job.left
    if grid.booster.is_categorical[job.feature]:
        for i in range(n_rows):
            value = column[rows[i] * n_features]
            is_left = grid.goes_left[int(value)] if value == value else job.is_missing_left
            sides[i], leaf[rows[i]] = 1 - is_left, left + 1 - is_left
    elif job.is_missing_left:  # no comparison with NaN holds
        for i in range(n_rows):
            side = column[rows[i] * n_features] > threshold
            sides[i], leaf[rows[i]] = side, left + side
    else:
        for i in range(n_rows):
            side = not column[rows[i] * n_features] <= threshold
            sides[i], leaf[rows[i]] = side, left + side


@inline
def _widen(grid: Grid, extremes: Floats, x: Any, rows: Ints, n_rows: int) -> None:
    """To those of these rows that are in the bag."""
    n_features, cells, is_bagged = grid.events.n_features, grid.cells, grid.booster.rules.is_bagged
    start = 0
    while is_bagged and start < n_rows and cells[4 * rows[start] + COUNT] == 0.0:
        start += 1
    if start == n_rows:
        return
    for group in range(0, n_features, LANES):
        first = max(0, min(group, n_features - LANES))
        values = load(x, rows[0] * n_features + first, 8)
        lowest, highest = larger(values, math.inf), smaller(values, -math.inf)  # in x's own type
        for i in range(start, n_rows):
            # One that is in the bag stands in for the others, which spares a branch.
            is_out = is_bagged and cells[4 * rows[i] + COUNT] == 0.0
            values = load(x, rows[start if is_out else i] * n_features + first, 8)
            lowest, highest = smaller(values, lowest), larger(values, highest)
        second = max(n_features, LANES) + first
        store(extremes, first, smaller(to_floats(lowest), load(extremes, first, 8)))
        store(extremes, second, larger(to_floats(highest), load(extremes, second, 8)))
