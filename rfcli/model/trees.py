"""Trees as flat arrays, and the one check that stands between a file and the kernels."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Schema
from rfcli.errors import ModelError

LEAF = -1


def starts_of(sizes: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of these consecutive ranges starts, and then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


@dataclass(frozen=True)
class Trees:
    """One tree after another, each with its nodes level by level, from left to right.

    That order needs no links and allows no cycle: the children of a tree's j-th inner node are its
    nodes 2j + 1 and 2j + 2. A row goes left if its value is at most the threshold.

    A leaf holds *entries* with rising outputs: the mean of every target, or the share of each
    class that it has.
    """

    tree_size: NDArray[np.int32]  # per tree: its nodes
    feature: NDArray[np.int32]  # per node; LEAF in leaves
    threshold: NDArray[np.float64]  # per node; 0 in leaves
    leaf_weight: NDArray[np.float64]  # per leaf: its rows in the bag; 0 if not known
    leaf_size: NDArray[np.int32]  # per leaf: its entries
    entry_output: NDArray[np.int32]
    entry_value: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.tree_size)

    @staticmethod
    def join(parts: Sequence["Trees"]) -> "Trees":
        if len(parts) == 1:
            return parts[0]
        names = [field.name for field in dataclasses.fields(Trees)]
        return Trees(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def groups(self, n_nodes: int) -> Iterator["Trees"]:
        """Views of consecutive trees that together have about `n_nodes` nodes, or of one tree."""
        node_start, leaf_start = starts_of(self.tree_size), starts_of(self.leaves_per_tree())
        first = entry = 0
        while first < len(self):
            end = int(np.searchsorted(node_start, node_start[first] + n_nodes, side="right")) - 1
            end = max(end, first + 1)
            nodes = slice(node_start[first], node_start[end])
            leaves = slice(leaf_start[first], leaf_start[end])
            entries = slice(entry, entry + int(self.leaf_size[leaves].sum()))
            yield Trees(
                self.tree_size[first:end],
                self.feature[nodes],
                self.threshold[nodes],
                self.leaf_weight[leaves],
                self.leaf_size[leaves],
                self.entry_output[entries],
                self.entry_value[entries],
            )
            first, entry = end, entries.stop

    def leaves_per_tree(self) -> NDArray[np.int32]:
        return (self.tree_size + 1) // 2

    def depths(self) -> NDArray[np.int64]:
        """The most splits on a path, for each tree."""
        roots, inner_before = starts_of(self.tree_size)[:-1], starts_of(self.feature != LEAF)
        depths, level_end = np.zeros(len(self), np.int64), roots + 1
        while (is_deeper := level_end < roots + self.tree_size).any():
            depths += is_deeper
            level_end = roots + 1 + 2 * (inner_before[level_end] - inner_before[roots])
        return depths

    def largest_entries(self) -> NDArray[np.int64]:
        """For each leaf, its entry with the largest value; the first one on a tie."""
        starts = starts_of(self.leaf_size)[:-1]
        largest = np.repeat(np.maximum.reduceat(self.entry_value, starts), self.leaf_size)
        winners = np.flatnonzero(self.entry_value == largest)
        return winners[np.searchsorted(winners, starts)]

    def check(self, schema: Schema) -> None:
        """Raise ModelError unless every index is in range and every number is usable."""
        if len(self) == 0 or (self.tree_size < 1).any():
            raise ModelError("it has no trees, or an empty one.")
        n_leaves = np.count_nonzero(self.feature == LEAF)
        if not (
            self.tree_size.sum() == len(self.feature) == len(self.threshold)
            and n_leaves == len(self.leaf_weight) == len(self.leaf_size)
            and (self.leaf_size >= 1).all()
            and self.leaf_size.sum() == len(self.entry_output) == len(self.entry_value)
        ):
            raise ModelError("its counts of nodes, leaves and values disagree.")
        self._check_shapes()
        if self.feature.min() < LEAF or self.feature.max() >= schema.n_features:
            raise ModelError(f"a split uses a feature outside 0 to {schema.n_features - 1}.")
        numbers = self.threshold, self.leaf_weight, self.entry_value
        if not all(np.isfinite(array).all() for array in numbers):
            raise ModelError("a threshold or a leaf holds no finite number.")
        self._check_entries(schema)

    def _check_shapes(self) -> None:
        # Each node fills one open place and an inner node opens two. A tree starts with one open
        # place, so its last node, and no earlier one, takes the running count to a new low.
        open_places = np.cumsum(np.where(self.feature == LEAF, np.int8(-1), np.int8(1)))
        starts, lows = starts_of(self.tree_size), -np.arange(1, len(self) + 1)
        at_end = open_places[starts[1:] - 1].copy()
        open_places[starts[1:] - 1] = 0
        is_bad = (at_end != lows) | (np.minimum.reduceat(open_places, starts[:-1]) <= lows)
        if is_bad.any():
            raise ModelError(f"the nodes of tree {is_bad.argmax() + 1} do not form a tree.")

    def _check_entries(self, schema: Schema) -> None:
        is_rising = np.diff(self.entry_output) > 0
        is_rising[starts_of(self.leaf_size)[1:-1] - 1] = True
        outputs = self.entry_output
        if outputs.min() < 0 or outputs.max() >= schema.n_outputs or not is_rising.all():
            raise ModelError(f"a leaf names a class or target outside 0 to {schema.n_outputs - 1}.")
        if not schema.classes and (self.leaf_size != schema.n_targets).any():
            raise ModelError(f"a leaf does not hold {schema.n_targets} target(s).")
        if schema.classes and not ((self.entry_value > 0) & (self.entry_value <= 1)).all():
            raise ModelError("a leaf has a class share outside 0 to 1.")
