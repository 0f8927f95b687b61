"""One tree as plain arrays, for users' own programs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.forest import Forest


class Tree(NamedTuple):
    """Each field has an entry for each node. The root is node 0, and `Model.apply` gives leaves by
    these numbers."""

    left: NDArray[np.intp]  # -1 in a leaf, as are the next two
    right: NDArray[np.intp]
    feature: NDArray[np.intp]
    threshold: NDArray[np.float64]  # a value up to this goes left; NaN in leaves and for categories
    categories: list[tuple[str, ...] | None]  # those that go left, if it splits categories
    missing_left: NDArray[np.bool_]
    value: NDArray[np.float64]  # (nodes, outputs): what a leaf holds, and NaN in other nodes
    weight: NDArray[np.float64]  # of the training rows that reached it; 0 if not known

    @staticmethod
    def of(forest: Forest, number: int) -> Tree:
        *_, tree = forest.trees.parts([number, number + 1] if number else [1])
        is_leaf, is_subset = tree.feature == LEAF, tree.flags & IS_SUBSET > 0
        left = np.where(is_leaf, -1, tree.left_children())
        categories: list[tuple[str, ...] | None] = [None] * len(left)
        for node, members in zip(np.flatnonzero(is_subset), tree.subsets(), strict=True):
            known = forest.schema.features[tree.feature[node]].categories
            categories[node] = tuple(known[member] for member in members)
        value = np.full((len(left), forest.leaf_schema.n_outputs), np.nan)
        value[is_leaf] = tree.leaf_values(value.shape[1])
        return Tree(
            left,
            np.where(is_leaf, -1, left + 1),
            tree.feature.astype(np.intp),
            np.where(is_leaf | is_subset, np.nan, tree.threshold),
            categories,
            tree.flags & MISSING_LEFT > 0,
            value,
            tree.sum_upwards(tree.leaf_weight),
        )
