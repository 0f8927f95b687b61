"""Grow trees: draw a bag, split nodes depth first, and write the tree out level by level."""

from rfcli.kernels.jit import helper, inline, kernel
from rfcli.kernels.lanes import ints, load, store
from rfcli.kernels.node import summarise_classes, summarise_targets
from rfcli.kernels.sampling import draw_bag
from rfcli.kernels.split import apply_split, find_split
from rfcli.kernels.state import LEAF, Draft, Grower, Grown, Node


@kernel
def grow_trees(grower: Grower, first_tree: int, n_trees: int) -> tuple[int, int, int]:
    """Fill `grower.grown`. Return its numbers of nodes, leaves and entries."""
    grown, bag_bytes = grower.grown, (grower.columns.n_rows + 7) >> 3
    grown.n_nodes = grown.n_leaves = grown.n_entries = 0
    for tree in range(n_trees):
        for feature in range(grower.columns.n_features):
            grower.feature_order[feature] = feature
            grower.constant_until[feature] = 0
        _grow_draft(grower, draw_bag(grower, first_tree + tree, grown.bags[tree * bag_bytes :]))
        grown.tree_size[tree] = grower.draft.n_nodes
        _write_tree(grower.draft, grown)
    return grown.n_nodes, grown.n_leaves, grown.n_entries


@inline
def _grow_draft(grower: Grower, bag_size: int) -> None:
    draft, node, rows, copies = grower.draft, grower.node, grower.rows, grower.copies
    draft.n_nodes, draft.n_entries = 1, 0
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
        if is_open and depth < grower.settings.max_depth and find_split(grower, end):
            n_left, threshold = apply_split(grower)
            left, right = draft.n_nodes, draft.n_nodes + 1
            draft.n_nodes += 2
            draft.feature[index], draft.number[index] = grower.best.feature, threshold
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


@inline
def _make_leaf(draft: Draft, node: Node, index: int) -> None:
    first = draft.n_entries
    for output in range(node.n_outputs):
        draft.entry_output[first + output] = node.output_class[output]
        draft.entry_value[first + output] = node.output_mean[output]
    draft.n_entries += node.n_outputs
    draft.feature[index], draft.number[index] = LEAF, node.total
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
        grown.threshold[n_nodes + place] = 0.0 if is_leaf else draft.number[index]
        # Write to both lists and advance one: a branch here could not be predicted.
        queue[n_queued], queue[n_queued + 1] = draft.left[index], draft.left[index] + 1
        leaves[n_new_leaves] = index
        n_queued += 2 - 2 * is_leaf
        n_new_leaves += is_leaf
    for leaf in range(n_new_leaves):
        index = leaves[leaf]
        grown.leaf_weight[n_leaves + leaf] = draft.number[index]
        grown.leaf_size[n_leaves + leaf] = draft.end[index] - draft.start[index]
        for entry in range(draft.start[index], draft.end[index]):
            grown.entry_output[n_entries] = draft.entry_output[entry]
            grown.entry_value[n_entries] = draft.entry_value[entry]
            n_entries += 1
    grown.n_nodes += draft.n_nodes
    grown.n_leaves += n_new_leaves
    grown.n_entries = n_entries
