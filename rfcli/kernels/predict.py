"""Send rows down trees and add up the leaves that they reach.

A *walker* is one row on its way down one tree.
"""

import numpy as np

from rfcli.kernels.jit import helper, inline, kernel
from rfcli.kernels.memory import Bytes, Floats, Ints, Words, as_ints, local_longs, rarely
from rfcli.kernels.packing import (
    FLAG_BITS,
    HAS_INFINITY,
    IS_MASK,
    MISSING_KEY,
    PackedTrees,
    goes_right,
    write_keys,
)
from rfcli.kernels.state import MISSING_LEFT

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


@inline
def _prepare(
    trees: PackedTrees, x: Floats, n_rows: int, scratch: Words
) -> tuple[Words, Words, Words, Words, int]:
    """The walkers' three lists, the rows' keys, and what `write_keys` has found."""
    keys, n_features, found = scratch[3 * _ROOM :], trees.n_features, 0
    for row in range(n_rows):
        found |= write_keys(trees, x[row * n_features :], keys[row * (n_features + 1) :])
    return scratch[:_ROOM], scratch[_ROOM : 2 * _ROOM], scratch[2 * _ROOM : 3 * _ROOM], keys, found


@kernel
def find_leaves(trees: PackedTrees, x: Floats, n_rows: int, leaves: Ints, scratch: Words) -> bool:
    """Write the node at which each row ends in each tree. Return False if `x` holds an infinity."""
    at, row_of, moving, keys, found = _prepare(trees, x, n_rows, scratch)
    for tree in range(trees.n_trees):
        for first in range(0, n_rows, _WALKERS):
            n = min(_WALKERS, n_rows - first)
            for walker in range(n):
                at[walker], row_of[walker] = trees.roots[tree], first + walker
            walk_rows(trees, x, keys, at, row_of, moving, n, bool(found or trees.n_categorical))
            for walker in range(n):
                leaves[(first + walker) * trees.n_trees + tree] = at[walker]
    return not found & HAS_INFINITY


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
    n_centres: int,
    centre: Floats,
    squares: Floats,
    scratch: Words,
) -> bool:
    """Add each row's leaves to its `sums`, in the order of the trees.

    Unless `which` is ALL_ROWS, a tree skips the rows whose bit in its bag differs from `which`, and
    counts the others in `votes`; `x` then starts at row `bag_offset` of the bags.
    Given a `centre` for each target, also add the leaves' squared distances from it to `squares`.
    Return False, with nothing added, if `x` holds an infinity.
    """
    at, row_of, moving, keys, found = _prepare(trees, x, n_rows, scratch)
    if found & HAS_INFINITY:
        return False
    walk_any = bool(found or trees.n_categorical)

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
            walk_rows(trees, x, keys, at, row_of, moving, n, walk_any)
            _add(trees, at, row_of, n, sums)
            for target in range(n_centres):
                for walker in range(n):
                    distance = (
                        trees.values[trees.nodes[2 * at[walker]] - 1 + target] - centre[target]
                    )
                    squares[row_of[walker] * n_centres + target] += distance * distance
    return True


@inline
def walk_rows(
    trees: PackedTrees,
    x: Floats,
    keys: Words,
    at: Words,
    row_of: Words,
    moving: Words,
    n: int,
    reads_flags: bool,
) -> None:
    if reads_flags:
        _walk_any(trees, x, keys, at, row_of, moving, n)
    else:
        _walk_numbers(trees, x, keys, at, row_of, moving, n)


# Two copies of one loop, so that plain numbers do not pay for missing values and categories.
@helper
def _walk_numbers(
    trees: PackedTrees, x: Floats, keys: Words, at: Words, row_of: Words, moving: Words, n: int
) -> None:
    _walk(trees, x, keys, at, row_of, moving, n, False)


@helper
def _walk_any(
    trees: PackedTrees, x: Floats, keys: Words, at: Words, row_of: Words, moving: Words, n: int
) -> None:
    _walk(trees, x, keys, at, row_of, moving, n, True)


@inline
def _walk(
    trees: PackedTrees,
    x: Floats,
    keys: Words,
    at: Words,
    row_of: Words,
    moving: Words,
    n: int,
    reads_flags: bool,
) -> None:
    """Step the first `n` walkers until each is `at` a leaf."""
    nodes, width = trees.nodes, trees.n_features + 1
    slot_bits, slot_mask = trees.slot_bits & 31, (1 << trees.slot_bits) - 1
    distance_shift = slot_bits + FLAG_BITS & 31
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
                    test, flags = nodes[2 * node], link >> slot_bits
                    if rarely(key == test):
                        feature = (link & slot_mask) - 1
                        value = x[row_of[group[lane]] * trees.n_features + feature]
                        if reads_flags:
                            key, test = int(goes_right(trees, node, feature, value)), 0
                        else:
                            key, test = int(value > trees.threshold[node]), 0
                    if reads_flags:  # in arithmetic, because branches here could not be predicted
                        # Adding 1 to both sides only wraps a missing key round to 0.
                        turn, as_number = flags & MISSING_LEFT, (flags & IS_MASK) // IS_MASK - 1
                        key, test = (
                            key + turn & MISSING_KEY & (test | as_number),
                            test + turn & as_number,
                        )
                    places[lane] = node + (link >> distance_shift) + (key > test)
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
