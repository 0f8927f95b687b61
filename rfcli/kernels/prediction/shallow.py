"""Add up small trees with one number in each leaf, such as boosted ones.

Testing every split of such a tree on many rows at once is faster than walking each row down it.
From the last node to the first, a split chooses for each row between its children's values.
"""

from rfcli.kernels.draft import ABOVE_ALL
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.kernels.prediction.packing import PackedTrees, left_child, split_feature
from rfcli.kernels.runtime.jit import kernel
from rfcli.kernels.runtime.lanes import floats, load, store, where
from rfcli.kernels.runtime.memory import Floats

MOST_NODES = 41
STRIP = 64  # rows


def scratch_size(n_features: int) -> int:
    return STRIP * (n_features + MOST_NODES + 1)


@kernel
def add_shallow_trees(
    trees: PackedTrees, x: Floats, n_rows: int, sums: Floats, scratch: Floats
) -> None:
    """Like `predict.add_leaves` for all rows. No feature may be categorical."""
    totals, chosen, columns = scratch, scratch[STRIP:], scratch[STRIP * (MOST_NODES + 1) :]
    n_features = trees.n_features
    for first in range(0, n_rows, STRIP):
        size = min(STRIP, n_rows - first)
        for row in range(size):
            totals[row] = sums[first + row]
            for feature in range(n_features):
                value = x[(first + row) * n_features + feature]
                columns[feature * STRIP + row] = ABOVE_ALL if value > ABOVE_ALL else value
        for tree in range(trees.n_trees):
            root = trees.roots[tree]
            # The entry after the last root is the last node, not the end.
            last = trees.roots[tree + 1] - (tree + 1 < trees.n_trees)
            for node in range(last, root - 1, -1):
                feature, own = split_feature(trees, node), chosen[(node - root) * STRIP :]
                if feature == LEAF:
                    store(own, 0, floats(trees.values[trees.nodes[2 * node] - 1], 8))
                    continue
                left, column = left_child(trees, node), columns[feature * STRIP :]
                lefts, rights = chosen[(left - root) * STRIP :], chosen[(left + 1 - root) * STRIP :]
                # A leaf has only eight copies of its value, which every group of rows reads.
                left_step = int(split_feature(trees, left) != LEAF)
                right_step = int(split_feature(trees, left + 1) != LEAF)
                threshold = trees.threshold[node]
                if trees.nodes[2 * node + 1] >> trees.slot_bits & MISSING_LEFT:
                    for row in range(0, STRIP, 8):
                        sides = load(rights, row * right_step, 8), load(lefts, row * left_step, 8)
                        store(own, row, where(load(column, row, 8) > threshold, sides[0], sides[1]))
                else:
                    for row in range(0, STRIP, 8):
                        sides = load(lefts, row * left_step, 8), load(rights, row * right_step, 8)
                        store(
                            own, row, where(load(column, row, 8) <= threshold, sides[0], sides[1])
                        )
            step = int(last > root)
            for row in range(0, STRIP, 8):
                store(totals, row, load(totals, row, 8) + load(chosen, row * step, 8))
        for row in range(size):
            sums[first + row] = totals[row]
