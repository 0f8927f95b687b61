"""Prepare trees for `kernels.prediction.sparse`."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rfcli.kernels.prediction import sparse
from rfcli.kernels.prediction.packing import PackedTrees
from rfcli.model.trees import Trees
from rfcli.parallel import per_thread, starts_of


def link(trees: Trees, packed: PackedTrees, fill: float) -> sparse.Chains:
    """Without any chain, so that every split has its left child."""
    no_ints = np.empty(0, np.int32)
    linked = sparse.Chains(
        trees=packed,
        fill=fill,
        tree_size=trees.tree_size,
        feature=trees.feature,
        flags=trees.flags,
        step=np.empty(len(trees.feature), np.int32),
        end=no_ints,
        split_start=np.empty(0, np.int64),
        split_threshold=np.empty(0),
        split_flags=np.empty(0, np.uint8),
        split_chain=no_ints,
        split_exit=no_ints,
    )
    sparse.link_nodes(linked)
    return linked


def jumper(trees: Trees, packed: PackedTrees, fill: float) -> Callable[[], sparse.Jumps]:
    """A function that gives each thread the chains, with scratch of its own."""
    linked, is_chained = link(trees, packed, fill), np.zeros(len(trees.feature), np.uint8)
    counts, scratch = (
        np.zeros(packed.n_features, np.int64),
        np.empty(trees.tree_size.max(), np.int32),
    )
    n_chains, starts = sparse.choose_splits(linked, scratch, is_chained, counts), starts_of(counts)
    chains = dataclasses.replace(
        linked,
        end=np.empty(n_chains, np.int32),
        split_start=starts,
        split_threshold=np.empty(starts[-1]),
        split_flags=np.empty(starts[-1], np.uint8),
        split_chain=np.empty(starts[-1], np.int32),
        split_exit=np.empty(starts[-1], np.int32),
    )
    sparse.list_splits(chains, len(is_chained), is_chained, starts.copy())
    return per_thread(
        lambda: sparse.Jumps(
            chains=chains,
            values=np.full(packed.n_features, fill),
            exit=np.full(n_chains, sparse.STAYS, np.int32),
        )
    )
