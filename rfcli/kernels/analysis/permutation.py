"""How much worse a tree does when a group of features is shuffled among its rows.

A row's leaf changes only if its donor's value turns off its path, so each row is walked once, and
again only from the first such node of each group. Rows are shuffled once for the tree, and each
group takes its donors at its own random distance along that order.
"""

from rfcli.kernels.jit import helper, inline, kernel
from rfcli.kernels.memory import Bytes, Floats, Ints, Struct
from rfcli.kernels.packing import PackedTrees, left_child, side_of, split_feature
from rfcli.kernels.sampling import nth_uniform, tree_state
from rfcli.kernels.state import LEAF

# Detours are collected and then walked in turns, so that their loads overlap.
DETOURS_PER_BATCH = 256
_NODE, _ROW, _DONOR, _GROUP, _OWN_LEAF, DETOUR_SIZE = 0, 1, 2, 3, 4, 5


class Permutation(Struct):
    trees: PackedTrees
    winner: Ints  # per node: a leaf's class
    seed: int
    n_rows: int
    x: Floats
    is_classes: bool
    labels: Ints
    targets: Floats
    weight: Floats
    n_groups: int
    group_of: Ints  # per feature
    # One thread's scratch
    shuffled: Ints  # twice over, so that a distance needs no wrapping
    place: Ints  # per row: in `shuffled`
    distance: Ints  # per group
    last_row: Ints  # per group: the last one that it has led off its path
    detours: Ints


@kernel
def permute_tree(job: Permutation, tree: int, is_used: Bytes, losses: Floats) -> None:
    """Add the weighted rise in errors or squared errors to `losses`, by group and output."""
    trees, x, detours, n_features = job.trees, job.x, job.detours, job.trees.n_features
    shuffled, distance, last_row, group_of = job.shuffled, job.distance, job.last_row, job.group_of
    if _shuffle(job, tree, is_used) < 2:
        return
    n_detours = 0
    for row in range(job.n_rows):
        if not is_used[row]:
            continue
        node, first, place = trees.roots[tree], n_detours, job.place[row]
        while split_feature(trees, node) != LEAF:
            feature, left = split_feature(trees, node), left_child(trees, node)
            group = group_of[feature]
            donor = shuffled[place + distance[group]]
            side = side_of(trees, node, feature, x[row * n_features + feature])
            turns_off = side_of(trees, node, feature, x[donor * n_features + feature]) != side
            # Write it in any case and keep it if it counts: a branch could not be predicted.
            detour = detours[DETOUR_SIZE * n_detours :]
            detour[_NODE], detour[_ROW] = left + 1 - side, row
            detour[_DONOR], detour[_GROUP] = donor, group
            n_detours += turns_off & (last_row[group] != row)
            last_row[group] += (row - last_row[group]) * turns_off
            node = left + side
        for each in range(first, n_detours):
            detours[DETOUR_SIZE * each + _OWN_LEAF] = node
        if n_detours >= DETOURS_PER_BATCH:
            _follow_detours(job, n_detours, losses)
            n_detours = 0
    _follow_detours(job, n_detours, losses)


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
    for place in range(n_used):
        job.place[shuffled[place]], shuffled[n_used + place] = place, shuffled[place]
    for group in range(job.n_groups):
        job.distance[group] = 1 + int(nth_uniform(state, job.n_rows + group + 1) * (n_used - 1))
        job.last_row[group] = -1
    return n_used


@helper
def _follow_detours(job: Permutation, n_detours: int, losses: Floats) -> None:
    trees, x, detours, group_of = job.trees, job.x, job.detours, job.group_of
    n_features, n_outputs = trees.n_features, trees.n_outputs
    moving, n_moving = detours[DETOUR_SIZE * (n_detours + 1) :], 0
    for each in range(n_detours):
        moving[n_moving] = DETOUR_SIZE * each
        n_moving += split_feature(trees, detours[DETOUR_SIZE * each + _NODE]) != LEAF
    while n_moving:
        n_before, n_moving = n_moving, 0
        for each in range(n_before):
            start = moving[each]
            node = detours[start + _NODE]
            feature = split_feature(trees, node)
            row = detours[
                start + _ROW + (group_of[feature] == detours[start + _GROUP])
            ]  # or _DONOR
            node = left_child(trees, node) + side_of(
                trees, node, feature, x[row * n_features + feature]
            )
            detours[start + _NODE], moving[n_moving] = node, start
            n_moving += split_feature(trees, node) != LEAF
    for each in range(n_detours):
        detour = detours[DETOUR_SIZE * each :]
        row, own, other = detour[_ROW], detour[_OWN_LEAF], detour[_NODE]
        group_losses, weight = losses[n_outputs * detour[_GROUP] :], job.weight[row]
        if job.is_classes:
            label = job.labels[row]
            change = int(job.winner[own] == label) - int(job.winner[other] == label)
            group_losses[min(label, n_outputs - 1)] += weight * change  # an unknown label has none
            continue
        for target in range(n_outputs):
            truth = job.targets[row * n_outputs + target]
            before = trees.values[trees.nodes[2 * own] - 1 + target] - truth
            after = trees.values[trees.nodes[2 * other] - 1 + target] - truth
            group_losses[target] += weight * (after * after - before * before)
