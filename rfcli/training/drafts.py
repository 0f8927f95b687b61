"""The memory in which kernels build trees. Pages that a tree never reaches cost nothing."""

from collections.abc import Sequence

import numpy as np

from rfcli.kernels import structs
from rfcli.kernels.runtime.buffers import GrowingArray, codes, floats, ints, longs
from rfcli.kernels.sorting import TALLY_SIZE
from rfcli.model.trees import Trees

# Where training may stop early, room is set aside as if this much of it were done already.
_EARLY_SHARE = 0.25


def new_sorter(size: int) -> structs.Sorter:
    return structs.Sorter(
        keys=longs(size),
        spare_keys=longs(size),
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
        n_rows=ints(n_nodes),
        missing=codes(n_nodes),
        member_room=member_room,
        members=ints(member_room),
        entry_output=ints(n_entries),
        entry_value=floats(n_entries),
        pending=ints(n_nodes),
        level_order=ints(n_nodes),
        leaves=ints(n_nodes),
    )


def new_grown(n_trees: int, n_leaves: int, n_entries: int, member_room: int) -> structs.Grown:
    """Kernels only write there, so it need not be cleared."""
    n_nodes, n_leaves, n_entries = 2 * n_trees * n_leaves, n_trees * n_leaves, n_trees * n_entries
    return structs.Grown(
        tree_size=np.empty(n_trees, np.int32),
        feature=np.empty(n_nodes, np.int32),
        threshold=np.empty(n_nodes),
        flags=np.empty(n_nodes, np.uint8),
        subset_size=np.empty(n_leaves * bool(member_room), np.int32),
        subset_member=np.empty(n_trees * member_room, np.int32),
        leaf_weight=np.empty(n_leaves),
        leaf_rows=np.empty(n_leaves, np.int32),
        leaf_size=np.empty(n_leaves, np.int32),
        entry_output=np.empty(n_entries, np.int32),
        entry_value=np.empty(n_entries),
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


class GrowingTrees:
    """Joins trees as they come, in room that is set aside once for all that are planned."""

    def __init__(self, n_planned: int, may_stop_early: bool = False) -> None:
        self._n_planned, self._least_share = n_planned, _EARLY_SHARE * may_stop_early
        self._arrays: list[GrowingArray] = []
        self._taken: list[int] = []  # of each array, by `take_new`

    def append(self, trees: Trees) -> None:
        pieces = vars(trees).values()
        if not self._arrays:
            self._arrays = [GrowingArray(piece.dtype) for piece in pieces]
            self._taken = [0] * len(pieces)
        share_done = (self._arrays[0].size + len(trees)) / self._n_planned
        for array, piece in zip(self._arrays, pieces, strict=True):
            array.append(piece, max(share_done, self._least_share))

    def take_new(self) -> Trees:
        """Views of the trees that have come since the last call."""
        starts, self._taken = self._taken, [array.size for array in self._arrays]
        return Trees(*(a.filled[start:] for a, start in zip(self._arrays, starts, strict=True)))

    def all(self) -> Trees:
        return Trees(*(array.filled for array in self._arrays))
