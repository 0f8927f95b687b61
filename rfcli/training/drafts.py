"""The memory in which kernels build trees. Pages that a tree never reaches cost nothing."""

from collections.abc import Sequence

import numpy as np

from rfcli.kernels import structs
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.kernels.sorting import TALLY_SIZE
from rfcli.model.trees import Trees


def new_sorter(size: int) -> structs.Sorter:
    return structs.Sorter(
        keys=np.zeros(size + 1, np.int64),
        spare_keys=np.zeros(size + 1, np.int64),
        codes=ints(size),
        tally=ints(TALLY_SIZE),
    )


def new_draft(n_leaves: int, n_entries: int, member_room: int) -> structs.Draft:
    n_nodes = 2 * n_leaves
    return structs.Draft(
        start=ints(n_nodes),
        end=ints(n_nodes),
        entry_start=ints(n_nodes),
        entry_end=ints(n_nodes),
        member_start=ints(n_nodes),
        member_end=ints(n_nodes),
        depth=ints(n_nodes),
        feature=ints(n_nodes),
        left=ints(n_nodes),
        threshold=floats(n_nodes),
        weight=floats(n_nodes),
        n_rows=np.zeros(n_nodes, np.int32),
        missing=np.zeros(n_nodes, np.uint8),
        member_room=member_room,
        members=ints(member_room),
        entry_output=ints(n_entries),
        entry_value=floats(n_entries),
        pending=ints(n_nodes),
        level_order=ints(n_nodes),
        leaves=ints(n_nodes),
    )


def new_grown(n_trees: int, n_leaves: int, n_entries: int, member_room: int) -> structs.Grown:
    n_nodes = 2 * n_leaves
    return structs.Grown(
        tree_size=ints(n_trees),
        feature=ints(n_trees * n_nodes),
        threshold=floats(n_trees * n_nodes),
        flags=np.zeros(n_trees * n_nodes, np.uint8),
        subset_size=ints(n_trees * n_leaves * bool(member_room)),
        subset_member=ints(n_trees * member_room),
        leaf_weight=floats(n_trees * n_leaves),
        leaf_rows=ints(n_trees * n_leaves),
        leaf_size=ints(n_trees * n_leaves),
        entry_output=ints(n_trees * n_entries),
        entry_value=floats(n_trees * n_entries),
    )


def copy_trees(grown: structs.Grown, sizes: Sequence[int]) -> Trees:
    n_trees, n_nodes, n_leaves, n_entries, n_subsets, n_members = sizes
    return Trees(
        grown.tree_size[:n_trees].copy(),
        grown.feature[:n_nodes].copy(),
        grown.threshold[:n_nodes].copy(),
        grown.leaf_weight[:n_leaves].copy(),
        grown.leaf_size[:n_leaves].copy(),
        grown.entry_output[:n_entries].copy(),
        grown.entry_value[:n_entries].copy(),
        grown.flags[:n_nodes].copy(),
        grown.subset_size[:n_subsets].copy(),
        grown.subset_member[:n_members].copy(),
        grown.leaf_rows[:n_leaves].copy(),
    )
