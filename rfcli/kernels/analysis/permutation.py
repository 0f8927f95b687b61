"""How much worse a tree does when a group of features is shuffled among its rows.

A row walks again only for the groups on its own path. Rows are shuffled once for the tree, and each
group takes its donors at its own random distance along that order.
"""

from rfcli.kernels.draft import ABOVE_ALL
from rfcli.kernels.marks import LEAF
from rfcli.kernels.prediction.packing import (
    PackedTrees,
    key_width,
    left_child,
    set_key,
    split_feature,
    write_rows_of_keys,
)
from rfcli.kernels.prediction.sparse import Chains, feature_at, left_of, side_at
from rfcli.kernels.prediction.walk import Walkers, walk
from rfcli.kernels.random import nth_uniform, tree_state
from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct, Words
from rfcli.kernels.sparse import cell
from rfcli.kernels.structs import SparseRows


class Permutation(Struct):
    trees: PackedTrees
    winner: Ints  # per node: a leaf's class
    seed: int
    n_rows: int
    x: Floats
    keys: Words
    is_classes: bool
    labels: Ints
    targets: Floats
    weight: Floats
    n_groups: int
    group_of: Ints  # per feature
    member_start: Longs  # per group
    members: Ints
    # One thread's scratch
    shuffled: Ints
    distance: Ints  # per group
    bit_of: Ints  # per group: its place among those that the tree uses, or -1
    used: Ints  # those groups
    paths: Longs  # per node of the tree: a bit for each of them above it
    block_rows: int
    block_x: Floats
    own_leaf: Ints  # per row of the block
    own_path: Longs  # one word of it
    walkers: Walkers


@kernel
def write_all_keys(trees: PackedTrees, x: Floats, n_rows: int, keys: Words) -> int:
    return write_rows_of_keys(trees, x, n_rows, keys)


@kernel
def permute_tree(job: Permutation, tree: int, is_used: Bytes, losses: Floats) -> None:
    """Add the weighted rise in errors or squared errors to `losses`, by group and output."""
    n_rows, n_bits = _shuffle(job, tree, is_used), _mark_paths(job, tree)
    at = job.walkers.at
    row_of = job.walkers.row_of
    own_path = job.own_path
    root = job.trees.roots[tree]
    if n_rows < 2:
        return
    for first in range(0, n_rows, job.block_rows):
        size = min(job.block_rows, n_rows - first)
        _fill_block(job, first, size)
        for row in range(size):
            at[row], row_of[row] = root, row
        walk(job.walkers, job.block_x, size)
        for row in range(size):
            job.own_leaf[row] = at[row]
        for bit in range(n_bits):
            if bit & 63 == 0:  # the next word
                for row in range(size):
                    own_path[row] = job.paths[
                        (job.own_leaf[row] - root) * _words(n_bits) + (bit >> 6)
                    ]
            group, n = job.used[bit], 0
            for row in range(size):
                at[n], row_of[n] = root, row
                n += own_path[row] >> (bit & 63) & 1
            _take_values(job, group, n, first + job.distance[group], n_rows)
            walk(job.walkers, job.block_x, n)
            _take_values(job, group, n, first, n_rows)
            _add_losses(job, n, job.shuffled[first:], losses[job.trees.n_outputs * group :])


@kernel
def permute_sparse_tree(
    job: Permutation, chains: Chains, matrix: SparseRows, tree: int, is_used: Bytes, losses: Floats
) -> None:
    """`permute_tree` for a sparse matrix. A row goes on from where its donor's value first parts
    from its own."""
    n_rows, root, last_parted = _shuffle(job, tree, is_used), job.trees.roots[tree], job.bit_of
    for group in range(job.n_groups):
        last_parted[group] = -1
    job.walkers.row_of[0] = 0
    for place in range(n_rows if n_rows > 1 else 0):
        row, node = job.shuffled[place], root
        job.own_leaf[0] = _descend(job, chains, matrix, root, row, -1, row)
        while left_of(chains, node):
            group = job.group_of[feature_at(chains, node)]
            donor = job.shuffled[(place + job.distance[group]) % n_rows]
            side = _side_of_row(chains, matrix, node, row)
            if last_parted[group] != place and _side_of_row(chains, matrix, node, donor) != side:
                last_parted[group] = place
                job.walkers.at[0] = _descend(job, chains, matrix, node, row, group, donor)
                _add_losses(job, 1, job.shuffled[place:], losses[job.trees.n_outputs * group :])
            node = left_of(chains, node) + side


@inline
def _side_of_row(chains: Chains, matrix: SparseRows, node: int, row: int) -> int:
    value = cell(matrix, row, feature_at(chains, node))
    return side_at(chains, node, ABOVE_ALL if value > ABOVE_ALL else value)


@inline
def _descend(
    job: Permutation,
    chains: Chains,
    matrix: SparseRows,
    node: int,
    row: int,
    group: int,
    donor: int,
) -> int:
    """To the leaf of a row that has the donor's values in this group."""
    while left_of(chains, node):
        source = donor if job.group_of[feature_at(chains, node)] == group else row
        node = left_of(chains, node) + _side_of_row(chains, matrix, node, source)
    return node


@inline
def _words(n_bits: int) -> int:
    return n_bits + 63 >> 6


@inline
def _shuffle(job: Permutation, tree: int, is_used: Bytes) -> int:
    """Return the number of rows."""
    # Not the tree's own numbers, from which its bag was drawn.
    state, shuffled, n_used = tree_state(job.seed, -1 - tree), job.shuffled, 0
    for row in range(job.n_rows):
        if is_used[row]:
            other = int(nth_uniform(state, row + 1) * (n_used + 1))
            shuffled[n_used] = shuffled[other]
            shuffled[other] = row
            n_used += 1
    for group in range(job.n_groups):
        job.distance[group] = 1 + int(nth_uniform(state, job.n_rows + group + 1) * (n_used - 1))
    return n_used


@inline
def _mark_paths(job: Permutation, tree: int) -> int:
    """Return the number of groups that the tree uses."""
    trees, paths, root, n_bits = job.trees, job.paths, job.trees.roots[tree], 0
    for group in range(job.n_groups):
        job.bit_of[group] = -1
    for node in range(root, trees.roots[tree + 1]):
        feature = split_feature(trees, node)
        if feature != LEAF and job.bit_of[job.group_of[feature]] < 0:
            job.bit_of[job.group_of[feature]], job.used[n_bits] = n_bits, job.group_of[feature]
            n_bits += 1
    n_words = _words(n_bits)
    for word in range(n_words):
        paths[word] = 0
    for node in range(root, trees.roots[tree + 1]):
        feature = split_feature(trees, node)
        if feature != LEAF:
            bit = job.bit_of[job.group_of[feature]]
            children = paths[(left_child(trees, node) - root) * n_words :]
            for word in range(n_words):
                bits = paths[(node - root) * n_words + word] | int(word == bit >> 6) << (bit & 63)
                children[word] = children[n_words + word] = bits
    return n_bits


@inline
def _fill_block(job: Permutation, first: int, size: int) -> None:
    n_features, has_missing = job.trees.n_features, job.walkers.has_missing
    width = key_width(job.trees, has_missing)
    for row in range(size):
        source = job.shuffled[first + row]
        values, block_values = job.x[source * n_features :], job.block_x[row * n_features :]
        keys, block_keys = job.keys[source * (n_features + 1) :], job.walkers.keys[row * width :]
        for feature in range(n_features):
            block_values[feature] = values[feature]
        for slot in range(n_features + 1):
            set_key(job.trees, block_keys, slot, keys[slot], has_missing)


@inline
def _take_values(job: Permutation, group: int, n: int, offset: int, n_rows: int) -> None:
    """Give the walkers' rows the group's values from `offset` further on in the shuffled order."""
    n_features, row_of, shuffled = job.trees.n_features, job.walkers.row_of, job.shuffled
    trees, block_keys, has_missing = job.trees, job.walkers.keys, job.walkers.has_missing
    width = key_width(trees, has_missing)
    for member in range(job.member_start[group], job.member_start[group + 1]):
        feature = job.members[member]
        values, block_values = job.x[feature:], job.block_x[feature:]
        keys = job.keys[feature + 1 :]
        for walker in range(n):
            row = row_of[walker]
            donor = shuffled[row + offset - n_rows if row + offset >= n_rows else row + offset]
            block_values[row * n_features] = values[donor * n_features]
            key = keys[donor * (n_features + 1)]
            set_key(trees, block_keys[row * width :], feature + 1, key, has_missing)


@inline
def _add_losses(job: Permutation, n: int, rows: Ints, losses: Floats) -> None:
    trees, n_outputs, winner = job.trees, job.trees.n_outputs, job.winner
    for walker in range(n):
        row = rows[job.walkers.row_of[walker]]
        own = job.own_leaf[job.walkers.row_of[walker]]
        other = job.walkers.at[walker]
        if job.is_classes:
            if winner[own] != winner[other]:
                label = job.labels[row]  # an unknown one is wrong both times
                change = int(winner[own] == label) - int(winner[other] == label)
                losses[min(label, n_outputs - 1)] += job.weight[row] * change
            continue
        for target in range(n_outputs):
            truth = job.targets[row * n_outputs + target]
            before = trees.values[trees.nodes[2 * own] - 1 + target] - truth
            after = trees.values[trees.nodes[2 * other] - 1 + target] - truth
            losses[target] += job.weight[row] * (after * after - before * before)
