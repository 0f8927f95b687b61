"""Prepare trees for `kernels.prediction.sparse`."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rfcli.kernels.prediction import sparse
from rfcli.kernels.prediction.packing import PackedTrees
from rfcli.model.trees import Trees
from rfcli.parallel import per_thread, starts_of
from rfcli.tables.matrix import SparseMatrix


def link(trees: Trees, packed: PackedTrees, fill: float) -> sparse.Chains:
    """Without any chain, so that every split has its left child."""
    linked = sparse.Chains(
        trees=packed,
        fill=fill,
        tree_size=trees.tree_size,
        nodes=np.empty(2 * len(trees.feature)),
        splits=np.empty(0),
        split_start=np.empty(0, np.int32),
    )
    sparse.link_nodes(linked, trees.feature, trees.flags)
    return linked


def jumper(trees: Trees, packed: PackedTrees, x: SparseMatrix) -> Callable[[], sparse.Jumps]:
    """A function that gives each thread the chains for rows like these, with scratch of its own."""
    fill, is_chained = x.fill, np.zeros(len(trees.feature), np.uint8)
    density = (x.column_counts(np.arange(len(x), dtype=np.int32)) + 1) / (len(x) + 1)
    weight = trees.leaf_weight if trees.leaf_weight.any() else np.ones_like(trees.leaf_weight)
    linked, counts = link(trees, packed, fill), np.zeros(packed.n_features, np.int64)
    scratch = np.empty(trees.tree_size.max())
    n_chains = sparse.choose_splits(linked, weight, density, scratch, is_chained, counts)
    starts = starts_of(counts).astype(np.int32)
    chains = dataclasses.replace(linked, splits=np.empty(2 * int(starts[-1])), split_start=starts)
    sparse.list_splits(chains, len(is_chained), is_chained, starts.copy())
    return per_thread(
        lambda: sparse.Jumps(
            chains=chains,
            values=np.full(packed.n_features, fill),
            exit=np.full(n_chains + 1, sparse.STAYS, np.int32),
            left_chains=np.empty(starts[-1], np.int32),
            parting_splits=np.empty(starts[-1] + 1, np.int32),
        )
    )
