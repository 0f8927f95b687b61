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
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct, prefetch
from rfcli.kernels.structs import SparseRows

STAYS = 2**31 - 1  # in a chain to its end
_FILL_GOES_RIGHT = 2  # beside MISSING_LEFT


class Chains(Struct):
    trees: PackedTrees  # all but its links, for which the features may be too many
    fill: float
    # Per node
    tree_size: Ints
    feature: Ints
    flags: Bytes
    step: Ints  # the left child; 0 in a leaf, and at the top of chain c, -1 - c
    end: Ints  # per chain: the node after it
    # The chained splits, by feature
    split_start: Longs
    split_threshold: Floats
    split_flags: Bytes
    split_chain: Ints
    split_exit: Ints  # the child that the fill does not go to


class Jumps(Struct):
    """One thread's view of one row."""

    chains: Chains
    values: Floats  # per feature; the fill between rows
    exit: Ints  # per chain: the first node off it that the row goes to; STAYS between rows


@inline
def side_at(chains: Chains, node: int, value: float) -> int:
    """0 for left and 1 for right."""
    if value != value:
        return int(1 - (chains.flags[node] & MISSING_LEFT))
    if chains.flags[node] & IS_SUBSET:
        return int(goes_right(chains.trees, node, chains.feature[node], value))
    return int(value > chains.trees.threshold[node])


@kernel
def link_nodes(chains: Chains) -> None:
    """Set `step` for walks without chains."""
    root = 0
    for tree in range(chains.trees.n_trees):
        child = root + 1
        for node in range(root, root + chains.tree_size[tree]):
            chains.step[node] = 0 if chains.feature[node] == LEAF else child
            child += 2 * (chains.feature[node] != LEAF)
        root += chains.tree_size[tree]


@kernel
def choose_splits(chains: Chains, n_leaves: Ints, is_chained: Bytes, counts: Longs) -> int:
    """Mark them, count them by feature, and return the number of chains. `n_leaves` is scratch.

    A chained split is tested for each row that has its feature, and any other for each row that
    reaches it. The leaves below a node stand in for its rows.
    """
    root = n_chains = 0
    for tree in range(chains.trees.n_trees):
        size = chains.tree_size[tree]
        for node in range(root + size - 1, root - 1, -1):
            left = chains.step[node] - root
            n_leaves[node - root] = n_leaves[left] + n_leaves[left + 1] if chains.step[node] else 1
        for node in range(root, root + size):
            if chains.step[node] and not chains.flags[node] & IS_SUBSET:
                left, side = chains.step[node] - root, side_at(chains, node, chains.fill)
                own = n_leaves[node - root]
                if 2 * n_leaves[left + 1 - side] * n_leaves[0] < own * own:
                    is_chained[node] = True
                    counts[chains.feature[node]] += 1
        for node in range(root, root + size):  # a chain has one last split
            n_chains += is_chained[node] and not is_chained[_onward(chains, node)]
        root += size
    return n_chains


@inline
def _onward(chains: Chains, node: int) -> int:
    return int(chains.step[node] + side_at(chains, node, chains.fill))


@kernel
def list_splits(chains: Chains, n_nodes: int, is_chained: Bytes, ends: Longs) -> None:
    """This clears `is_chained`. `ends` starts as `split_start`."""
    chain = 0
    for top in range(n_nodes):
        if not is_chained[top]:
            continue
        node = top
        while is_chained[node]:
            place, side = ends[chains.feature[node]], side_at(chains, node, chains.fill)
            ends[chains.feature[node]], is_chained[node] = place + 1, False
            chains.split_threshold[place] = chains.trees.threshold[node]
            chains.split_flags[place] = chains.flags[node] | _FILL_GOES_RIGHT * side
            chains.split_chain[place], chains.split_exit[place] = (
                chain,
                chains.step[node] + 1 - side,
            )
            node = chains.step[node] + side
        chains.step[top], chains.end[chain] = -1 - chain, node
        chain += 1


@helper
def _enter_row(jumps: Jumps, matrix: SparseRows, row: int) -> None:
    chains, exits, starts = jumps.chains, jumps.exit, jumps.chains.split_start
    first, end = matrix.row_start[row], matrix.row_start[row + 1]
    for entry in range(first, end):
        ahead = starts[matrix.columns[min(entry + 4, end - 1)]]
        prefetch(chains.split_threshold, ahead)
        prefetch(chains.split_flags, ahead)
        prefetch(chains.split_chain, ahead)
        prefetch(chains.split_exit, ahead)
        feature, value = matrix.columns[entry], matrix.values[entry]
        jumps.values[feature] = ABOVE_ALL if value > ABOVE_ALL else value
        for split in range(starts[feature], starts[feature + 1]):
            flags, chain = chains.split_flags[split], chains.split_chain[split]
            is_right = jumps.values[feature] > chains.split_threshold[split]
            is_right |= (value != value) & (flags & MISSING_LEFT == 0)
            leaves = is_right != (flags & _FILL_GOES_RIGHT > 0)
            # Nodes are numbered level by level, so the lowest is the first.
            exits[chain] = min(exits[chain], chains.split_exit[split] if leaves else STAYS)


@helper
def _leave_row(jumps: Jumps, matrix: SparseRows, row: int) -> None:
    chains = jumps.chains
    for entry in range(matrix.row_start[row], matrix.row_start[row + 1]):
        feature = matrix.columns[entry]
        jumps.values[feature] = chains.fill
        for split in range(chains.split_start[feature], chains.split_start[feature + 1]):
            jumps.exit[chains.split_chain[split]] = STAYS


@helper
def _walk(jumps: Jumps, walkers: Walkers, n: int) -> None:
    """All walkers take a step in turn, so that each one's next node has time to arrive."""
    chains, at, moving = jumps.chains, walkers.at, walkers.moving
    for walker in range(n):
        moving[walker] = walker
    while n:
        still_moving = 0
        for place in range(n):
            walker = moving[place]
            node = at[walker]
            step = chains.step[node]
            if step < 0:
                node = (
                    chains.end[-1 - step]
                    if jumps.exit[-1 - step] == STAYS
                    else jumps.exit[-1 - step]
                )
            elif step:
                node = step + side_at(chains, node, jumps.values[chains.feature[node]])
            prefetch(chains.step, node)
            prefetch(chains.feature, node)
            prefetch(chains.flags, node)
            prefetch(chains.trees.threshold, node)
            at[walker], moving[still_moving] = node, walker
            still_moving += step != 0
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
