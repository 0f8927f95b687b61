"""Send sparse rows down trees, at a cost that follows their stored values.

Trees grown on sparse data are deep: each split takes a few rows aside, and all others go on. A
*chain* is a run of such splits, each on the side where the fill of the one before it goes. A row
leaves a chain at the first split where one of its stored values goes the other way. So its values
look up the chained splits on their features, in all trees at once, and its walkers then jump.
"""

from rfcli.kernels.draft import ABOVE_ALL
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.kernels.prediction.leaves import (
    UNTIL_DECIDED,
    WALKERS_PER_PASS,
    Block,
    add_reached,
    close_decided,
    start_walkers,
)
from rfcli.kernels.prediction.packing import PackedTrees, goes_right
from rfcli.kernels.prediction.walk import Walkers
from rfcli.kernels.runtime.jit import helper, inline, kernel
from rfcli.kernels.runtime.memory import (
    Bytes,
    Floats,
    Ints,
    Longs,
    Struct,
    as_ints,
    prefetch,
    rarely,
)
from rfcli.kernels.structs import SparseRows

STAYS = 2**31 - 1  # in a chain to its end
_TESTS_PER_STEP = 2
_FILL_GOES_RIGHT = 2  # beside MISSING_LEFT


# The walk waits mostly for memory, so all that it needs of a node or a chained split lies in one
# *record* of 16 bytes: a threshold, a number with two flags below it, and a node to go to.
_TEST, _NEXT, _FLAG_BITS = 2, 3, 2


class Chains(Struct):
    trees: PackedTrees  # all but its links, for which the features may be too many
    fill: float
    tree_size: Ints
    # A node's record has its feature and its left child, which is 0 in a leaf. At the top of a
    # chain it has the chain's number and, negated, the node after the chain.
    nodes: Floats
    # A chained split's record has its chain, and the child that the fill does not go to.
    splits: Floats
    split_start: Ints  # per feature


class Jumps(Struct):
    """One thread's view of one row."""

    chains: Chains
    values: Floats  # per feature; the fill between rows
    exit: Ints  # per chain: the first node off it that the row goes to; STAYS between rows
    n_left_chains: int = 0
    left_chains: Ints  # those that the row leaves, perhaps more than once
    parting_splits: Ints  # at which it goes another way than the fill


@inline
def _write_record(
    records: Floats, place: int, threshold: float, number: int, flags: int, node: int
) -> None:
    words, records[2 * place] = as_ints(records)[4 * place :], threshold
    words[_TEST], words[_NEXT] = number << _FLAG_BITS | flags, node


@inline
def feature_at(chains: Chains, node: int) -> int:
    return int(as_ints(chains.nodes)[4 * node + _TEST] >> _FLAG_BITS)


@inline
def left_of(chains: Chains, node: int) -> int:
    return int(as_ints(chains.nodes)[4 * node + _NEXT])


@inline
def _flags_at(chains: Chains, node: int) -> int:
    return int(as_ints(chains.nodes)[4 * node + _TEST] & (MISSING_LEFT | IS_SUBSET))


@inline
def side_at(chains: Chains, node: int, value: float) -> int:
    """0 for left and 1 for right."""
    flags = _flags_at(chains, node)
    if rarely(flags & IS_SUBSET > 0) and value == value:
        return int(goes_right(chains.trees, node, feature_at(chains, node), value))
    return int((value > chains.nodes[2 * node]) | (value != value) & (flags & MISSING_LEFT == 0))


@kernel
def link_nodes(chains: Chains, feature: Ints, flags: Bytes) -> None:
    """Write the nodes' records, without any chain."""
    root = 0
    for tree in range(chains.trees.n_trees):
        child = root + 1
        for node in range(root, root + chains.tree_size[tree]):
            left = 0 if feature[node] == LEAF else child
            threshold = chains.trees.threshold[node]
            _write_record(chains.nodes, node, threshold, max(feature[node], 0), flags[node], left)
            child += 2 * (left > 0)
        root += chains.tree_size[tree]


@kernel
def choose_splits(
    chains: Chains,
    leaf_weight: Floats,
    density: Floats,
    weight: Floats,
    is_chained: Bytes,
    counts: Longs,
) -> int:
    """Mark them, count them by feature, and return the number of chains. `weight` is scratch.

    A chained split is tested for each row that has its feature, and any other for each row that
    reaches it. A step of the walk takes longer than such a test.
    """
    root = n_chains = 0
    for tree in range(chains.trees.n_trees):
        size = chains.tree_size[tree]
        leaf = (root + tree + size + 1) >> 1  # after the tree's last
        for node in range(root + size - 1, root - 1, -1):
            left, is_split = left_of(chains, node) - root, left_of(chains, node) > 0
            leaf -= not is_split
            weight[node - root] = weight[left] + weight[left + 1] if is_split else leaf_weight[leaf]
        for node in range(root, root + size):
            if left_of(chains, node) and not _flags_at(chains, node) & IS_SUBSET:
                feature = feature_at(chains, node)
                is_chained[node] = (
                    density[feature] * weight[0] < _TESTS_PER_STEP * weight[node - root]
                )
                counts[feature] += is_chained[node]
        for node in range(root, root + size):  # a chain has one last split
            n_chains += is_chained[node] and not is_chained[_onward(chains, node)]
        root += size
    return n_chains


@inline
def _onward(chains: Chains, node: int) -> int:
    return left_of(chains, node) + side_at(chains, node, chains.fill)


@kernel
def list_splits(chains: Chains, n_nodes: int, is_chained: Bytes, ends: Ints) -> None:
    """This clears `is_chained`. `ends` starts as `split_start`."""
    chain = 0
    for top in range(n_nodes):
        if not is_chained[top]:
            continue
        node = top
        while is_chained[node]:
            feature, side = feature_at(chains, node), side_at(chains, node, chains.fill)
            flags, left = _flags_at(chains, node) | _FILL_GOES_RIGHT * side, left_of(chains, node)
            _write_record(
                chains.splits, ends[feature], chains.nodes[2 * node], chain, flags, left + 1 - side
            )
            ends[feature] += 1
            is_chained[node], node = False, left + side
        _write_record(chains.nodes, top, 0.0, chain, 0, -node)
        chain += 1


@helper
def _enter_row(jumps: Jumps, matrix: SparseRows, row: int) -> None:
    splits, starts, exits = jumps.chains.splits, jumps.chains.split_start, jumps.exit
    words, parting, n_left = as_ints(splits), jumps.parting_splits, 0
    first, end = matrix.row_start[row], matrix.row_start[row + 1]
    for entry in range(first, end):
        value = matrix.values[entry]
        jumps.values[matrix.columns[entry]] = ABOVE_ALL if value > ABOVE_ALL else value
        prefetch(splits, 2 * starts[matrix.columns[entry]])
    for entry in range(first, end):
        feature = matrix.columns[entry]
        value = jumps.values[feature]
        for split in range(starts[feature], starts[feature + 1]):
            test = words[4 * split + _TEST]
            is_right = (value > splits[2 * split]) | (value != value) & (test & MISSING_LEFT == 0)
            parting[n_left] = split
            n_left += is_right != (test & _FILL_GOES_RIGHT > 0)
    for place in range(n_left):
        record = words[4 * parting[place] :]
        jumps.left_chains[place] = chain = record[_TEST] >> _FLAG_BITS
        # Nodes are numbered level by level, so the lowest is the first.
        exits[chain] = min(exits[chain], record[_NEXT])
    jumps.n_left_chains = n_left


@helper
def _leave_row(jumps: Jumps, matrix: SparseRows, row: int) -> None:
    values, exits, fill = jumps.values, jumps.exit, jumps.chains.fill
    for entry in range(matrix.row_start[row], matrix.row_start[row + 1]):
        values[matrix.columns[entry]] = fill
    for place in range(jumps.n_left_chains):
        exits[jumps.left_chains[place]] = STAYS


@helper
def _walk(jumps: Jumps, walkers: Walkers, n: int) -> None:
    """All walkers take a step in turn, so that each one's next node has time to arrive."""
    chains, at, moving, values, exits = (
        jumps.chains,
        walkers.at,
        walkers.moving,
        jumps.values,
        jumps.exit,
    )
    for walker in range(n):
        moving[walker] = walker
    while n:
        still_moving = 0
        for place in range(n):
            walker = moving[place]
            node = at[walker]
            number, left = feature_at(chains, node), left_of(chains, node)
            # Work out both kinds of step and pick one: a branch could not be predicted.
            exit = exits[number * (left < 0)]
            jump = -left if exit == STAYS else exit
            step = left + side_at(chains, node, values[number * (left > 0)])
            node += (jump - node) * (left < 0) + (step - node) * (left > 0)
            prefetch(chains.nodes, 2 * node)
            at[walker], moving[still_moving] = node, walker
            still_moving += left != 0
        n = still_moving


@kernel
def add_sparse_leaves(block: Block, jumps: Jumps, matrix: SparseRows, which: int) -> None:
    """As `leaves.add_leaves` does."""
    n_trees = jumps.chains.trees.n_trees
    for row in range(matrix.n_rows):
        block.open_rows[row] = row
        _enter_row(jumps, matrix, row)
        for tree in range(0, n_trees, WALKERS_PER_PASS):
            n = start_walkers(block, which, tree, min(tree + WALKERS_PER_PASS, n_trees), row, 1)
            _walk(jumps, block.walkers, n)
            add_reached(block, n)
        _leave_row(jumps, matrix, row)
    if which == UNTIL_DECIDED:
        close_decided(block, matrix.n_rows, 0)


@kernel
def find_sparse_leaves(walkers: Walkers, jumps: Jumps, matrix: SparseRows, leaves: Ints) -> None:
    """As `leaves.find_leaves` does."""
    trees = jumps.chains.trees
    for row in range(matrix.n_rows):
        _enter_row(jumps, matrix, row)
        for first in range(0, trees.n_trees, WALKERS_PER_PASS):
            n = min(WALKERS_PER_PASS, trees.n_trees - first)
            for walker in range(n):
                walkers.at[walker] = trees.roots[first + walker]
            _walk(jumps, walkers, n)
            for walker in range(n):
                leaves[row * trees.n_trees + first + walker] = walkers.at[walker]
        _leave_row(jumps, matrix, row)
