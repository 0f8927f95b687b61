"""Turn a node into a leaf."""

import math

from rfcli.kernels.draft import make_leaf
from rfcli.kernels.forest.monotone import clip_leaf
from rfcli.kernels.forest.state import POISSON, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import load, store
from rfcli.kernels.runtime.memory import rarely


@inline
def fill_leaf(grower: Grower, index: int) -> None:
    draft, node = grower.draft, grower.node
    if rarely(bool(grower.settings.is_monotone)):
        clip_leaf(grower)
    first = make_leaf(draft, index, node.n_outputs)
    for output in range(node.n_outputs):
        draft.entry_output[first + output] = node.output_class[output]
        draft.entry_value[first + output] = node.output_mean[output]
    if grower.settings.counts_leaf_rows:
        draft.n_rows[index] = node.n_copies


@helper
def describe_leaves(grower: Grower) -> None:
    """For the tree just written. The impurity of classes follows from their shares."""
    draft, targets, n_leaves = grower.draft, grower.targets, (grower.draft.n_nodes + 1) >> 1
    first, is_poisson = grower.grown.n_leaves - n_leaves, grower.settings.criterion == POISSON
    for leaf in range(n_leaves):
        index, impurity = draft.leaves[leaf], 0.0
        start, end = draft.start[index], draft.end[index]
        for target in range(targets.n_targets if end - start > 1 else 0):
            mean = draft.entry_value[draft.entry_start[index] + target]
            for place in range(start, end):
                row = grower.rows[place]
                y = targets.values[target * grower.columns.n_rows + row]
                weight = grower.copies[place] * (
                    targets.weight[row] if targets.is_weighted else 1.0
                )
                if not is_poisson:
                    impurity += weight * (y - mean) * (y - mean)
                elif y > 0.0:
                    impurity += weight * y * math.log(y / mean)
        grower.leaf_distinct[first + leaf], grower.leaf_impurity[first + leaf] = (
            end - start,
            impurity,
        )


@helper
def list_leaf_rows(grower: Grower) -> None:
    """For the tree just written."""
    draft, n_leaves = grower.draft, (grower.draft.n_nodes + 1) >> 1
    sizes, n_listed = grower.leaf_distinct[grower.grown.n_leaves - n_leaves :], grower.n_listed_rows
    listed, rows, source_row = grower.listed_rows, grower.rows, grower.targets.source_row
    for leaf in range(n_leaves):
        start, end = draft.start[draft.leaves[leaf]], draft.end[draft.leaves[leaf]]
        for place in range(start, end, 8):  # the next leaf overwrites the spare lanes
            store(listed, n_listed + place - start, load(rows, place, 8))
        sizes[leaf], n_listed = end - start, n_listed + end - start
    for place in range(grower.n_listed_rows, n_listed):
        listed[place] = source_row[listed[place]]
    grower.n_listed_rows = n_listed
