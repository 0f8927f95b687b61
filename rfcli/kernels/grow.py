"""Grow trees: draw a bag, split nodes depth first, and write the tree out level by level."""

from rfcli.kernels.jit import helper, inline, kernel, spliced
from rfcli.kernels.lanes import ints, load, store
from rfcli.kernels.node import summarise_classes, summarise_targets
from rfcli.kernels.sampling import draw_bag
from rfcli.kernels.search import AT_CUT, NO_SPLIT, find_split
from rfcli.kernels.split import split_at_cut, split_by_subset
from rfcli.kernels.state import (
    GO_HEAVIER,
    GO_LEFT,
    GO_RIGHT,
    IS_SUBSET,
    LEAF,
    MISSING_LEFT,
    Draft,
    Grower,
    Grown,
    Node,
)


@kernel
def grow_trees(grower: Grower, first_tree: int, n_trees: int) -> tuple[int, int, int, int, int]:
    """Fill `grower.grown`. Return its numbers of nodes, leaves, entries, subsets and members.

    They are -1 if a tree's subsets had more members than `member_room`.
    """
    grown, bag_bytes = grower.grown, (grower.columns.n_rows + 7) >> 3
    grown.n_nodes = grown.n_leaves = grown.n_entries = grown.n_subsets = grown.n_members = 0
    for tree in range(n_trees):
        for feature in range(grower.columns.n_features):
            grower.feature_order[feature] = feature
            grower.constant_until[feature] = 0
        bag_size = draw_bag(grower, first_tree + tree, grown.bags[tree * bag_bytes :])
        if not _grow_draft(grower, bag_size):
            return -1, -1, -1, -1, -1
        grown.tree_size[tree] = grower.draft.n_nodes
        _write_tree(grower.draft, grown)
        if grower.draft.member_room:
            _write_subsets(grower)
    return grown.n_nodes, grown.n_leaves, grown.n_entries, grown.n_subsets, grown.n_members


@spliced
def _grow_draft(grower: Grower, bag_size: int) -> bool:
    draft, node, rows, copies = grower.draft, grower.node, grower.rows, grower.copies
    draft.n_nodes, draft.n_entries, draft.n_members = 1, 0, 0
    draft.start[0], draft.end[0], draft.depth[0] = 0, bag_size, 0
    draft.pending[0], n_pending = 0, 1
    while n_pending:
        n_pending -= 1
        index = draft.pending[n_pending]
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
            left, right = draft.n_nodes, draft.n_nodes + 1
            draft.n_nodes += 2
            draft.left[index] = left
            draft.start[left], draft.end[left] = start, start + n_left
            draft.start[right], draft.end[right] = start + n_left, end
            draft.depth[left] = draft.depth[right] = depth + 1
            draft.pending[n_pending], draft.pending[n_pending + 1] = right, left
            n_pending += 2
        else:
            _make_leaf(draft, node, index)
        store(rows, end, next_rows)
        store(copies, end, next_copies)
    return True


@inline
def _make_leaf(draft: Draft, node: Node, index: int) -> None:
    first = draft.n_entries
    for output in range(node.n_outputs):
        draft.entry_output[first + output] = node.output_class[output]
        draft.entry_value[first + output] = node.output_mean[output]
    draft.n_entries += node.n_outputs
    draft.feature[index], draft.threshold[index], draft.missing[index] = LEAF, 0.0, GO_RIGHT
    draft.left[index] = 0
    draft.start[index], draft.end[index] = first, draft.n_entries


@helper
def _write_tree(draft: Draft, grown: Grown) -> None:
    queue, n_queued = draft.pending, 1
    queue[0] = 0
    n_nodes, n_leaves, n_entries = grown.n_nodes, grown.n_leaves, grown.n_entries
    leaves, n_new_leaves = draft.depth, 0  # the depths have served
    for place in range(draft.n_nodes):
        index = queue[place]
        is_leaf = draft.feature[index] == LEAF
        grown.feature[n_nodes + place] = draft.feature[index]
        grown.threshold[n_nodes + place] = draft.threshold[index]
        left, missing = draft.left[index], draft.missing[index]
        is_left_heavier = draft.weight[left] > draft.weight[left + 1]
        is_missing_left = (missing == GO_LEFT) | (missing == GO_HEAVIER) & is_left_heavier
        grown.flags[n_nodes + place] = MISSING_LEFT * is_missing_left
        # Write to both lists and advance one: a branch here could not be predicted.
        queue[n_queued], queue[n_queued + 1] = left, left + 1
        leaves[n_new_leaves] = index
        n_queued += 2 - 2 * is_leaf
        n_new_leaves += is_leaf
    for leaf in range(n_new_leaves):
        index = leaves[leaf]
        grown.leaf_weight[n_leaves + leaf] = draft.weight[index]
        grown.leaf_size[n_leaves + leaf] = draft.end[index] - draft.start[index]
        for entry in range(draft.start[index], draft.end[index]):
            grown.entry_output[n_entries] = draft.entry_output[entry]
            grown.entry_value[n_entries] = draft.entry_value[entry]
            n_entries += 1
    grown.n_nodes += draft.n_nodes
    grown.n_leaves += n_new_leaves
    grown.n_entries = n_entries


@helper
def _write_subsets(grower: Grower) -> None:
    """`_write_tree` has left the nodes' order in `pending`."""
    draft, grown = grower.draft, grower.grown
    for place in range(draft.n_nodes):
        index = draft.pending[place]
        if draft.feature[index] != LEAF and grower.columns.is_categorical[draft.feature[index]]:
            grown.subset_size[grown.n_subsets] = draft.end[index] - draft.start[index]
            grown.flags[grown.n_nodes - draft.n_nodes + place] |= IS_SUBSET
            grown.n_subsets += 1
            for member in range(draft.start[index], draft.end[index]):
                grown.subset_member[grown.n_members] = draft.members[member]
                grown.n_members += 1
