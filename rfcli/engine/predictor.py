"""The one predictor: for new rows, and for the rows in or out of the bags."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Schema, check_finite
from rfcli.errors import RfcliError
from rfcli.kernels import predict
from rfcli.kernels.predict import ABREAST, ALL_ROWS, WALKERS_PER_PASS, PackedTrees
from rfcli.model.trees import Trees
from rfcli.options import Voting
from rfcli.parallel import blocks, map_threads

# A block of rows goes through one tree after another. More rows reuse a tree longer while it is
# in the cache, and fewer rows stay there themselves.
_BLOCK_BYTES = 1 << 18
_LEAST_BLOCK_ROWS = 256
# Rows times trees below which a second thread costs more than it saves.
_WALKS_PER_JOB = 20_000
# Links are 31-bit counts of 8-byte words, and a node has two words.
_MOST_NODES = 2**30
_NO_BAGS = np.empty((0, 0), np.uint8)


class Tally:
    """For each row, the sum of the leaves that it has reached, and their number."""

    def __init__(self, n_rows: int, schema: Schema) -> None:
        self.sums = np.zeros((n_rows, schema.n_outputs))
        self.votes = np.zeros(n_rows, np.int32)


class Predictor:
    def __init__(
        self, trees: Trees, schema: Schema, voting: Voting, single_precision: bool = False
    ) -> None:
        if len(trees.feature) >= _MOST_NODES:
            raise RfcliError(
                f"A forest can have {_MOST_NODES:,} nodes. Use fewer trees or a larger MinSamplesSplit."
            )
        if schema.classes and voting != "soft":
            trees = _with_one_vote_per_leaf(trees, voting)
        nodes, entries = np.empty(2 * len(trees.feature)), np.empty(2 * len(trees.entry_value))
        self._packed = PackedTrees(
            n_trees=len(trees),
            n_features=schema.n_features,
            n_outputs=schema.n_outputs,
            single_precision=single_precision,
            roots=np.empty(len(trees) + 1, np.int64),
            thresholds=nodes,
            node_words=nodes.view(np.int64),
            links=nodes.view(np.int32),
            values=entries,
            entry_fields=entries.view(np.int32),
        )
        predict.pack_trees(
            trees.tree_size,
            trees.feature,
            trees.threshold,
            trees.leaf_size,
            trees.entry_output,
            trees.entry_value,
            self._packed,
        )

    def add_to(
        self,
        tally: Tally,
        x: NDArray[Any],
        jobs: int,
        which: int = ALL_ROWS,
        bags: NDArray[np.uint8] = _NO_BAGS,
    ) -> None:
        """Add the trees' votes. Each row's sum is in tree order, whatever the jobs."""

        def add_block(rows: slice) -> None:
            block = np.ascontiguousarray(x[rows], np.float64)
            if which == ALL_ROWS:  # training rows have been checked
                check_finite(block, "x", rows.start)
            scratch = np.empty(3 * (max(len(block), WALKERS_PER_PASS) + ABREAST), np.int64)
            predict.add_leaves(
                self._packed,
                block,
                len(block),
                which,
                bags,
                bags.shape[1],
                rows.start,
                tally.sums[rows],
                tally.votes[rows],
                scratch,
            )

        n_rows, n_features = x.shape
        jobs = min(jobs, 1 + n_rows * self._packed.n_trees // _WALKS_PER_JOB)
        most_rows = max(_LEAST_BLOCK_ROWS, _BLOCK_BYTES // (8 * n_features))
        n_blocks = jobs * -(-n_rows // (most_rows * jobs))
        if n_rows:
            map_threads(add_block, blocks(n_rows, -(-n_rows // n_blocks)), jobs)


def _with_one_vote_per_leaf(trees: Trees, voting: Voting) -> Trees:
    winners = trees.largest_entries()
    return dataclasses.replace(
        trees,
        leaf_size=np.ones_like(trees.leaf_size),
        entry_output=trees.entry_output[winners],
        entry_value=np.ones(len(winners)) if voting == "hard" else trees.entry_value[winners],
    )
