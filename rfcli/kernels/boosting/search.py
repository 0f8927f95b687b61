"""Rate each feature's best split of the node, and record the winner's in the draft."""

import math
import sys

from rfcli.kernels.boosting.coded import fill_slots, order_categories, subset_merit
from rfcli.kernels.boosting.cuts import best_cut
from rfcli.kernels.boosting.rows import extremes_size, grid_slots
from rfcli.kernels.boosting.state import COUNT, Booster, Scratch
from rfcli.kernels.draft import ABOVE_ALL, cut_between, midpoint
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import floats, lane_max, load, store
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.sorting import sort_keys
from rfcli.kernels.structs import GO_HEAVIER, GO_LEFT, GO_RIGHT

_LARGEST = sys.float_info.max


@inline
def lay_grids(booster: Booster) -> None:
    """Evenly spaced cuts between each feature's extremes in the node."""
    extremes, second = booster.job.extremes, extremes_size(booster) // 2
    half_cells = (booster.rules.n_cuts + 1) / 2
    for feature in range(booster.events.n_features):
        low, high = extremes[feature], extremes[second + feature]
        density = half_cells / (high * 0.5 - low * 0.5)  # their difference could overflow
        booster.origin[feature] = low
        booster.density[feature] = min(density, _LARGEST) if high > low else 0.0


@inline
def _grid_cells(booster: Booster, feature: int, task: int) -> Floats:
    place = task * booster.events.n_features + feature
    return booster.histograms[4 * (booster.rules.n_cuts + 2) * place :]


@helper
def _slots_of(booster: Booster, scratch: Scratch, feature: int) -> tuple[Floats, int]:
    column = booster.events.column_of[feature]
    if column < 0:
        return _grid_cells(booster, feature, 0), booster.rules.n_cuts + 2
    fill_slots(booster, scratch, column)
    if booster.events.is_categorical[feature]:
        order_categories(booster, scratch)
    return scratch.slots, scratch.n_slots


@helper
def rate_feature(booster: Booster, scratch: Scratch, feature: int, n_histograms: int) -> None:
    slots, n_slots = _slots_of(booster, scratch, feature)
    column = booster.events.column_of[feature]
    if column < 0:  # add up the threads' histograms
        for task in range(1, n_histograms):
            part = _grid_cells(booster, feature, task)
            for place in range(0, 4 * n_slots, 4):
                store(slots, place, load(slots, place, 4) + load(part, place, 4))
    gain, last_left, _ = best_cut(booster.job, booster.rules.criterion, slots, n_slots)
    if gain > 0.0 and booster.events.is_categorical[feature]:
        gain = subset_merit(booster, scratch, column, gain, last_left)
    booster.merit[feature] = gain


@helper
def record_split(booster: Booster, scratch: Scratch, index: int, feature: int) -> float:
    """Set the node's test and the cells of its children to be. Return the gain."""
    draft, events = booster.draft, booster.events
    slots, n_slots = _slots_of(booster, scratch, feature)
    gain, last_left, is_missing_left = best_cut(
        booster.job, booster.rules.criterion, slots, n_slots
    )
    # Each side is summed by itself, so that a class that it lacks has a weight of exactly 0.
    children = booster.node_cells[4 * draft.n_nodes :]
    store(children, 0, floats(0.0, 8))
    for slot in range(1, n_slots):
        side = 4 if slot > last_left else 0
        store(children, side, load(children, side, 4) + load(slots, 4 * slot, 4))
    is_missing_alone = children[4 + COUNT] == 0.0
    side = 0 if is_missing_left else 4
    store(children, side, load(children, side, 4) + load(slots, 0, 4))

    draft.feature[index], column = feature, events.column_of[feature]
    has_missing = slots[COUNT] > 0.0
    draft.missing[index] = GO_LEFT if is_missing_left else GO_RIGHT if has_missing else GO_HEAVIER
    if events.is_categorical[feature]:
        _record_subset(booster, scratch, index, last_left)
    elif is_missing_alone:
        draft.threshold[index] = ABOVE_ALL
    elif column < 0:
        draft.threshold[index] = _grid_threshold(booster, feature, last_left)
    else:
        values = events.columns.values[events.columns.value_start[column] :]
        below, above = scratch.slot_code[last_left], scratch.slot_code[last_left + 1]
        draft.threshold[index] = cut_between(values[below], values[above])
    return gain


@inline
def _grid_threshold(booster: Booster, feature: int, last_left: int) -> float:
    """The largest value that falls in that slot, by bisection."""
    origin, density = floats(booster.origin[feature], 1), floats(booster.density[feature], 1)
    low: float = booster.origin[feature]
    high = booster.job.extremes[extremes_size(booster) // 2 + feature]
    while midpoint(low, high) > low:
        middle = midpoint(low, high)
        slot = 1 + lane_max(grid_slots(floats(middle, 1), origin, density, booster.rules.n_cuts))
        low, high = (middle, high) if slot <= last_left else (low, middle)
    return low


@inline
def _record_subset(booster: Booster, scratch: Scratch, index: int, last_left: int) -> None:
    """The smaller side is kept and goes left, so categories that the node lacks join the larger."""
    draft, columns, keys = booster.draft, booster.events.columns, scratch.sorter.keys
    values = columns.values[columns.value_start[booster.events.column_of[draft.feature[index]]] :]
    children = booster.node_cells[4 * draft.n_nodes :]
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
