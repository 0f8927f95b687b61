"""Grow a forest's trees: draw a bag, and split nodes until none is open."""

from rfcli.kernels.draft import (
    BatchSizes,
    add_children,
    batch_sizes,
    begin_batch,
    begin_tree,
    make_leaf,
    next_node,
    write_tree,
)
from rfcli.kernels.forest.node import summarise_classes, summarise_targets
from rfcli.kernels.forest.sampling import draw_bag
from rfcli.kernels.forest.search import AT_CUT, NO_SPLIT, find_split
from rfcli.kernels.forest.split import set_thresholds, split_at_cut, split_by_subset
from rfcli.kernels.forest.state import Grower
from rfcli.kernels.runtime.jit import kernel, spliced
from rfcli.kernels.runtime.lanes import ints, load, store


@kernel
def grow_trees(grower: Grower, first_tree: int, n_trees: int) -> BatchSizes:
    """Fill `grower.grown`, and return its sizes.

    It ends early at a tree whose subsets have more members than `member_room`.
    """
    bag_bytes = (grower.columns.n_rows + 7) >> 3
    begin_batch(grower.grown)
    for tree in range(n_trees):
        for feature in range(grower.columns.n_features):
            grower.feature_order[feature] = feature
            grower.constant_until[feature] = 0
        bag_size = draw_bag(grower, first_tree + tree, grower.bags[tree * bag_bytes :])
        if not _grow_draft(grower, bag_size):
            break
        set_thresholds(grower)
        write_tree(grower.draft, grower.grown, grower.columns.is_categorical)
    return batch_sizes(grower.grown)


@spliced
def _grow_draft(grower: Grower, bag_size: int) -> bool:
    draft, node, rows, copies = grower.draft, grower.node, grower.rows, grower.copies
    begin_tree(draft, bag_size)
    grower.n_cuts_made = 0
    while draft.n_pending:
        index = next_node(draft)
        start, end, depth = draft.start[index], draft.end[index], draft.depth[index]
        node.rows, node.copies, node.size = rows[start:], copies[start:], end - start
        # Lanes run past the node's end, so the next node's rows make way for weightless padding.
        next_rows, next_copies = load(rows, end, 8), load(copies, end, 8)
        store(rows, end, ints(rows[end - 1], 8))
        store(copies, end, ints(0, 8))

        is_open = summarise_classes(grower) if node.is_classes else summarise_targets(grower)
        if depth == 0:
            node.least_leaf = grower.settings.min_leaf_fraction * node.total
        is_open &= (depth < grower.settings.max_depth) & (node.total >= 2.0 * node.least_leaf)
        kind = find_split(grower, end) if is_open else NO_SPLIT
        draft.weight[index] = node.total
        if kind != NO_SPLIT:
            if kind == AT_CUT:
                n_left = split_at_cut(grower, index)
            elif draft.n_members + grower.subsets.n_best <= draft.member_room:
                n_left = split_by_subset(grower, index)
            else:
                return False
            add_children(draft, index, start, start + n_left, end)
        else:
            first = make_leaf(draft, index, node.n_outputs)
            for output in range(node.n_outputs):
                draft.entry_output[first + output] = node.output_class[output]
                draft.entry_value[first + output] = node.output_mean[output]
            if grower.targets.is_weighted:
                draft.n_rows[index] = 0
                for place in range(start, end):
                    draft.n_rows[index] += copies[place]
        store(rows, end, next_rows)
        store(copies, end, next_copies)
    return True
