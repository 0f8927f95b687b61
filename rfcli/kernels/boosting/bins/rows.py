"""The lists of rows: draw the root's, send a node's to its children, and note their leaves."""

from typing import Any

import numpy as np

from rfcli.kernels.boosting.bins.state import (
    END,
    OTHERS_END,
    OTHERS_START,
    SPAN_SIZE,
    START,
    Bins,
    BinScratch,
)
from rfcli.kernels.boosting.jobs import run_end, runs_of
from rfcli.kernels.boosting.sampling import bag_of, copies_of
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import ints, lane_max, lane_numbers, load, where
from rfcli.kernels.runtime.memory import Bytes, Ints, Longs, as_ints
from rfcli.kernels.structs import GO_LEFT


@inline
def span_of(bins: Bins, block: int, node: int) -> Longs:
    return bins.spans[SPAN_SIZE * (block * bins.booster.node_room + node) :]


@inline
def list_at(bins: Bins, depth: int) -> Ints:
    return bins.lists[(depth & 1) * bins.binned.n_rows :]


@helper
def list_root(bins: Bins, block: int) -> None:
    """The bag fills the block's range from its start, and the other rows from its end."""
    booster, rows, span = bins.booster, list_at(bins, 0), span_of(bins, block, 0)
    bag, weight, is_weighted = bag_of(booster), booster.rows.weight, booster.rows.is_weighted
    span[START] = low = bins.block_start[block]
    span[OTHERS_END] = high = bins.block_start[block + 1]
    for run in runs_of(booster, block):
        end = run_end(booster, run)
        if not (is_weighted or booster.rules.is_bagged):
            for row in range(run, end):
                rows[low + row - run] = row
            low += end - run
            continue
        for row in range(run, end):
            # Write to both ends and advance one: a branch here could not be predicted.
            rows[low] = rows[high - 1] = row
            is_used, is_drawn = not is_weighted or weight[row] != 0.0, copies_of(bag, row)
            low, high = low + (is_used & is_drawn), high - (is_used & 1 - is_drawn)
    span[END], span[OTHERS_START] = low, high


@inline
def _side(test: Any, code: int) -> int:
    """0 is left and 1 right. A number goes right if its code is within a range."""
    goes_left, is_subset, first_right, n_right = test
    if is_subset:
        return int(1 - goes_left[code])
    return int(np.uint64(code - first_right) < np.uint64(n_right))


@inline
def _mark_members(bins: Bins, scratch: BinScratch, node: int, mark: int) -> None:
    draft, n_known = bins.booster.draft, bins.binned.n_known[bins.node_column[node]]
    for member in range(draft.member_start[node], draft.member_end[node]):
        scratch.goes_left[draft.members[member]] = mark
    scratch.goes_left[n_known] = mark if draft.missing[node] == GO_LEFT else 0


@helper
def send_rows(bins: Bins, scratch: BinScratch, block: int, node: int) -> None:
    """To the children's spans or, if both are leaves, straight to `booster.leaf`."""
    binned, draft = bins.binned, bins.booster.draft
    feature, n_known = draft.feature[node], binned.n_known[bins.node_column[node]]
    if not bins.booster.is_categorical[feature]:
        first_right = bins.node_last_left[node] + 1
        n_right = n_known - first_right + (draft.missing[node] != GO_LEFT)
        if binned.byte_place[feature] < 0:
            codes = _look_up_codes(bins, block, node)
        else:
            codes = binned.by_feature[binned.byte_place[feature] * binned.n_rows :]
        _send(bins, block, node, codes, (scratch.goes_left, False, first_right, n_right))
        return
    _mark_members(bins, scratch, node, 1)
    test = scratch.goes_left, True, 0, 0
    if binned.wide_place[feature] < 0:
        codes = binned.by_feature[binned.byte_place[feature] * binned.n_rows :]
        _send(bins, block, node, codes, test)
    else:
        _send(
            bins, block, node, binned.wide_codes[binned.wide_place[feature] * binned.n_rows :], test
        )
    _mark_members(bins, scratch, node, 0)


@helper
def _look_up_codes(bins: Bins, block: int, node: int) -> Bytes:
    """For the node's rows in the block, from their entries. No other thread has these rows."""
    binned, column, span = bins.binned, bins.node_column[node], span_of(bins, block, node)
    rows, codes = list_at(bins, bins.booster.draft.depth[node]), bins.looked_up
    first = np.int32(2 * binned.raw_start[column])
    size = np.int32(2 * binned.raw_start[column + 1] - first)
    for part in range(START, SPAN_SIZE, 2):
        for position in range(span[part], span[part + 1]):
            row, found = rows[position], ints(-1, 16)
            start, end = binned.entry_start[row], binned.entry_start[row + 1]
            for entry in range(start, end, 16):
                places = load(as_ints(binned.entries), entry, 16) - first
                is_own = (places >= 0) & (places < size) & (lane_numbers(16) < end - entry)
                found = where(is_own, places, found)
            codes[row] = lane_max(found) >> 1 if lane_max(found) >= 0 else binned.common[column]
    return codes


@inline
def _send(bins: Bins, block: int, node: int, codes: Any, test: Any) -> None:
    draft, leaf, span = bins.booster.draft, bins.booster.leaf, span_of(bins, block, node)
    source, target = list_at(bins, draft.depth[node]), list_at(bins, draft.depth[node] + 1)
    left = draft.left[node]
    for part in range(START, SPAN_SIZE, 2):
        start, end = span[part], span[part + 1]
        if not bins.is_moved[node]:
            for position in range(start, end):
                row = source[position]
                leaf[row] = left + _side(test, codes[row])
            continue
        n_right = 0
        for position in range(start, end):
            # Write to both ends and advance one: a branch here could not be predicted.
            row = source[position]
            side = _side(test, codes[row])
            target[position - n_right] = target[end - 1 - n_right] = row
            n_right += side
        lefts, rights = span_of(bins, block, left), span_of(bins, block, left + 1)
        lefts[part], lefts[part + 1] = start, end - n_right
        rights[part], rights[part + 1] = end - n_right, end


@helper
def note_leaves(bins: Bins, scratch: BinScratch, block: int) -> None:
    draft = bins.booster.draft
    if draft.n_nodes == 1:
        _note_leaf(bins, block, 0)
    for node in range(draft.n_nodes):
        if draft.feature[node] == LEAF:
            continue
        if not bins.is_moved[node]:
            send_rows(bins, scratch, block, node)
            continue
        for child in range(draft.left[node], draft.left[node] + 2):
            if draft.feature[child] == LEAF:
                _note_leaf(bins, block, child)


@inline
def _note_leaf(bins: Bins, block: int, node: int) -> None:
    leaf, span = bins.booster.leaf, span_of(bins, block, node)
    rows = list_at(bins, bins.booster.draft.depth[node])
    for part in range(START, SPAN_SIZE, 2):
        for position in range(span[part], span[part + 1]):
            leaf[rows[position]] = node
