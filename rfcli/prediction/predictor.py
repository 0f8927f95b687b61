"""The one predictor: for new rows, and for the rows in or out of the bags."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import finite
from rfcli.data.schema import Schema
from rfcli.errors import DataError, RfcliError
from rfcli.kernels.marks import IS_SUBSET
from rfcli.kernels.prediction import leaves as leaf_kernels
from rfcli.kernels.prediction.coded import STRIP
from rfcli.kernels.prediction.leaves import ALL_TREES, UNTIL_DECIDED
from rfcli.kernels.prediction.packing import PackedTrees, pack_nodes, pack_shares
from rfcli.kernels.prediction.sparse import Jumps, add_sparse_leaves, find_sparse_leaves
from rfcli.kernels.prediction.walk import STRIDE, Walkers
from rfcli.kernels.structs import PADDING, SparseRows
from rfcli.model.output import ON_ARRAYS, Finished, Output
from rfcli.model.trees import Trees
from rfcli.parallel import blocks, count_jobs, map_threads, per_thread, starts_of
from rfcli.prediction import coded
from rfcli.prediction.sparse import jumper
from rfcli.tables.matrix import Matrix, SparseMatrix, dense

# A block of rows goes through one tree after another. More rows reuse a tree longer while it is
# in the cache, and fewer rows stay there themselves.
_BLOCK_BYTES = 1 << 20
_BLOCK_PER_TREE_BYTE = 4
_LEAST_BLOCK_ROWS = 16
_CACHED_TREE_NODES, _CACHED_FOREST_NODES = 60_000, 1_000_000
_FEW_ROWS = 16
_FEW_CELLS = 4096
# Rows times trees below which a second thread costs more than it saves.
_WALKS_PER_JOB = 20_000
# Coding the trees pays from so many rows for each node of a tree, and so many walks in all.
_ROWS_PER_CODED_NODE, _FEWEST_CODED_WALKS, _MOST_CODED_NODES = 6, 40_000, 4000
# Filling in a sparse row pays up to so many cells for each stored value, and for each tree.
_CELLS_PER_STORED, _CELLS_PER_WALK, _SPARSE_BLOCK_ROWS = 16, 8, 2048
# With more classes, a leaf lists only those that it has.
_MOST_DENSE_CLASSES = 3
_TOO_LARGE = "The trees are too large. Use a larger MinSamplesSplit, or fewer trees or features."
_NO_CENTRE = np.empty(0)
_NO_BAGS = np.empty((0, 0), np.uint8)


class Tally:
    """For each row, the sums of the leaves that it has reached, and, under bags, their number."""

    def __init__(self, n_rows: int, n_sums: int, centre: NDArray[np.float64] | None = None) -> None:
        """With a `centre` for each target, it also follows how much the trees disagree."""
        self.centre = centre
        self.squares = np.zeros((n_rows, 0 if centre is None else len(centre)))
        self.sums = np.zeros((n_rows, n_sums))
        self.n_trees = np.zeros(n_rows, np.int32)
        self.winner = np.zeros(n_rows, np.int32)

    def finish(self, output: Output, schema: Schema) -> Finished:
        """The answers under bags. They are NaN for a row without a tree."""
        with np.errstate(invalid="ignore"):
            return output.finish(self.sums, schema, self.n_trees[:, None], ON_ARRAYS)

    def deviations(self, n_trees: NDArray[np.int32] | int) -> NDArray[np.float64]:
        """The standard deviation of the trees' answers, each with its leaf's weight."""
        assert self.centre is not None
        sums, weights = np.hsplit(self.sums, [len(self.centre)])
        total = np.where(weights, weights, 1.0) if weights.size else n_trees
        return np.sqrt(np.maximum(self.squares / total - np.square(sums / total - self.centre), 0))


class Predictor:
    def __init__(self, trees: Trees, schema: Schema, output: Output) -> None:
        """`trees` are the output's `votes`."""
        self._n_sums = output.n_sums(schema)
        self.packed, self._has_links = _pack(trees, schema, output)
        # By whether the fill is 0: the rows that the chains were chosen for, and the chains.
        self._jumpers: dict[bool, tuple[int, Callable[[], Jumps]]] = {}
        self._trees, self._schema, mean_size = trees, schema, len(trees.feature) / len(trees)
        is_one_number = output.is_boosted or (self._n_sums == 1 and output.pooling != "shares")
        is_codable = (
            is_one_number and not output.single_precision and mean_size <= _MOST_CODED_NODES
        )
        worthwhile = max(
            STRIP / 2, _ROWS_PER_CODED_NODE * mean_size, _FEWEST_CODED_WALKS / len(trees)
        )
        self._fewest_coded_rows = worthwhile if is_codable else math.inf
        block_bytes = max(
            _BLOCK_BYTES, _BLOCK_PER_TREE_BYTE * self.packed.nodes.nbytes // len(trees)
        )
        self._block_rows = max(_LEAST_BLOCK_ROWS, block_bytes // (4 * schema.n_features))
        self._few_rows = min(_FEW_ROWS, 1 + _FEW_CELLS // max(schema.n_features, schema.n_outputs))
        # Setting a block up would take longer than its walks, so each thread keeps one.
        self._small_block = per_thread(functools.partial(_own_block, self.packed, self._few_rows))

    def add_to(
        self,
        tally: Tally,
        x: Matrix,
        jobs: int,
        which: int = ALL_TREES,
        bags: NDArray[np.uint8] = _NO_BAGS,
    ) -> None:
        """Add the trees' votes. Each row's sum is in tree order, whatever the jobs."""

        def add_block(rows: slice, values: NDArray[np.float64]) -> bool:
            return leaf_kernels.add_leaves(
                _block(self.packed, values, tally, rows, bags), len(values), which
            )

        def add_sparse(rows: slice, matrix: SparseRows, jumps: Jumps) -> None:
            block = _block(self.packed, np.empty(0), tally, rows, bags)
            add_sparse_leaves(block, jumps, matrix, which)

        is_plain = which == ALL_TREES and tally.centre is None
        if self._walks_sparsely(x):
            self._each_sparse_block(add_sparse, x, jobs)
        elif is_plain and len(x) >= self._fewest_coded_rows and (add_coded := self._add_coded):
            self._fewest_coded_rows = STRIP / 2  # the packing is paid for
            parts, jobs = self._blocks(x, jobs, STRIP)
            map_threads(lambda rows: add_coded(dense(x[rows]), tally.sums[rows]), parts, jobs)
        else:
            self._each_block(add_block, x, jobs)

    def add_known(self, tally: Tally, sizes: NDArray[np.int32], rows: NDArray[np.int32]) -> None:
        """Without a walk, from the number of rows that reach each leaf, and those rows."""
        block = _block(self.packed, np.empty(0), tally, slice(0, len(tally.sums)), _NO_BAGS)
        feature = self._trees.feature
        leaf_kernels.add_known_leaves(block, len(feature), feature, sizes, rows)

    @functools.cached_property
    def _add_coded(self) -> Callable[[NDArray[Any], NDArray[np.float64]], None] | None:
        packed = coded.pack(self._trees, self._schema, self._n_sums)
        return coded.adder(packed) if packed else None

    def sums(self, x: Matrix, jobs: int | None) -> NDArray[np.float64]:
        """Of all trees' leaves, as (rows, outputs)."""
        if len(x) <= self._few_rows and isinstance(x, np.ndarray) and self._has_links:
            return self._add_few(x, jobs, ALL_TREES).sums[: len(x)].copy()
        tally = Tally(len(x), self._n_sums)
        self.add_to(tally, x, count_jobs(jobs))
        return tally.sums

    def winners(self, x: Matrix, jobs: int | None) -> NDArray[np.int32]:
        """The place of the largest sum. A row skips the trees that can no longer change it."""
        if len(x) <= self._few_rows and isinstance(x, np.ndarray) and self._has_links:
            return self._add_few(x, jobs, UNTIL_DECIDED).winner[: len(x)].copy()
        tally = Tally(len(x), self._n_sums)
        self.add_to(tally, x, count_jobs(jobs), UNTIL_DECIDED)
        return tally.winner

    def leaves(self, x: Matrix, jobs: int) -> NDArray[np.int32]:
        """For each row and tree, the leaf's place among the nodes of all trees."""
        found = np.empty((len(x), self.packed.n_trees), np.int32)

        def find(rows: slice, values: NDArray[np.float64]) -> bool:
            walkers = new_walkers(self.packed, len(values))
            return leaf_kernels.find_leaves(walkers, values, len(values), found[rows])

        def find_sparse(rows: slice, matrix: SparseRows, jumps: Jumps) -> None:
            find_sparse_leaves(new_walkers(self.packed, 0), jumps, matrix, found[rows])

        if self._walks_sparsely(x):
            self._each_sparse_block(find_sparse, x, jobs)
        else:
            self._each_block(find, x, jobs)
        return found

    @property
    def linked(self) -> PackedTrees:
        """For an analysis that follows the packed links itself."""
        if not self._has_links:
            raise RfcliError(_TOO_LARGE)
        return self.packed

    def _walks_sparsely(self, x: Matrix) -> bool:
        """Or else blocks of rows are filled in, for the quicker steps of the dense walk."""
        if not isinstance(x, SparseMatrix):
            return not self._has_links
        worthwhile = _CELLS_PER_STORED * len(x.values) + _CELLS_PER_WALK * len(x) * len(self._trees)
        return x.size > worthwhile or not self._has_links

    def _each_sparse_block(
        self, walk: Callable[[slice, SparseRows, Jumps], None], x: Matrix, jobs: int
    ) -> None:
        parts, jobs = self._blocks(x, jobs)
        if isinstance(x, SparseMatrix):
            parts = blocks(len(x), max(1, min(_SPARSE_BLOCK_ROWS, -(-len(x) // jobs))))
        like = x if isinstance(x, SparseMatrix) else SparseMatrix.of_array(x[:1])
        if len(like) > 4 * self._jumpers.get(like.fill == 0, (-1,))[0]:
            self._jumpers[like.fill == 0] = len(like), jumper(self._trees, self.packed, like)
        own_jumps = self._jumpers[like.fill == 0][1]

        def walk_block(rows: slice) -> None:
            part = x[rows] if isinstance(x, SparseMatrix) else SparseMatrix.of_array(x[rows])
            walk(rows, part.as_struct(), own_jumps())

        map_threads(walk_block, parts, jobs)

    def _add_few(self, x: NDArray[Any], jobs: int | None, which: int) -> leaf_kernels.Block:
        if jobs is not None:
            count_jobs(jobs)  # which refuses a bad one
        block = self._small_block()
        block.x[: len(x)] = x
        block.sums.fill(0.0)
        if not leaf_kernels.add_leaves(block, len(x), which):
            block.x[: len(x)] = finite(x)
            leaf_kernels.add_leaves(block, len(x), which)
        return block

    def _each_block(
        self, walk: Callable[[slice, NDArray[np.float64]], bool], x: Matrix, jobs: int
    ) -> None:
        """`walk` returns False if it cannot take the values because of an infinity."""

        def walk_block(rows: slice) -> None:
            values = np.ascontiguousarray(dense(x[rows]), np.float64)
            if not walk(rows, values):
                walk(rows, finite(values))

        map_threads(walk_block, *self._blocks(x, jobs))

    def _blocks(self, x: Matrix, jobs: int, multiple: int = 1) -> tuple[list[slice], int]:
        """Of the rows, and the number of threads that they are worth."""
        if x.shape[1] != self.packed.n_features:
            raise DataError(f"The model has {self.packed.n_features} features, not {x.shape[1]}.")
        n_rows = len(x)
        jobs = min(jobs, 1 + n_rows * self.packed.n_trees // _WALKS_PER_JOB)
        n_blocks = jobs * -(-n_rows // (self._block_rows * jobs))
        return blocks(
            n_rows, multiple * -(-n_rows // (n_blocks * multiple))
        ) if n_rows else [], jobs


def _block(
    packed: PackedTrees,
    values: NDArray[np.float64],
    tally: Tally,
    rows: slice,
    bags: NDArray[np.uint8],
) -> leaf_kernels.Block:
    return leaf_kernels.Block(
        walkers=new_walkers(packed, len(values)),
        x=values,
        open_rows=np.empty(rows.stop - rows.start, np.int32),
        sums=tally.sums[rows],
        n_trees=tally.n_trees[rows],
        winner=tally.winner[rows],
        bags=bags,
        bag_bytes=bags.shape[1],
        first_row=rows.start,
        n_centres=tally.squares.shape[1],
        centre=_NO_CENTRE if tally.centre is None else tally.centre,
        squares=tally.squares[rows],
    )


def _own_block(packed: PackedTrees, n_rows: int) -> leaf_kernels.Block:
    values = np.empty((n_rows, packed.n_features))
    return _block(packed, values, Tally(n_rows, packed.n_outputs), slice(0, n_rows), _NO_BAGS)


def new_walkers(packed: PackedTrees, n_rows: int, has_missing: bool = False) -> Walkers:
    """With room for both copies of the keys. Pages that they never reach cost nothing."""
    at, row_of, moving = np.empty((3, leaf_kernels.WALKERS_PER_PASS + PADDING), np.uint32)
    keys = np.empty(n_rows * packed.wide_key_width, np.uint32)
    n_nodes = len(packed.nodes) // 2
    tree_size = n_nodes // packed.n_trees
    first_stride = tree_size.bit_length() - 3
    # A tree stays in the cache if it is small, and is there already or has rows enough to fetch it.
    misses_cache = tree_size > _CACHED_TREE_NODES or (
        n_nodes > _CACHED_FOREST_NODES and 4 * n_rows < tree_size
    )
    if misses_cache:  # only the levels that several rows share are quick
        first_stride = min(first_stride - 2, n_rows.bit_length() + 1)
    return Walkers(
        trees=packed,
        keys=keys,
        has_missing=has_missing,
        first_stride=max(STRIDE, first_stride),
        misses_cache=misses_cache,
        at=at,
        row_of=row_of,
        moving=moving,
    )


def _pack(trees: Trees, schema: Schema, output: Output) -> tuple[PackedTrees, bool]:
    """And whether its links hold, which they do not for wide trees on very many features."""
    n_sums, n_leaves = output.n_sums(schema), len(trees.leaf_size)
    # Those leaves hold only some of the outputs.
    n_classes = n_sums if output.pooling == "shares" or (output.is_boosted and n_sums > 1) else 0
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
    slot_bits = schema.n_features.bit_length()
    packed = PackedTrees(
        n_trees=len(trees),
        n_features=schema.n_features,
        n_outputs=n_sums,
        single_precision=output.single_precision,
        largest_vote=float(trees.entry_value.max()),
        slot_bits=slot_bits,
        wide_key_width=schema.n_features + 1 + (1 << slot_bits),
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
    places = np.arange(n_leaves, dtype=np.int32) * np.int32(n_sums)
    if n_classes:
        entries = trees.leaf_size, trees.entry_output, trees.entry_value
        pack_shares(n_classes, n_leaves, *entries, places, packed)
    return packed, pack_nodes(trees.tree_size, trees.feature, trees.flags, places, packed)
