"""The passes over the rows: weigh them, fill histograms, and send them to the children."""

import math
from typing import Any

from rfcli.kernels.boosting.state import (
    COUNT,
    IS_SIGNAL,
    LEAST_BOOST,
    MAGNITUDE,
    MOST_COPIES,
    N_KINDS,
    RESULT_STRIDE,
    SQUARES,
    Booster,
    Scratch,
)
from rfcli.kernels.random import nth_uniform, tree_state
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    floats,
    four_floats,
    larger,
    load,
    mask_count,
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
_MOST_ODDS = 1e100
_CACHED_VALUES = 1 << 20


@inline
def node_span(booster: Booster, block: int) -> Longs:
    """Starts with the start and end of the node's rows in this block."""
    return booster.spans[booster.span_stride * block + 2 * booster.job.place :]


@inline
def rounded(term: Any, rounder: float) -> Any:
    return term + rounder - rounder


@inline
def extremes_size(booster: Booster) -> int:
    return 2 * max(booster.events.n_features, LANES)


@helper
def weigh_rows(booster: Booster, task: int) -> None:
    """Apply the last tree to this block, and begin the next. The results start with its cell."""
    events, rules, cells = booster.events, booster.rules, booster.cells
    row_factor = booster.row_factor
    used, kinds, weights, squares = events.used, events.kind, events.weight, booster.squares
    factors, leaf, rows, rounder = booster.factors, booster.leaf, booster.rows, booster.job.rounder
    is_gradient, is_bagged = rules.is_gradient, rules.is_bagged
    state, poisson = tree_state(rules.seed, booster.job.tree), load(rules.poisson, 0, MOST_COPIES)
    rounders = four_floats(0.0, rounder, rounder, rounder)
    total, magnitude, least = floats(0.0, 4), 0.0, math.inf
    applies = booster.job.applies_factors
    span = node_span(booster, task)
    span[0], span[1] = events.block_start[task], events.block_start[task + 1]
    for position in range(span[0], span[1]):
        rows[position] = row = used[position]
        is_signal, weight = float(kinds[row] & IS_SIGNAL), weights[row]
        factor = row_factor[row]
        # As in TMVA, AdaBoost reweights only the events of the last bag.
        if applies and (is_gradient or not is_bagged or cells[4 * row + COUNT] > 0.0):
            factor *= factors[N_KINDS * leaf[row] + kinds[row]]
        copies = float(mask_count(poisson <= nth_uniform(state, row + 1))) if is_bagged else 1.0
        # `is_signal` is 0 or 1 and enters as a factor, since a branch on it could not be predicted.
        if is_gradient:
            factor = min(max(factor, 1.0 / _MOST_ODDS), _MOST_ODDS)
            hit = 1.0 / (1.0 + factor)
            missed = weight * factor * hit
            # Negative weights could cancel the curvature, and make a leaf's step huge.
            curvature = abs(missed) * hit if rules.inverts_negative else missed * hit
            cell = four_floats(1.0, weight, missed * (2.0 * is_signal - 1.0), curvature)
            squares[row] = rounded(copies * missed * factor * hit, rounder)
        else:
            weight *= factor
            cell = four_floats(1.0, weight, weight * is_signal, weight * (1.0 - is_signal))
        cell = rounded(cell * copies, rounders)
        store(cells, 4 * row, cell)
        row_factor[row], least = factor, min(least, factor)
        total += cell
        magnitude += rounded(abs(weight), rounder)
    results = booster.results[RESULT_STRIDE * task :]
    store(results, 0, total)
    results[MAGNITUDE], results[LEAST_BOOST] = magnitude, least


@inline
def grid_slots(values: Lanes, origin: Lanes, density: Lanes, n_cuts: float) -> Lanes:
    """Each value's slot, less 1. Thresholds are derived from this, so rounding cannot part them."""
    return to_ints(larger(smaller(n_cuts, (values - origin) * density), -1.0))


@helper
def sum_rows(booster: Booster, scratch: Scratch, task: int) -> None:
    """Fill in the task's histogram."""
    events, n_bands = booster.events, booster.n_bands
    size = 4 * (booster.rules.n_cuts + 2)
    histogram = booster.histograms[size * events.n_features * task :]
    for band in range(n_bands):
        low, high = events.n_features * band // n_bands, events.n_features * (band + 1) // n_bands
        for place in range(size * low, size * high, 4):
            store(histogram, place, floats(0.0, 4))
        for block in range(task, events.n_blocks, booster.job.n_tasks):
            if events.is_single:
                _add_rows(booster, scratch, events.singles, histogram, block, low, high)
            else:
                _add_rows(booster, scratch, events.doubles, histogram, block, low, high)


@helper
def _add_rows(
    booster: Booster, scratch: Scratch, x: Any, histogram: Floats, block: int, low: int, high: int
) -> None:
    """For the features from `low` to `high`."""
    n_features, n_cuts = booster.events.n_features, booster.rules.n_cuts
    rows, cells, places = booster.rows, booster.cells, scratch.cell_places
    is_large = booster.events.n_used * n_features > _CACHED_VALUES
    start, end = node_span(booster, block)[0], node_span(booster, block)[1]
    for strip in range(start, end, STRIP_ROWS):
        strip_rows, n_rows = rows[strip:], min(STRIP_ROWS, end - strip)
        for group in range(low, high, 4):
            first = max(low, min(group, high - 4))
            origin, density = load(booster.origin, first, 4), load(booster.density, first, 4)
            first_place = load(booster.first_place, first, 4)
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
def split_rows(booster: Booster, scratch: Scratch, task: int) -> None:
    """Stack the children's spans, the left on top, and find the open children's extremes."""
    events, half = booster.events, extremes_size(booster) // 2
    extremes, squares = booster.task_extremes[4 * half * task :], 0.0
    for part in range(4):
        for i in range(half):
            extremes[part * half + i] = -math.inf if part & 1 else math.inf
    for block in range(task, events.n_blocks, booster.job.n_tasks):
        if events.is_single:
            squares += _split_block(booster, scratch, events.singles, extremes, block)
        else:
            squares += _split_block(booster, scratch, events.doubles, extremes, block)
    booster.results[RESULT_STRIDE * task + SQUARES] = squares


@helper
def _split_block(booster: Booster, scratch: Scratch, x: Any, extremes: Floats, block: int) -> float:
    """Return the sum of its rows' `squares`."""
    job, n_features, size = booster.job, booster.events.n_features, extremes_size(booster)
    rows, rights, squares, sides = booster.rows, booster.spare_rows, booster.squares, scratch.sides
    is_gradient, span = booster.rules.is_gradient, node_span(booster, block)
    start, end, total = span[0], span[1], 0.0
    left_end = right_end = start
    for strip in range(start, end, 4 * STRIP_ROWS):
        left_start, right_start = left_end, right_end
        strip_rows, n_rows = rows[strip:], min(4 * STRIP_ROWS, end - strip)
        _choose_sides(booster, x, strip_rows, n_rows, sides)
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
            _widen(extremes, x, n_features, rows[left_start:], left_end - left_start)
        if job.is_right_open and right_end > right_start:
            _widen(extremes[size:], x, n_features, rights[right_start:], right_end - right_start)
    source, target = rights[start:], rows[left_end:]
    if job.is_right_open:
        for i in range(right_end - start):
            target[i] = source[i]
    span[0], span[1], span[2], span[3] = left_end, end, start, left_end
    return total


@inline
def _choose_sides(booster: Booster, x: Any, rows: Ints, n_rows: int, sides: Ints) -> None:
    """0 is left and 1 right. Also note the child in `leaf`."""
    job, leaf, n_features = booster.job, booster.leaf, booster.events.n_features
    column, threshold, left = x[job.feature :], job.threshold, job.left
    if booster.events.is_categorical[job.feature]:
        for i in range(n_rows):
            value = column[rows[i] * n_features]
            is_left = booster.goes_left[int(value)] if value == value else job.is_missing_left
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
def _widen(extremes: Floats, x: Any, n_features: int, rows: Ints, n_rows: int) -> None:
    for group in range(0, n_features, LANES):
        first = max(0, min(group, n_features - LANES))
        values = load(x, rows[0] * n_features + first, 8)
        lowest, highest = larger(values, math.inf), smaller(values, -math.inf)  # in x's own type
        for i in range(n_rows):
            values = load(x, rows[i] * n_features + first, 8)
            lowest, highest = smaller(values, lowest), larger(values, highest)
        second = max(n_features, LANES) + first
        store(extremes, first, smaller(to_floats(lowest), load(extremes, first, 8)))
        store(extremes, second, larger(to_floats(highest), load(extremes, second, 8)))
