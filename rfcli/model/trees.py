"""Trees as flat arrays, and the one check that stands between a file and the kernels."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.parallel import starts_of
from rfcli.settings.options import Voting


def in_level_order(
    children: NDArray[Any], roots: Sequence[int] | NDArray[Any] = (0,)
) -> NDArray[Any]:
    """The nodes of another library's trees, from each one's two children, which a leaf has as -1.

    Each tree's nodes lie from its root up to the next root.
    """
    levels, n_nodes = [np.array(roots, children.dtype)], len(roots)
    while len(inner := levels[-1][children[levels[-1], 0] >= 0]):
        levels.append(children[inner].ravel())
        if (n_nodes := n_nodes + 2 * len(inner)) > len(children):
            raise ModelError("the nodes of a tree do not form a tree.")
    nodes = np.concatenate(levels)
    return nodes[np.argsort(np.searchsorted(roots, nodes, side="right"), kind="stable")]


@dataclass(frozen=True)
class Trees:
    """One tree after another, each with its nodes level by level, from left to right.

    That order needs no links and allows no cycle: the children of a tree's j-th inner node are its
    nodes 2j + 1 and 2j + 2. A row goes left if its value is at most the threshold or, for a
    categorical feature, if its category is a member of the split's subset.

    A leaf holds *entries* with rising outputs: the mean of every target, or the share of each
    class that it has.
    """

    tree_size: NDArray[np.int32]  # per tree: its nodes
    feature: NDArray[np.int32]  # per node; LEAF in leaves
    threshold: NDArray[np.float64]  # per node; 0 in leaves
    leaf_weight: NDArray[np.float64]  # per leaf: of its rows in the bag; 0 if not known
    leaf_size: NDArray[np.int32]  # per leaf: its entries
    entry_output: NDArray[np.int32]
    entry_value: NDArray[np.float64]
    flags: NDArray[np.uint8]  # per node
    subset_size: NDArray[np.int32]  # per node with IS_SUBSET: its members
    subset_member: NDArray[np.int32]  # rising places in the feature's list of categories
    # Per leaf: its rows in the bag, if they have weights. With 0, its vote counts once.
    leaf_rows: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.tree_size)

    @staticmethod
    def join(parts: Sequence[Trees]) -> Trees:
        if len(parts) == 1:
            return parts[0]
        pieces = zip(*(vars(part).values() for part in parts), strict=True)
        return Trees(*map(np.concatenate, pieces))

    def groups(self, n_nodes: int) -> Iterator[Trees]:
        """Views of consecutive trees that together have about `n_nodes` nodes, or of one tree."""
        node_start, ends = starts_of(self.tree_size), [0]
        while ends[-1] < len(self):
            end = np.searchsorted(node_start, node_start[ends[-1]] + n_nodes, side="right") - 1
            ends.append(max(int(end), ends[-1] + 1))
        return self.parts(ends[1:])

    def parts(self, ends: Iterable[int]) -> Iterator[Trees]:
        """Views of the trees up to each of these rising numbers, from the one before."""
        node_start, leaf_start = starts_of(self.tree_size), starts_of(self.leaves_per_tree())
        first = entry = subset = member = 0
        for end in ends:
            nodes = slice(node_start[first], node_start[end])
            leaves = slice(leaf_start[first], leaf_start[end])
            entries = slice(entry, entry + int(self.leaf_size[leaves].sum()))
            subsets = slice(subset, subset + int(np.count_nonzero(self.flags[nodes] & IS_SUBSET)))
            members = slice(member, member + int(self.subset_size[subsets].sum()))
            yield Trees(
                self.tree_size[first:end],
                self.feature[nodes],
                self.threshold[nodes],
                self.leaf_weight[leaves],
                self.leaf_size[leaves],
                self.entry_output[entries],
                self.entry_value[entries],
                self.flags[nodes],
                self.subset_size[subsets],
                self.subset_member[members],
                self.leaf_rows[leaves],
            )
            first, entry, subset, member = end, entries.stop, subsets.stop, members.stop

    def leaves_per_tree(self) -> NDArray[np.int32]:
        return (self.tree_size + 1) // 2

    def depths(self) -> NDArray[np.int64]:
        """The most splits on a path, for each tree."""
        # A word holds 64 nodes, since a running count over single nodes is slow in a large model.
        is_inner = np.packbits(self.feature != LEAF, bitorder="little")
        words = np.append(is_inner, np.zeros(8 - len(is_inner) % 8, np.uint8)).view("<u8")
        before_word = starts_of(np.bitwise_count(words))

        def inner_before(nodes: NDArray[np.int64]) -> NDArray[np.int64]:
            mask = (np.uint64(1) << (nodes % 64).astype(np.uint64)) - np.uint64(1)
            return np.asarray(
                before_word[nodes // 64] + np.bitwise_count(words[nodes // 64] & mask)
            )

        roots = starts_of(self.tree_size)[:-1]
        depths, level_end = np.zeros(len(self), np.int64), roots + 1
        while (is_deeper := level_end < roots + self.tree_size).any():
            depths += is_deeper
            level_end = roots + 1 + 2 * (inner_before(level_end) - inner_before(roots))
        return depths

    def left_children(self) -> NDArray[np.int64]:
        """For each inner node, the place of its left child. The right one is next to it."""
        inner_before = starts_of(self.feature != LEAF)
        root = np.repeat(starts_of(self.tree_size)[:-1], self.tree_size)
        return root + 1 + 2 * (inner_before[:-1] - inner_before[root])

    def splits_by_depth(self) -> list[NDArray[np.int64]]:
        """The inner nodes of all trees, from the roots down."""
        level, left, found = starts_of(self.tree_size)[:-1], self.left_children(), []
        while len(inner := level[self.feature[level] != LEAF]):
            found.append(inner)
            level = np.concatenate([left[inner], left[inner] + 1])
        return found

    def sum_upwards(self, leaf_values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each node, the sum of the values of the leaves below it."""
        left, sums = self.left_children(), np.zeros((len(self.feature), *leaf_values.shape[1:]))
        sums[self.feature == LEAF] = leaf_values
        for inner in reversed(self.splits_by_depth()):
            sums[inner] = sums[left[inner]] + sums[left[inner] + 1]
        return sums

    def with_missing_to_heavier_side(self) -> Trees:
        is_inner, weight = self.feature != LEAF, self.sum_upwards(self.leaf_weight)
        left, flags = self.left_children()[is_inner], self.flags.copy()
        flags[is_inner] |= np.uint8(MISSING_LEFT) * (weight[left] > weight[left + 1])
        return dataclasses.replace(self, flags=flags)

    def subsets(self) -> list[list[int]]:
        members, bounds = self.subset_member.tolist(), starts_of(self.subset_size).tolist()
        return [members[start:end] for start, end in itertools.pairwise(bounds)]

    def leaf_values(self, n_outputs: int) -> NDArray[np.float64]:
        """As (leaves, outputs)."""
        values = np.zeros((len(self.leaf_size), n_outputs))
        values[np.repeat(np.arange(len(values)), self.leaf_size), self.entry_output] = (
            self.entry_value
        )
        return values

    def largest_entries(self) -> NDArray[np.int64]:
        """For each leaf, its entry with the largest value; the first one on a tie."""
        starts = starts_of(self.leaf_size)[:-1]
        largest = np.repeat(np.maximum.reduceat(self.entry_value, starts), self.leaf_size)
        winners = np.flatnonzero(self.entry_value == largest)
        return winners[np.searchsorted(winners, starts)]

    def for_voting(self, voting: Voting) -> Trees:
        """A classifier's trees, with each leaf holding just what it adds under this rule."""
        if voting == "soft":
            return self
        winners = self.largest_entries()
        return dataclasses.replace(
            self,
            leaf_size=np.ones_like(self.leaf_size),
            entry_output=self.entry_output[winners],
            entry_value=np.ones(len(winners)) if voting == "hard" else self.entry_value[winners],
        )

    @property
    def is_weighted(self) -> bool:
        return bool(self.leaf_rows.any())

    def leaf_factors(self) -> NDArray[np.float64]:
        """The mean weight of each leaf's rows, which is what its vote counts for."""
        return np.where(self.leaf_rows, self.leaf_weight / np.maximum(self.leaf_rows, 1), 1.0)

    def scaled(self, leaf_factors: NDArray[np.float64]) -> Trees:
        least, most = self.leaf_size.min(), self.leaf_size.max()
        sizes = least if least == most else self.leaf_size  # one number repeats far faster
        values = np.repeat(leaf_factors, sizes)
        values *= self.entry_value
        return dataclasses.replace(self, entry_value=values)

    def with_entry_of_one(self) -> Trees:
        """A regression's trees with a further target, which is 1 in every leaf."""
        n_leaves, size = len(self.leaf_size), int(self.leaf_size[0]) + 1
        values = np.column_stack([self.entry_value.reshape(n_leaves, -1), np.ones(n_leaves)])
        return dataclasses.replace(
            self,
            leaf_size=self.leaf_size + np.int32(1),
            entry_output=np.tile(np.arange(size, dtype=np.int32), n_leaves),
            entry_value=values.ravel(),
        )

    def check(self, schema: Schema) -> None:
        """Raise ModelError unless every index is in range and every number is usable."""
        if len(self) == 0 or (self.tree_size < 1).any():
            raise ModelError("it has no trees, or an empty one.")
        n_leaves = np.count_nonzero(self.feature == LEAF)
        if not (
            self.tree_size.sum() == len(self.feature) == len(self.threshold) == len(self.flags)
            and n_leaves == len(self.leaf_weight) == len(self.leaf_size) == len(self.leaf_rows)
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
        factors = self.leaf_factors() if self.is_weighted else np.ones(1)
        if self.leaf_rows.min() < 0 or not 1e-200 < factors.min() <= factors.max() < 1e200:
            raise ModelError("a leaf's weight or its number of rows is out of range.")
        self._check_entries(schema)
        self._check_subsets(schema)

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

    def _check_subsets(self, schema: Schema) -> None:
        is_subset = self.flags & IS_SUBSET > 0
        n_categories = np.array([*schema.category_counts(), 0], np.int32)[self.feature]
        if (self.flags > MISSING_LEFT | IS_SUBSET).any() or (is_subset != (n_categories > 0)).any():
            raise ModelError("a split treats a number as a category, or a category as a number.")
        sizes, members = self.subset_size, self.subset_member
        if len(sizes) != is_subset.sum() or (sizes < 0).any() or sizes.sum() != len(members):
            raise ModelError("its counts of subsets and categories disagree.")
        is_rising = (np.diff(members) > 0) | (np.diff(np.repeat(np.arange(len(sizes)), sizes)) > 0)
        if not (
            is_rising.all()
            and ((members >= 0) & (members < np.repeat(n_categories[is_subset], sizes))).all()
        ):
            raise ModelError("a split names a category that its feature lacks.")
