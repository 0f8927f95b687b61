"""The one predictor: for new rows, and for the rows in or out of the bags."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import check_no_infinity
from rfcli.data.schema import Schema
from rfcli.engine.buffers import floats
from rfcli.errors import RfcliError
from rfcli.kernels import predict, shallow
from rfcli.kernels.packing import PackedTrees, pack_nodes, pack_shares
from rfcli.kernels.predict import ALL_ROWS
from rfcli.model.trees import IS_SUBSET, Trees, starts_of
from rfcli.options import Voting
from rfcli.parallel import blocks, map_threads

# A block of rows goes through one tree after another. More rows reuse a tree longer while it is
# in the cache, and fewer rows stay there themselves.
_BLOCK_BYTES = 1 << 18
_BLOCK_PER_TREE_BYTE = 4
_LEAST_BLOCK_ROWS = 16
_FEWEST_SHALLOW_ROWS = 16
# Rows times trees below which a second thread costs more than it saves.
_WALKS_PER_JOB = 20_000
# With more classes, a leaf lists only those that it has.
_MOST_DENSE_CLASSES = 3
_TOO_LARGE = "The trees are too large. Use a larger MinSamplesSplit, or fewer trees or features."
_NO_CENTRE = np.empty(0)
_NO_BAGS = np.empty((0, 0), np.uint8)


class Tally:
    """For each row, the sum of the leaves that it has reached, and, under bags, their number."""

    def __init__(
        self, n_rows: int, schema: Schema, centre: NDArray[np.float64] | None = None
    ) -> None:
        """With a `centre` for each target, it also follows how much the trees disagree."""
        self.centre = centre
        self.squares = np.zeros((n_rows, 0 if centre is None else len(centre)))
        self.sums = np.zeros((n_rows, schema.n_outputs))
        self.votes = np.zeros(n_rows, np.int32)

    def deviations(self, n_trees: NDArray[np.int32] | int) -> NDArray[np.float64]:
        """The standard deviation of the trees' answers."""
        assert self.centre is not None
        variances = self.squares / n_trees - np.square(self.sums / n_trees - self.centre)
        return np.sqrt(np.maximum(variances, 0))


class Predictor:
    def __init__(
        self, trees: Trees, schema: Schema, voting: Voting, single_precision: bool = False
    ) -> None:
        trees = trees.for_voting(voting) if schema.classes else trees
        self.packed = _pack(trees, schema, single_precision)
        self._is_shallow = (
            schema.n_targets == 1
            and trees.tree_size.max() <= shallow.MOST_NODES
            and not (single_precision or self.packed.n_categorical)
        )
        block_bytes = max(
            _BLOCK_BYTES, _BLOCK_PER_TREE_BYTE * self.packed.nodes.nbytes // len(trees)
        )
        self._block_rows = max(_LEAST_BLOCK_ROWS, block_bytes // (4 * schema.n_features))

    def add_to(
        self,
        tally: Tally,
        x: NDArray[Any],
        jobs: int,
        which: int = ALL_ROWS,
        bags: NDArray[np.uint8] = _NO_BAGS,
    ) -> None:
        """Add the trees' votes. Each row's sum is in tree order, whatever the jobs."""

        def add_block(rows: slice, block: NDArray[np.float64], scratch: NDArray[np.uint32]) -> bool:
            return predict.add_leaves(
                self.packed,
                block,
                len(block),
                which,
                bags,
                bags.shape[1],
                rows.start,
                tally.sums[rows],
                tally.votes[rows],
                tally.squares.shape[1],
                _NO_CENTRE if tally.centre is None else tally.centre,
                tally.squares[rows],
                scratch,
            )

        def add_shallow(rows: slice, block: NDArray[np.float64], _: Any) -> bool:
            scratch = floats(shallow.scratch_size(block.shape[1]))
            return shallow.add_shallow_trees(
                self.packed, block, len(block), tally.sums[rows], scratch
            )

        is_plain = which == ALL_ROWS and tally.centre is None and len(x) >= _FEWEST_SHALLOW_ROWS
        self._each_block(add_shallow if self._is_shallow and is_plain else add_block, x, jobs)

    def leaves(self, x: NDArray[Any], jobs: int) -> NDArray[np.int32]:
        """For each row and tree, the leaf's place among the nodes of all trees."""
        found = np.empty((len(x), self.packed.n_trees), np.int32)

        def find(rows: slice, block: NDArray[np.float64], scratch: NDArray[np.uint32]) -> bool:
            return predict.find_leaves(self.packed, block, len(block), found[rows], scratch)

        self._each_block(find, x, jobs)
        return found

    def _each_block(self, walk: Callable[..., bool], x: NDArray[Any], jobs: int) -> None:
        def walk_block(rows: slice) -> None:
            block = np.ascontiguousarray(x[rows], np.float64)
            if not walk(rows, block, np.empty(predict.scratch_size(*block.shape), np.uint32)):
                check_no_infinity(block, rows.start)

        n_rows = len(x)
        jobs = min(jobs, 1 + n_rows * self.packed.n_trees // _WALKS_PER_JOB)
        n_blocks = jobs * -(-n_rows // (self._block_rows * jobs))
        if n_rows:
            map_threads(walk_block, blocks(n_rows, -(-n_rows // n_blocks)), jobs)


def _pack(trees: Trees, schema: Schema, single_precision: bool) -> PackedTrees:
    n_classes, n_leaves = len(schema.classes), len(trees.leaf_size)
    is_dense = n_classes <= _MOST_DENSE_CLASSES
    if not n_classes:
        values = trees.entry_value
    elif is_dense:
        values = np.zeros((n_classes + n_leaves) * n_classes)
    else:
        values = np.zeros(2 * (n_classes + len(trees.entry_value)))
    if max(len(values), len(trees.feature)) >= 2**31:
        raise RfcliError(_TOO_LARGE)
    n_categories, threshold = np.array(schema.category_counts(), np.int32), trees.threshold
    categorical = np.flatnonzero(n_categories).astype(np.int32)
    if len(trees.subset_size):
        threshold = threshold.copy()
        threshold[trees.flags & IS_SUBSET > 0] = np.arange(len(trees.subset_size))
    packed = PackedTrees(
        n_trees=len(trees),
        n_features=schema.n_features,
        n_outputs=schema.n_outputs,
        single_precision=single_precision,
        slot_bits=schema.n_features.bit_length(),
        roots=np.empty(len(trees) + 1, np.int64),
        nodes=np.empty(2 * len(trees.feature), np.uint32),
        threshold=threshold,
        n_categories=n_categories,
        n_categorical=len(categorical),
        categorical=categorical,
        subset_start=starts_of(trees.subset_size),
        subset_member=trees.subset_member,
        is_dense=is_dense,
        values=values,
    )
    # Regression has no shares, but calls this too, so that the first run compiles every kernel.
    places = np.arange(n_leaves, dtype=np.int32) * np.int32(schema.n_targets)
    pack_shares(
        n_classes, n_leaves, trees.leaf_size, trees.entry_output, trees.entry_value, places, packed
    )
    if not pack_nodes(trees.tree_size, trees.feature, trees.flags, places, packed):
        raise RfcliError(_TOO_LARGE)
    return packed
