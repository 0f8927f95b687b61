"""Which features the trees rely on."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.evaluation.result import Result
from rfcli.kernels.marks import LEAF
from rfcli.model.facts import ranked
from rfcli.model.forest import Forest
from rfcli.settings.options import Options

_CELLS_PER_GROUP = 1 << 20
_N_TOP, _NODES_FOR_TOP, _TREES_FOR_TOP = 10, 100_000, 5


def split_importance(forest: Forest) -> NDArray[np.float64] | None:
    """Shares that sum to 1. None for another tool's file that does not hold what they need."""
    shares = forest.boosting.gain if forest.boosting else impurity_importance(forest)
    return shares if shares is not None and shares.any() else None


def without_fold(result: Result, forest: Forest) -> Result:
    """Of a table of importances. The fold only chooses the model."""
    if not forest.folds:
        return result
    is_feature = result["feature"] != forest.schema.features[-1].name
    return dataclasses.replace(result, table={k: v[is_feature] for k, v in result.table.items()})


def top_features(forest: Forest) -> list[dict[str, Any]]:
    """By the gain of the splits. A large forest's first trees tell that well enough."""
    if not forest.boosting:
        n_trees = np.searchsorted(np.cumsum(forest.trees.tree_size), _NODES_FOR_TOP)
        ends = [min(len(forest.trees), max(_TREES_FOR_TOP, int(n_trees)))]
        forest = dataclasses.replace(forest, trees=next(forest.trees.parts(ends)))
    shares = split_importance(forest)
    return [] if shares is None else [e for e in ranked(forest, shares, _N_TOP) if e["importance"]]


def split_gains(
    options: Options,
    weight: NDArray[np.float64],
    means: NDArray[np.float64],
    inner: NDArray[np.intp],
    left: NDArray[np.intp],
) -> NDArray[np.float64]:
    """The fall in impurity times the weight, summed over the outputs. Logarithms are natural."""
    if options.criterion not in ("entropy", "poisson"):
        squares = np.square(means[left] - means[left + 1]).sum(axis=1)
        return np.asarray(weight[left] * weight[left + 1] / weight[inner] * squares)
    scores = weight * (means * np.log(np.where(means > 0, means, 1.0))).sum(axis=1)
    return np.maximum(scores[left] + scores[left + 1] - scores[inner], 0.0)


def impurity_importance(forest: Forest) -> NDArray[np.float64]:
    """Each feature's share of the fall in impurity within a tree, averaged over the trees."""
    schema, shares = forest.schema, np.zeros(forest.schema.n_features)
    for trees in forest.trees.groups(_CELLS_PER_GROUP // schema.n_outputs):
        weight = trees.sum_upwards(trees.leaf_weight)
        sums = trees.sum_upwards(trees.leaf_values(schema.n_outputs) * trees.leaf_weight[:, None])
        inner = np.flatnonzero(trees.feature != LEAF)
        left = trees.left_children()[inner]
        inner, left = (
            nodes[(weight[left] > 0) & (weight[left + 1] > 0)] for nodes in (inner, left)
        )
        means = sums / np.where(weight, weight, 1.0)[:, None]
        gain = split_gains(forest.options, weight, means, inner, left)
        tree = np.repeat(np.arange(len(trees)), trees.tree_size)[inner]
        totals = np.bincount(tree, gain)
        shares += np.bincount(
            trees.feature[inner], gain / np.where(totals, totals, 1)[tree], len(shares)
        )
    return shares / shares.sum() if shares.any() else shares
