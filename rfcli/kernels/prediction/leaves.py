"""Add up the leaves that a block of rows reaches."""

import numpy as np

from rfcli.kernels.marks import LEAF
from rfcli.kernels.prediction.packing import (
    HAS_INFINITY,
    HAS_MISSING,
    key_width,
    set_key,
    write_rows_of_keys,
)
from rfcli.kernels.prediction.walk import Walkers, walk
from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.lanes import load, store
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Struct, as_ints

# Which trees a row takes: those whose bag has this bit for it, all, or enough to tell its class.
OUT_OF_BAG, IN_BAG, ALL_TREES, UNTIL_DECIDED = 0, 1, 2, 3
# A pass takes about this many walkers: some of the rows, or few rows on several trees.
WALKERS_PER_PASS = 1024


class Block(Struct):
    """Some rows, and what the trees say to them."""

    walkers: Walkers
    x: Floats
    open_rows: Ints  # scratch
    sums: Floats  # per row and output
    n_trees: Ints  # per row, under bags: the trees that it has taken
    winner: Ints  # per row, if UNTIL_DECIDED: its class
    bags: Bytes
    bag_bytes: int  # per tree
    first_row: int  # the bags' bit for row 0
    # With a centre for each target, the leaves' squared distances from it are added up too.
    n_centres: int
    centre: Floats
    squares: Floats


@inline
def _write_all_keys(walkers: Walkers, x: Floats, n_rows: int) -> bool:
    """Return False if `x` holds an infinity."""
    trees, keys, n_features = walkers.trees, walkers.keys, walkers.trees.n_features
    found = write_rows_of_keys(trees, x, n_rows, keys)
    walkers.has_missing = found & HAS_MISSING > 0
    if walkers.has_missing:
        for row in range(n_rows - 1, -1, -1):  # widen them in place
            narrow, wide = keys[row * (n_features + 1) :], keys[row * key_width(trees, True) :]
            for slot in range(n_features + 1):
                set_key(trees, wide, slot, narrow[slot], True)
    return not found & HAS_INFINITY


@kernel
def find_leaves(walkers: Walkers, x: Floats, n_rows: int, leaves: Ints) -> bool:
    """Write the node at which each row ends in each tree. Return False if `x` holds an infinity."""
    trees, at, is_finite = walkers.trees, walkers.at, _write_all_keys(walkers, x, n_rows)
    for tree in range(trees.n_trees):
        for first in range(0, n_rows, WALKERS_PER_PASS):
            n = min(WALKERS_PER_PASS, n_rows - first)
            for walker in range(n):
                at[walker], walkers.row_of[walker] = trees.roots[tree], first + walker
            walk(walkers, x, n)
            for walker in range(n):
                leaves[(first + walker) * trees.n_trees + tree] = at[walker]
    return is_finite


@kernel
def add_leaves(block: Block, n_rows: int, which: int) -> bool:
    """Add each row's leaves to its sums, in the order of the trees.

    Return False, with nothing added, if the rows hold an infinity.
    """
    trees, n_open, tree = block.walkers.trees, n_rows, 0
    if not _write_all_keys(block.walkers, block.x, n_rows):
        return False
    for row in range(n_rows):
        block.open_rows[row] = row
    # No lead is safe before half the trees. Float32 sums round too much for any to be.
    is_early = which == UNTIL_DECIDED and not trees.single_precision
    next_look = trees.n_trees // 2 + 1 if is_early else trees.n_trees
    while n_open and tree < trees.n_trees:
        end_tree = min(tree + max(1, WALKERS_PER_PASS // n_open), next_look)
        for first in range(0, n_open, WALKERS_PER_PASS):
            n = start_walkers(
                block, which, tree, end_tree, first, min(WALKERS_PER_PASS, n_open - first)
            )
            walk(block.walkers, block.x, n)
            add_reached(block, n)
        tree = end_tree
        if tree == next_look and which == UNTIL_DECIDED:
            n_open = close_decided(block, n_open, trees.n_trees - tree)
            next_look = min(trees.n_trees, tree + 1 + max(trees.n_trees >> 4, trees.n_outputs >> 3))
    return True


@kernel
def add_known_leaves(block: Block, n_nodes: int, feature: Ints, sizes: Ints, rows: Ints) -> None:
    """Add each leaf to the `sizes[leaf]` next of the `rows`, which are known to reach it."""
    at, row_of, n_trees = block.walkers.at, block.walkers.row_of, block.n_trees
    leaf = first = n = 0
    for node in range(n_nodes):
        if feature[node] != LEAF:
            continue
        for place in range(first, first + sizes[leaf]):
            at[n], row_of[n] = node, rows[place]
            n_trees[rows[place]] += 1
            n += 1
            if n == WALKERS_PER_PASS:
                add_reached(block, n)
                n = 0
        leaf, first = leaf + 1, first + sizes[leaf]
    add_reached(block, n)


@inline
def start_walkers(
    block: Block, which: int, first_tree: int, end_tree: int, first: int, size: int
) -> int:
    """For `size` open rows from the `first`. Return how many walkers there are."""
    at, row_of, rows, n = block.walkers.at, block.walkers.row_of, block.open_rows[first:], 0
    for tree in range(first_tree, end_tree):
        root = block.walkers.trees.roots[tree]
        if which >= ALL_TREES:
            for place in range(size):
                at[n + place], row_of[n + place] = root, rows[place]
            n += size
            continue
        bag, first_row = block.bags[tree * block.bag_bytes :], block.first_row
        n_trees = block.n_trees
        for row in range(first, first + size):
            is_wanted = (bag[first_row + row >> 3] >> (first_row + row & 7) & 1) == which
            at[n], row_of[n] = root, row
            n_trees[row] += is_wanted
            n += is_wanted
    return n


@inline
def close_decided(block: Block, n_open: int, n_trees_left: int) -> int:
    """Note each open row's leading class. Keep the row if another class could still catch up."""
    rows, n_classes, n_kept = block.open_rows, block.walkers.trees.n_outputs, 0
    reach = n_trees_left * block.walkers.trees.largest_vote * 1.001  # sums round a little
    for place in range(n_open):
        row = rows[place]
        sums, leader, most, second = block.sums[row * n_classes :], 0, 0.0, 0.0
        for label in range(n_classes):
            leader = label if sums[label] > most else leader
            most, second = max(most, sums[label]), max(second, min(most, sums[label]))
        block.winner[row], rows[n_kept] = leader, row
        n_kept += most - second <= reach
    return n_kept


@inline
def add_reached(block: Block, n: int) -> None:
    trees = block.walkers.trees
    at = block.walkers.at
    row_of = block.walkers.row_of
    sums = block.sums
    nodes, values, n_outputs = trees.nodes, trees.values, trees.n_outputs
    is_single = trees.single_precision
    if trees.is_dense and not is_single and n_outputs > 1:
        for walker in range(n):
            leaf, row = values[nodes[2 * at[walker]] - 1 :], sums[row_of[walker] * n_outputs :]
            for output in range(0, n_outputs - 1, 2):
                store(row, output, load(row, output, 2) + load(leaf, output, 2))
            if n_outputs & 1:
                row[n_outputs - 1] += leaf[n_outputs - 1]
    elif trees.is_dense:
        for output in range(n_outputs):
            for walker in range(n):
                cell = row_of[walker] * n_outputs + output
                total = sums[cell] + values[nodes[2 * at[walker]] - 1 + output]
                sums[cell] = np.float32(total) if is_single else total
    else:
        tags = as_ints(values)
        for walker in range(n):
            place, more = nodes[2 * at[walker]] - 1, True
            while more:
                tag = tags[2 * place + 2]
                cell = row_of[walker] * n_outputs + (tag >> 1)
                total = sums[cell] + values[place]
                sums[cell] = np.float32(total) if is_single else total
                place, more = place + 2, tag & 1 == 1
    squares, n_centres = block.squares, block.n_centres
    is_weighted = n_outputs > n_centres  # a leaf then holds weight * target, and last the weight
    for target in range(n_centres):
        centre = block.centre[target]
        for walker in range(n):
            leaf = values[nodes[2 * at[walker]] - 1 :]
            if is_weighted:
                distance = leaf[target] / leaf[n_centres] - centre
                square = leaf[n_centres] * distance * distance
            else:
                square = (leaf[target] - centre) * (leaf[target] - centre)
            squares[row_of[walker] * n_centres + target] += square
