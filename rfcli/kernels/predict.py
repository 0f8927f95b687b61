"""Send rows down trees and add up the leaves that they reach.

A *walker* is one row on its way down one tree.
"""

import numpy as np

from rfcli.kernels.jit import helper, inline, kernel
from rfcli.kernels.memory import Bytes, Floats, Ints, Words, as_ints, local_longs, rarely
from rfcli.kernels.packing import PackedTrees, write_keys

ALL_ROWS, OUT_OF_BAG, IN_BAG = -1, 0, 1
# Walkers in flight together. One alone would wait for memory at every step.
_ABREAST = 8
# Steps between two looks at which walkers have arrived.
_STRIDE = 4
# A pass takes about this many walkers: some of the rows, or few rows on several trees.
_WALKERS = 1024
_ROOM = _WALKERS + _ABREAST


def scratch_size(n_rows: int, n_features: int) -> int:
    return 3 * _ROOM + n_rows * (n_features + 1)


@kernel
def add_leaves(
    trees: PackedTrees,
    x: Floats,
    n_rows: int,
    which: int,
    bags: Bytes,
    bag_bytes: int,
    bag_offset: int,
    sums: Floats,
    votes: Ints,
    scratch: Words,
) -> bool:
    """Add each row's leaves to its `sums`, in the order of the trees.

    Unless `which` is ALL_ROWS, a tree skips the rows whose bit in its bag differs from `which`, and
    counts the others in `votes`; `x` then starts at row `bag_offset` of the bags.
    Return False, with nothing added, if `x` is not all finite.
    """
    at, row_of, moving = scratch[:_ROOM], scratch[_ROOM : 2 * _ROOM], scratch[2 * _ROOM : 3 * _ROOM]
    keys, n_features = scratch[3 * _ROOM :], trees.n_features
    for row in range(n_rows):
        row_keys = as_ints(keys[row * (n_features + 1) :])
        row_keys[0] = 0
        if not write_keys(x[row * n_features :], n_features, row_keys[1:]):
            return False

    trees_per_pass = max(1, _WALKERS // n_rows)
    for first_tree in range(0, trees.n_trees, trees_per_pass):
        for first_row in range(0, n_rows, _WALKERS):
            n, end_row = 0, min(first_row + _WALKERS, n_rows)
            for tree in range(first_tree, min(first_tree + trees_per_pass, trees.n_trees)):
                root = trees.roots[tree]
                if which == ALL_ROWS:
                    for row in range(first_row, end_row):
                        at[n], row_of[n] = root, row
                        n += 1
                    continue
                bag = bags[tree * bag_bytes :]
                for row in range(first_row, end_row):
                    bit = bag_offset + row
                    is_wanted = (bag[bit >> 3] >> (bit & 7) & 1) == which
                    at[n], row_of[n] = root, row
                    votes[row] += is_wanted
                    n += is_wanted
            _walk(trees, x, keys, at, row_of, moving, n)
            _add(trees, at, row_of, n, sums)
    return True


@helper
def _walk(
    trees: PackedTrees, x: Floats, keys: Words, at: Words, row_of: Words, moving: Words, n: int
) -> None:
    """Step the first `n` walkers until each is `at` a leaf."""
    nodes, width = trees.nodes, trees.n_features + 1
    slot_bits, slot_mask = trees.slot_bits & 31, (1 << trees.slot_bits) - 1
    places, row_starts = local_longs(_ABREAST), local_longs(_ABREAST)
    for walker in range(n):
        moving[walker] = walker
    # The last group is filled up with a spare walker that stands on a leaf.
    spare = n
    at[spare], row_of[spare] = trees.roots[trees.n_trees], 0
    while n:
        for lane in range(_ABREAST):
            moving[n + lane] = spare
        still_moving = 0
        for first in range(0, n, _ABREAST):
            group = moving[first:]
            for lane in range(_ABREAST):
                places[lane], row_starts[lane] = at[group[lane]], row_of[group[lane]] * width
            for _ in range(_STRIDE):
                for lane in range(_ABREAST):
                    node = places[lane]
                    link = nodes[2 * node + 1]
                    key = keys[row_starts[lane] :][link & slot_mask]
                    if rarely(key == nodes[2 * node]):
                        row = row_of[group[lane]]
                        value = x[row * trees.n_features + (link & slot_mask) - 1]
                        key += value > trees.threshold[node]
                    places[lane] = node + (link >> slot_bits) + (key > nodes[2 * node])
            for lane in range(_ABREAST):
                walker = group[lane]
                at[walker], moving[still_moving] = places[lane], walker
                still_moving += nodes[2 * places[lane] + 1] != 0
        n = still_moving


@inline
def _add(trees: PackedTrees, at: Words, row_of: Words, n: int, sums: Floats) -> None:
    nodes, values, n_outputs = trees.nodes, trees.values, trees.n_outputs
    single_precision = trees.single_precision
    if trees.is_dense:
        for output in range(n_outputs):
            for walker in range(n):
                cell = row_of[walker] * n_outputs + output
                total = sums[cell] + values[nodes[2 * at[walker]] - 1 + output]
                sums[cell] = np.float32(total) if single_precision else total
        return
    tags = as_ints(values)
    for walker in range(n):
        place, more = nodes[2 * at[walker]] - 1, True
        while more:
            tag = tags[2 * place + 2]
            cell = row_of[walker] * n_outputs + (tag >> 1)
            total = sums[cell] + values[place]
            sums[cell] = np.float32(total) if single_precision else total
            place, more = place + 2, tag & 1 == 1
