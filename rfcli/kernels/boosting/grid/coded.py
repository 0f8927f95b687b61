"""Slots for a feature that is given as codes: one for each value or category in the node."""

from rfcli.kernels.boosting.grid.cuts import impurity
from rfcli.kernels.boosting.grid.rows import node_span, rounded
from rfcli.kernels.boosting.grid.state import (
    COUNT,
    SIGNAL,
    SQUARED_ERROR,
    WEIGHT,
    Grid,
    GridScratch,
)
from rfcli.kernels.forest.categories import against_chance
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import floats, lane_max, load, store, take_words
from rfcli.kernels.sorting import POSITION_MASK, sort_by_score, sort_keys

# Codes are sorted, not swept, if the node has under one in so many of those in its range.
_SPARSE_RANGE = 8
# The merit of a convincing subset whose gain is lowered to nothing, as a share of that gain.
_LAST_RESORT = 1e-6


@inline
def _code(grid: Grid, column: int, position: int) -> int:
    columns = grid.events.columns
    width, codes = columns.width[column], columns.codes[columns.column_start[column] :]
    word: int = lane_max(take_words(codes, width, grid.rows, position, 1))
    return word & (1 << 8 * width) - 1


@helper
def fill_slots(grid: Grid, scratch: GridScratch, column: int) -> None:
    """In the order of the codes. Among categories, missing is one like the others."""
    columns, keys = grid.events.columns, scratch.sorter.keys
    rows, cells, sums = grid.rows, grid.cells, scratch.code_cells
    n_codes, lowest, highest = 0, 2**31, 0
    for block in range(grid.events.n_blocks):
        span = node_span(grid, block)
        for position in range(span[0], span[1]):
            code, cell = _code(grid, column, position), 4 * rows[position]
            keys[n_codes] = code << 32
            n_codes += (sums[4 * code + COUNT] == 0.0) & (cells[cell + COUNT] > 0.0)
            store(sums, 4 * code, load(sums, 4 * code, 4) + load(cells, cell, 4))
            lowest, highest = min(lowest, code), max(highest, code)
    is_sorted = n_codes * _SPARSE_RANGE < highest - lowest
    if is_sorted:
        keys = sort_keys(scratch.sorter, n_codes)
    slots, slot_code, n_slots = scratch.slots, scratch.slot_code, 1
    store(slots, 0, floats(0.0, 4))
    if columns.has_missing[column] and not columns.is_categorical[column]:
        store(slots, 0, load(sums, 0, 4))
        store(sums, 0, floats(0.0, 4))
    for i in range(n_codes if is_sorted else highest - lowest + 1):
        slot_code[n_slots] = code = keys[i] >> 32 if is_sorted else lowest + i
        store(slots, 4 * n_slots, load(sums, 4 * code, 4))
        n_slots += sums[4 * code + COUNT] > 0.0
        store(sums, 4 * code, floats(0.0, 4))
    scratch.n_slots = n_slots


@helper
def order_categories(grid: Grid, scratch: GridScratch) -> None:
    """By their means, so that a cut between two is the best subset, as in a forest."""
    job, slots, n_categories = grid.job, scratch.slots, scratch.n_slots - 1
    mean = job.cell[SIGNAL] / job.cell[WEIGHT]
    for category in range(n_categories):
        cell = slots[4 * category + 4 :]
        excess = cell[SIGNAL] - mean * cell[WEIGHT]
        # Negative weights can put a mean anywhere, or leave none. Far ones go to the ends.
        scratch.score[category] = excess / max(cell[WEIGHT], abs(excess) / 4.0, 1e-300)
    order = sort_by_score(scratch.sorter, scratch.score, n_categories)
    store(scratch.spare_slots, 0, floats(0.0, 4))
    for place in range(n_categories):
        slot = 1 + (order[place] & POSITION_MASK)
        store(scratch.spare_slots, 4 * place + 4, load(slots, 4 * slot, 4))
        scratch.spare_code[place + 1] = scratch.slot_code[slot]
    scratch.slots, scratch.spare_slots = scratch.spare_slots, scratch.slots
    scratch.slot_code, scratch.spare_code = scratch.spare_code, scratch.slot_code


@helper
def subset_merit(
    grid: Grid, scratch: GridScratch, column: int, gain: float, last_left: int
) -> float:
    """The gain, lowered in the proportion in which a forest lowers that of squared error."""
    job, cells, inverse = grid.job, grid.cells, scratch.inverse_weight
    weight, signal = job.cell[WEIGHT], job.cell[SIGNAL]
    left_weight = left_signal = by_chance = 0.0
    for slot in range(1, scratch.n_slots):
        cell = scratch.slots[4 * slot :]
        inverse[scratch.slot_code[slot]] = 1.0 / cell[WEIGHT] if cell[WEIGHT] > 0.0 else 0.0
        if slot <= last_left:
            left_weight += cell[WEIGHT]
            left_signal += cell[SIGNAL]
    for block in range(grid.events.n_blocks):
        span = node_span(grid, block)
        for position in range(span[0], span[1]):
            cell = cells[4 * grid.rows[position] :]
            excess = cell[SIGNAL] - signal / weight * cell[WEIGHT]
            term = excess * excess * inverse[_code(grid, column, position)]
            by_chance += rounded(min(term, abs(cell[WEIGHT])), job.rounder)
    fall = impurity(SQUARED_ERROR, weight, signal)
    fall -= impurity(SQUARED_ERROR, left_weight, left_signal)
    fall -= impurity(SQUARED_ERROR, weight - left_weight, signal - left_signal)
    lowered, is_convincing = against_chance(fall, by_chance, scratch.n_slots - 1)
    return gain * max(_LAST_RESORT, lowered / fall) if is_convincing and fall > 0.0 else 0.0
