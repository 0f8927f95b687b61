"""A forest's trees in the forms that scikit-learn gives them."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.tree._tree import NODE_DTYPE, Tree
from sklearn.tree._utils import SPLIT_LEAF, SPLIT_NUMERIC

from rfcli.analysis.importance import split_gains
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import FLOAT32_MAX, float32_nearest
from rfcli.model.forest import Forest
from rfcli.model.output import ON_ARRAYS
from rfcli.model.trees import Trees
from rfcli.notes import quoted
from rfcli.parallel import starts_of
from rfcli.training.forest.grower import LeafFacts

_NO_CHILD, _UNDEFINED = -1, -2  # in scikit-learn's leaves
_TRUTHS = "False", "True"  # the categories of a bool column, which it reads as 0 and 1
_FINEST_SHARE = 5e-6  # of the range of a feature's cuts, by which rounding may move one
_CELLS_PER_GROUP = 1 << 20


class SubsetSplitError(ValueError, AttributeError):
    """As an AttributeError, it tells `hasattr` that there is no `estimators_`."""


def as_estimators(forest: Forest, facts: LeafFacts, template: Any) -> list[Any]:
    """Fitted copies of the `template`. Their nodes are numbered as ours are, level by level."""
    schema, found = forest.schema, list[Any]()
    for place in np.unique(forest.trees.feature[forest.trees.flags & IS_SUBSET > 0]):
        if schema.features[place].categories != _TRUTHS:
            raise SubsetSplitError(
                "What reads scikit-learn's trees may take a split on a subset of categories for a"
                f" threshold, and this forest has one on {quoted(schema.features[place].name)}."
                " Encode such columns before fit, or use rfcli.analyze and draw_tree with model_."
            )
    widths = list(map(len, schema.label_classes)) or [len(schema.classes) or 1] * len(
        schema.target_names
    )
    in_use, first_leaf = np.arange(max(widths)) < np.array(widths)[:, None], 0
    n_categories = np.full(schema.n_features, -1, np.intp)  # its mark for a number
    for trees in forest.trees.groups(_CELLS_PER_GROUP // schema.n_outputs):
        leaves = slice(first_leaf, first_leaf := first_leaf + len(trees.leaf_size))
        nodes, means = _nodes(
            forest, trees, LeafFacts(facts.n_distinct[leaves], facts.impurity[leaves])
        )
        values, starts = np.zeros((len(nodes), *in_use.shape)), starts_of(trees.tree_size)
        values[:, in_use] = means
        for start, end, depth in zip(starts, starts[1:], trees.depths().tolist(), strict=False):
            tree = Tree(schema.n_features, np.array(widths, np.intp), len(widths), n_categories)
            state = {"nodes": nodes[start:end], "values": values[start:end]}
            tree.__setstate__(state | {"max_depth": depth, "node_count": int(end - start)})
            found.append(_fitted(template, tree, forest, len(found)))
    return found


def _fitted(template: Any, tree: Any, forest: Forest, number: int) -> Any:
    estimator = copy.copy(template)
    estimator.random_state = (forest.options.seed * 1_000_003 + number) % 2**31
    estimator.tree_, estimator.max_features_ = tree, forest.options.split_variables
    estimator.n_features_in_, estimator.n_outputs_ = tree.n_features, tree.n_outputs
    estimator.is_categorical_ = None
    if forest.schema.n_classes:  # a forest's trees know the classes by their places
        classes = [np.arange(count, dtype=np.float64) for count in tree.n_classes]
        estimator.classes_ = classes if tree.n_outputs > 1 else classes[0]
        estimator.n_classes_ = tree.n_classes if tree.n_outputs > 1 else tree.n_classes[0]
    return estimator


def _nodes(forest: Forest, trees: Trees, facts: LeafFacts) -> tuple[Any, NDArray[np.float64]]:
    """Their records, and each one's class shares or targets."""
    is_leaf, own = trees.feature == LEAF, trees.leaf_values(forest.schema.n_outputs)
    weight, left = trees.sum_upwards(trees.leaf_weight), trees.left_children()
    means = trees.sum_upwards(own * trees.leaf_weight[:, None]) / weight[:, None]
    means[is_leaf] = own
    if forest.options.criterion == "entropy":
        impurity = (means * np.log2(1 / np.where(means > 0, means, 1.0))).sum(axis=1)
    elif forest.schema.n_classes:
        impurity = (means * (1 - means)).sum(axis=1)
    else:  # what is left in its leaves, and what its splits have removed
        totals = np.zeros(len(weight))
        totals[is_leaf], inner = facts.impurity, np.flatnonzero(~is_leaf)
        totals[inner] = split_gains(forest.options, weight, means, inner, left[inner])
        for level in reversed(trees.splits_by_depth()):
            totals[level] += totals[left[level]] + totals[left[level] + 1]
        impurity = totals / weight
    left = left - np.repeat(starts_of(trees.tree_size)[:-1], trees.tree_size)
    threshold = np.where(trees.threshold == np.finfo(np.float64).max, math.inf, trees.threshold)
    is_subset = trees.flags & IS_SUBSET > 0
    false_left, true_left = (_has_member(trees, code) for code in (0, 1))
    threshold[is_subset] = np.where(false_left == true_left, math.inf, 0.5)[is_subset]
    is_swapped = is_subset & ~false_left
    nodes = np.zeros(len(weight), NODE_DTYPE)
    nodes["left_child"] = np.where(is_leaf, _NO_CHILD, left + is_swapped)
    nodes["right_child"] = np.where(is_leaf, _NO_CHILD, left + ~is_swapped)
    nodes["feature"] = np.where(is_leaf, _UNDEFINED, trees.feature)
    nodes["threshold"] = np.where(is_leaf, _UNDEFINED, threshold)
    nodes["impurity"] = impurity / len(forest.schema.target_names)
    nodes["n_node_samples"] = trees.sum_upwards(facts.n_distinct.astype(np.float64))
    nodes["weighted_n_node_samples"] = weight
    nodes["missing_go_to_left"] = (trees.flags & MISSING_LEFT > 0) != is_swapped
    nodes["split_kind"] = np.where(is_leaf, SPLIT_LEAF, SPLIT_NUMERIC)
    return nodes, means


def _has_member(trees: Trees, code: float) -> NDArray[np.bool_]:
    """For each node, whether it has a subset with this category."""
    subset_node = np.flatnonzero(trees.flags & IS_SUBSET).repeat(trees.subset_size)
    found = np.zeros(len(trees.flags), bool)
    found[subset_node[trees.subset_member == code]] = True
    return found


def too_fine_for_float32(forest: Forest) -> str | None:
    """A feature whose cuts lie so close, for their size, that float32 moves rows across them."""
    trees = forest.trees
    is_cut = (trees.feature != LEAF) & (trees.flags & IS_SUBSET == 0)
    is_cut &= np.abs(trees.threshold) < FLOAT32_MAX
    features, cuts = trees.feature[is_cut], trees.threshold[is_cut]
    lowest, highest = np.full((2, forest.schema.n_features), [[math.inf], [-math.inf]])
    np.minimum.at(lowest, features, cuts)
    np.maximum.at(highest, features, cuts)
    span = (highest - lowest)[features]
    is_coarse = (np.abs(float32_nearest(cuts) - cuts) > _FINEST_SHARE * span) & (span > 0)
    return forest.schema.features[features[is_coarse.argmax()]].name if is_coarse.any() else None


def decision_paths(trees: Trees, leaves: NDArray[Any]) -> Any:
    """From each row's leaf in each tree: a matrix of (rows, nodes), with 1 along those paths."""
    n_nodes, left = len(trees.feature), trees.left_children()
    parent, depth = np.full(n_nodes, -1), np.zeros(n_nodes, np.int64)
    for level, inner in enumerate(trees.splits_by_depth(), 1):
        for child in left[inner], left[inner] + 1:
            parent[child], depth[child] = inner, level
    at = (leaves + starts_of(trees.tree_size)[:-1]).ravel()
    starts = starts_of(depth[at] + 1)
    nodes, places = np.empty(starts[-1], np.int64), starts[1:] - 1
    while len(at):
        nodes[places], goes_on = at, parent[at] >= 0
        at, places = parent[at[goes_on]], places[goes_on] - 1
    return csr_matrix((np.ones_like(nodes), nodes, starts[:: len(trees)]), (len(leaves), n_nodes))


def dependence_by_recursion(
    forest: Forest, features: NDArray[Any], points: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean answer with these features at each of the `points`, as (targets, points).

    At any other split, a point goes both ways as the training rows did (Friedman, 2001).
    """
    trees = forest.votes
    left, levels = trees.left_children(), trees.splits_by_depth()
    rows = trees.sum_upwards(np.where(trees.leaf_rows, trees.leaf_rows, trees.leaf_weight))
    to_left = rows[left.clip(0, len(rows) - 1)] / rows
    splits = [np.flatnonzero(trees.feature == feature) for feature in features]
    values, sums = trees.leaf_values(forest.output.n_sums(forest.schema)), []
    for point in points:
        for nodes, value in zip(splits, point, strict=True):
            flags, is_member = trees.flags[nodes], _has_member(trees, value)[nodes]
            is_left = np.where(flags & IS_SUBSET, is_member, value <= trees.threshold[nodes])
            to_left[nodes] = flags & MISSING_LEFT if np.isnan(value) else is_left
        reach = np.ones(len(rows))
        for inner in levels:
            reach[left[inner]] = reach[inner] * to_left[inner]
            reach[left[inner] + 1] = reach[inner] - reach[left[inner]]
        sums.append(reach[trees.feature == LEAF] @ values)
    return forest.output.finish(np.array(sums), forest.schema, len(trees), ON_ARRAYS).values.T
