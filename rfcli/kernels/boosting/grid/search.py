"""Rate each feature's best split of the node, and record the winner's in the draft."""

import math
import sys

from rfcli.kernels.boosting.grid.coded import fill_slots, order_categories, subset_merit
from rfcli.kernels.boosting.grid.cuts import best_cut
from rfcli.kernels.boosting.grid.rows import extremes_size, grid_slots
from rfcli.kernels.boosting.grid.state import COUNT, Grid, GridScratch
from rfcli.kernels.draft import ABOVE_ALL, cut_between, midpoint
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import floats, lane_max, load, store
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.sorting import sort_keys
from rfcli.kernels.structs import GO_LEFT, GO_RIGHT

_LARGEST = sys.float_info.max


@inline
def lay_grids(grid: Grid) -> None:
    """Evenly spaced cuts between each feature's extremes in the node."""
    extremes, second = grid.job.extremes, extremes_size(grid) // 2
    half_cells = (grid.n_cuts + 1) / 2
    for feature in range(grid.events.n_features):
        low, high = extremes[feature], extremes[second + feature]
        density = half_cells / (high * 0.5 - low * 0.5)  # their difference could overflow
        grid.origin[feature] = low
        grid.density[feature] = min(density, _LARGEST) if high > low else 0.0


@inline
def _grid_cells(grid: Grid, feature: int, task: int) -> Floats:
    place = task * grid.events.n_features + feature
    return grid.histograms[4 * (grid.n_cuts + 2) * place :]


@helper
def _slots_of(grid: Grid, scratch: GridScratch, feature: int) -> tuple[Floats, int]:
    column = grid.events.column_of[feature]
    if column < 0:
        return _grid_cells(grid, feature, 0), grid.n_cuts + 2
    fill_slots(grid, scratch, column)
    if grid.booster.is_categorical[feature]:
        order_categories(grid, scratch)
    return scratch.slots, scratch.n_slots


@inline
def _best_cut(grid: Grid, feature: int, slots: Floats, n_slots: int) -> tuple[float, int, bool]:
    direction = grid.booster.rules.direction[feature]
    return best_cut(grid.job, grid.criterion, direction, slots, n_slots)


@helper
def rate_feature(grid: Grid, scratch: GridScratch, feature: int, n_histograms: int) -> None:
    slots, n_slots = _slots_of(grid, scratch, feature)
    column = grid.events.column_of[feature]
    if column < 0:  # add up the threads' histograms
        for task in range(1, n_histograms):
            part = _grid_cells(grid, feature, task)
            for place in range(0, 4 * n_slots, 4):
                store(slots, place, load(slots, place, 4) + load(part, place, 4))
    gain, last_left, _ = _best_cut(grid, feature, slots, n_slots)
    if gain > 0.0 and grid.booster.is_categorical[feature]:
        gain = subset_merit(grid, scratch, column, gain, last_left)
    grid.merit[feature] = gain


@helper
def record_split(grid: Grid, scratch: GridScratch, index: int, feature: int) -> float:
    """Set the node's test and the cells of its children to be. Return the gain."""
    draft, events = grid.booster.draft, grid.events
    slots, n_slots = _slots_of(grid, scratch, feature)
    gain, last_left, is_missing_left = _best_cut(grid, feature, slots, n_slots)
    # Each side is summed by itself, so that a class that it lacks has a weight of exactly 0.
    children = grid.node_cells[4 * draft.n_nodes :]
    store(children, 0, floats(0.0, 8))
    for slot in range(1, n_slots):
        side = 4 if slot > last_left else 0
        store(children, side, load(children, side, 4) + load(slots, 4 * slot, 4))
    is_missing_alone = children[4 + COUNT] == 0.0
    side = 0 if is_missing_left else 4
    store(children, side, load(children, side, 4) + load(slots, 0, 4))

    draft.feature[index], column = feature, events.column_of[feature]
    if not slots[COUNT] > 0.0:
        is_missing_left = children[COUNT] > children[4 + COUNT]
    draft.missing[index] = GO_LEFT if is_missing_left else GO_RIGHT
    if grid.booster.is_categorical[feature]:
        _record_subset(grid, scratch, index, last_left)
    elif is_missing_alone:
        draft.threshold[index] = ABOVE_ALL
    elif column < 0:
        draft.threshold[index] = _grid_threshold(grid, feature, last_left)
    else:
        values = events.columns.values[events.columns.value_start[column] :]
        below, above = scratch.slot_code[last_left], scratch.slot_code[last_left + 1]
        draft.threshold[index] = cut_between(values[below], values[above])
    return gain


@inline
def _grid_threshold(grid: Grid, feature: int, last_left: int) -> float:
    """The largest value that falls in that slot, by bisection."""
    origin, density = floats(grid.origin[feature], 1), floats(grid.density[feature], 1)
    low: float = grid.origin[feature]
    high = grid.job.extremes[extremes_size(grid) // 2 + feature]
    while midpoint(low, high) > low:
        middle = midpoint(low, high)
        slot = 1 + lane_max(grid_slots(floats(middle, 1), origin, density, grid.n_cuts))
        low, high = (middle, high) if slot <= last_left else (low, middle)
    return low


@inline
def _record_subset(grid: Grid, scratch: GridScratch, index: int, last_left: int) -> None:
    """The smaller side is kept and goes left, so categories that the node lacks join the larger."""
    draft, columns, keys = grid.booster.draft, grid.events.columns, scratch.sorter.keys
    values = columns.values[columns.value_start[grid.events.column_of[draft.feature[index]]] :]
    children = grid.node_cells[4 * draft.n_nodes :]
    first, end = 1, last_left + 1
    if children[COUNT] > children[4 + COUNT]:
        larger_side = load(children, 0, 4)
        store(children, 0, load(children, 4, 4))
        store(children, 4, larger_side)
        first, end = end, scratch.n_slots
    draft.threshold[index], draft.missing[index], n_known = 0.0, GO_RIGHT, 0
    for slot in range(first, end):
        category = values[scratch.slot_code[slot]]
        if math.isnan(category):
            draft.missing[index] = GO_LEFT
        else:
            keys[n_known] = int(category) << 32
            n_known += 1
    ordered = sort_keys(scratch.sorter, n_known)
    draft.member_start[index] = draft.n_members
    for i in range(n_known):
        draft.members[draft.n_members + i] = ordered[i] >> 32
    draft.n_members += n_known
    draft.member_end[index] = draft.n_members
