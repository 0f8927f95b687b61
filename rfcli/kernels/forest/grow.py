"""Grow a forest's trees: draw a bag, and split nodes until none is open."""

from rfcli.kernels.draft import (
    BatchSizes,
    add_children,
    batch_sizes,
    begin_batch,
    begin_tree,
    next_node,
    write_tree,
)
from rfcli.kernels.forest.criteria import side_gain, sum_left_child
from rfcli.kernels.forest.leaves import describe_leaves, fill_leaf, list_leaf_rows
from rfcli.kernels.forest.lists import mark_features, note_places
from rfcli.kernels.forest.monotone import bound_children, enter_node
from rfcli.kernels.forest.node import summarise_classes, summarise_targets
from rfcli.kernels.forest.pruning import begin_pruning, hold_split, queue_more
from rfcli.kernels.forest.sampling import balance_bag, draw_bag
from rfcli.kernels.forest.search import AT_CUT, NO_SPLIT, find_split
from rfcli.kernels.forest.split import set_thresholds, split_at_cut, split_by_subset
from rfcli.kernels.forest.state import Grower
from rfcli.kernels.runtime.jit import helper, kernel, spliced
from rfcli.kernels.runtime.lanes import ints, load, store
from rfcli.kernels.runtime.memory import rarely


@kernel
def grow_trees(grower: Grower, first_tree: int, n_trees: int) -> BatchSizes:
    """Fill `grower.grown`, and return its sizes.

    It ends early at a tree whose subsets have more members than `member_room`.
    """
    bag_bytes = (grower.columns.n_rows + 7) >> 3
    begin_batch(grower.grown)
    grower.n_listed_rows = 0
    for tree in range(n_trees):
        for feature in range(grower.columns.n_features):
            grower.feature_order[feature] = feature
            grower.constant_until[feature] = 0
        bag_size = draw_bag(grower, first_tree + tree, grower.bags[tree * bag_bytes :])
        if grower.settings.balances_bags:
            balance_bag(grower, bag_size)
        if grower.columns.has_lists:
            for row in range(grower.columns.n_rows):
                grower.lists.place_of[row] = -1
            note_places(grower, 0, bag_size)
        if not _grow_draft(grower, bag_size):
            break
        set_thresholds(grower)
        write_tree(grower.draft, grower.grown, grower.columns.is_categorical)
        if grower.settings.describes_leaves:
            describe_leaves(grower)
        if grower.settings.lists_leaf_rows:
            list_leaf_rows(grower)
    return batch_sizes(grower.grown)


@spliced
def _grow_draft(grower: Grower, bag_size: int) -> bool:
    draft, node, rows, copies = grower.draft, grower.node, grower.rows, grower.copies
    settings, pruning = grower.settings, grower.pruning
    is_followed = settings.prunes or settings.is_monotone or grower.columns.has_lists
    begin_tree(draft, bag_size)
    begin_pruning(pruning)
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
            node.least_leaf = settings.min_leaf_fraction * node.total
        if rarely(bool(settings.is_monotone)):
            enter_node(grower, index)
        is_open &= (depth < settings.max_depth) & (node.total >= 2.0 * node.least_leaf)
        is_open &= (node.size >= settings.min_node_rows) & (not pruning.is_finished)
        if rarely(bool(grower.columns.has_lists)) and is_open:
            mark_features(grower, start)
        # Depth first from the left, only an ancestor ends as late as this node. Taken best first,
        # any earlier node may, so each gets a number above all before it.
        reach = 2 * pruning.n_leaves - draft.n_pending if pruning.max_leaves else end
        kind = find_split(grower, reach) if is_open else NO_SPLIT
        draft.weight[index] = node.total
        if kind != NO_SPLIT:
            if kind == AT_CUT:
                n_left = split_at_cut(grower, index)
            elif draft.n_members + grower.subsets.n_best <= draft.member_room:
                n_left = split_by_subset(grower, index)
            else:
                return False
            add_children(draft, index, start, start + n_left, end)
            if rarely(bool(is_followed)):
                _follow_split(grower, index, n_left)
        else:
            fill_leaf(grower, index)
        store(rows, end, next_rows)
        store(copies, end, next_copies)
        if rarely(bool(settings.prunes)) and not draft.n_pending:
            queue_more(grower)
    return True


@helper
def _follow_split(grower: Grower, index: int, n_left: int) -> None:
    settings = grower.settings
    if grower.columns.has_lists:
        note_places(grower, grower.draft.start[index], grower.draft.end[index])
    if settings.is_monotone or settings.prunes:
        left_weight = sum_left_child(grower, n_left)
        if settings.is_monotone:
            bound_children(grower, index, left_weight)
        if settings.prunes:
            hold_split(grower, index, side_gain(grower, left_weight))
