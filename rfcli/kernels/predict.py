"""Send rows down trees and add up the leaves that they reach."""

import numpy as np

from rfcli.kernels.jit import inline, kernel
from rfcli.kernels.memory import Bytes, Floats, Ints, Longs, Struct, local_longs
from rfcli.kernels.state import LEAF

ALL_ROWS, OUT_OF_BAG, IN_BAG = -1, 0, 1
# Walkers in flight together. One alone would wait for memory at every step.
ABREAST = 8
# Steps between two looks at which walkers have arrived.
_STRIDE = 4
# A pass takes as many trees as give about this many walkers.
WALKERS_PER_PASS = 256
# A leaf's threshold is a NaN, which no value exceeds. Its low bits hold the leaf's first entry.
_NAN_BITS = 0x7FF8 << 48
_ENTRY_MASK = (1 << 48) - 1


class PackedTrees(Struct):
    """Trees as 16-byte records, so that a step reads one cache line.

    A node is (float64 threshold, int32 feature, uint32 left child) and is known by its offset in
    8-byte words. A leaf is its own left child, so a walker that has arrived steps on the spot.
    An entry is (float64 value, int32 output, int32 entries left in this leaf).
    """

    n_trees: int
    n_features: int
    n_outputs: int
    single_precision: bool
    roots: Longs  # per tree, and then any one leaf
    thresholds: Floats  # three views of the nodes
    node_words: Longs
    links: Ints
    values: Floats  # two views of the entries
    entry_fields: Ints


@kernel
def pack_trees(
    tree_size: Ints,
    feature: Ints,
    threshold: Floats,
    leaf_size: Ints,
    entry_output: Ints,
    entry_value: Floats,
    packed: PackedTrees,
) -> None:
    """Fill `packed` from the arrays of a `model.trees.Trees`."""
    node_words, thresholds, links = packed.node_words, packed.thresholds, packed.links
    root = leaf = entry = 0
    for tree in range(packed.n_trees):
        packed.roots[tree] = 2 * root
        child = root + 1
        for node in range(root, root + tree_size[tree]):
            is_leaf = feature[node] == LEAF
            thresholds[2 * node] = threshold[node]
            node_words[2 * node] = _NAN_BITS | entry if is_leaf else node_words[2 * node]
            links[4 * node + 2] = max(feature[node], 0)
            links[4 * node + 3] = 2 * (node if is_leaf else child)
            child += 2 - 2 * is_leaf
            entry += leaf_size[leaf] * is_leaf  # a tree ends in a leaf, so this one exists
            leaf += is_leaf
        root += tree_size[tree]
    packed.roots[packed.n_trees] = 2 * (root - 1)
    entry = 0
    for each_leaf in range(leaf):
        for remaining in range(leaf_size[each_leaf] - 1, -1, -1):
            packed.values[2 * entry] = entry_value[entry]
            packed.entry_fields[4 * entry + 2] = entry_output[entry]
            packed.entry_fields[4 * entry + 3] = remaining
            entry += 1


@inline
def _walk(trees: PackedTrees, x: Floats, at: Longs, row_of: Longs, moving: Longs, n: int) -> None:
    """Step the first `n` walkers until each is `at` a leaf."""
    thresholds, links, n_features = trees.thresholds, trees.links, trees.n_features
    nodes, offsets, walkers = local_longs(ABREAST), local_longs(ABREAST), local_longs(ABREAST)
    for walker in range(n):
        moving[walker] = walker
    # The last group is filled up with a spare walker that stands on a leaf.
    spare = n
    at[spare], row_of[spare] = trees.roots[trees.n_trees], 0
    while n:
        for lane in range(ABREAST):
            moving[n + lane] = spare
        still_moving = 0
        for first in range(0, n, ABREAST):
            for lane in range(ABREAST):
                walkers[lane] = moving[first + lane]
                nodes[lane], offsets[lane] = at[walkers[lane]], row_of[walkers[lane]] * n_features
            for _ in range(_STRIDE):
                for lane in range(ABREAST):
                    node = nodes[lane]
                    goes_right = x[offsets[lane] + links[2 * node + 2]] > thresholds[node]
                    nodes[lane] = links[2 * node + 3] + 2 * goes_right
            for lane in range(ABREAST):
                at[walkers[lane]], moving[still_moving] = nodes[lane], walkers[lane]
                still_moving += links[2 * nodes[lane] + 3] != nodes[lane]
        n = still_moving


@kernel
def add_leaves(
    trees: PackedTrees,
    x: Floats,
    n_rows: int,
    which: int,
    bags: Bytes,
    bag_bytes: int,
    first_row: int,
    sums: Floats,
    votes: Ints,
    scratch: Longs,
) -> None:
    """Add each row's leaves to its `sums`, in the order of the trees, and count them in `votes`.

    Unless `which` is ALL_ROWS, a tree skips the rows whose bit in its bag differs from `which`;
    `x` then starts at row `first_row` of the bags. `scratch` holds three lists of walkers.
    """
    trees_per_pass = max(1, WALKERS_PER_PASS // n_rows)
    room = trees_per_pass * n_rows + ABREAST
    at, row_of, moving = scratch[:room], scratch[room : 2 * room], scratch[2 * room :]
    values, fields, node_words = trees.values, trees.entry_fields, trees.node_words
    n_outputs, single_precision = trees.n_outputs, trees.single_precision
    for first_tree in range(0, trees.n_trees, trees_per_pass):
        n = 0
        for tree in range(first_tree, min(first_tree + trees_per_pass, trees.n_trees)):
            root = trees.roots[tree]
            if which == ALL_ROWS:
                for row in range(n_rows):
                    at[n + row], row_of[n + row] = root, row
                n += n_rows
            else:
                bag = bags[tree * bag_bytes :]
                for row in range(n_rows):
                    at[n], row_of[n] = root, row
                    n += (bag[(first_row + row) >> 3] >> ((first_row + row) & 7) & 1) == which
        _walk(trees, x, at, row_of, moving, n)
        for walker in range(n):
            votes[row_of[walker]] += 1
            row_sums = sums[row_of[walker] * n_outputs :]
            entry = node_words[at[walker]] & _ENTRY_MASK
            while True:
                output = fields[4 * entry + 2]
                total = row_sums[output] + values[2 * entry]
                row_sums[output] = np.float32(total) if single_precision else total
                if fields[4 * entry + 3] == 0:
                    break
                entry += 1
