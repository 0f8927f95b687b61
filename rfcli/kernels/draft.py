"""Build a tree depth first, and write it out level by level, for forests and for boosting."""

import sys

import numpy as np

from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Bytes
from rfcli.kernels.structs import GO_HEAVIER, GO_LEFT, GO_RIGHT, Draft, Grown

# The threshold of a split that only tells missing values from known ones.
ABOVE_ALL = sys.float_info.max
# The trees, nodes, leaves, entries, subsets and members of a batch.
BatchSizes = tuple[int, int, int, int, int, int]
# In the bits of a float64.
_HALF_FLOAT32_STEP, _BEYOND_18_BITS = 1 << 28, (1 << 35) - 1


@inline
def midpoint(low: float, high: float) -> float:
    """A threshold that parts two neighbouring values."""
    middle = low * 0.5 + high * 0.5  # their sum could overflow
    return middle if low <= middle < high else low


@inline
def cut_between(low: float, high: float) -> float:
    """The midpoint, moved up to where float32 rounds, if that still parts the two values.

    A value on the midpoint, such as 0.2 between 0.1 and 0.3, then goes left whether it comes as
    float64 or as float32. Whole numbers and the like are the same in both, and need no move.
    """
    middle = midpoint(low, high)
    digits = _bits(low) | _bits(high) | _bits(middle)
    moved = rounding_edge(middle)
    is_moved = (digits & _BEYOND_18_BITS != 0) & (middle != 0.0) & (low <= moved) & (moved < high)
    return moved if is_moved else middle


@inline
def rounding_edge(value: float) -> float:
    """The highest float64 that rounds to the same 24 bits as this one."""
    rounded = _bits(value) + _HALF_FLOAT32_STEP & -2 * _HALF_FLOAT32_STEP
    edge = rounded + (_HALF_FLOAT32_STEP - 1 if value > 0.0 else 1 - _HALF_FLOAT32_STEP)
    return np.int64(edge).view(np.float64)


@inline
def _bits(value: float) -> int:
    return np.float64(value).view(np.int64)  # type: ignore[return-value]


@inline
def is_missing_left(missing: int, left_weight: float, right_weight: float) -> bool:
    return (missing == GO_LEFT) | (missing == GO_HEAVIER) & (left_weight > right_weight)


@inline
def begin_tree(draft: Draft, n_rows: int) -> None:
    draft.n_nodes, draft.n_entries, draft.n_members = 1, 0, 0
    draft.start[0], draft.end[0], draft.depth[0] = 0, n_rows, 0
    draft.pending[0], draft.n_pending = 0, 1


@inline
def next_node(draft: Draft) -> int:
    draft.n_pending -= 1
    index: int = draft.pending[draft.n_pending]
    return index


@inline
def add_children(draft: Draft, index: int, start: int, middle: int, end: int) -> None:
    """The left child has the rows before `middle`, and is the next node."""
    left, right = draft.n_nodes, draft.n_nodes + 1
    draft.n_nodes += 2
    draft.left[index] = left
    draft.start[left], draft.end[left] = start, middle
    draft.start[right], draft.end[right] = middle, end
    draft.depth[left] = draft.depth[right] = draft.depth[index] + 1
    draft.pending[draft.n_pending], draft.pending[draft.n_pending + 1] = right, left
    draft.n_pending += 2


@inline
def make_leaf(draft: Draft, index: int, n_entries: int) -> int:
    """Return the place of its first entry. The caller fills them in."""
    first = draft.n_entries
    draft.n_entries += n_entries
    draft.feature[index], draft.threshold[index], draft.missing[index] = LEAF, 0.0, GO_RIGHT
    draft.left[index] = 0
    draft.entry_start[index], draft.entry_end[index] = first, draft.n_entries
    return first


@inline
def begin_batch(grown: Grown) -> None:
    grown.n_trees = grown.n_nodes = grown.n_leaves = grown.n_entries = 0
    grown.n_subsets = grown.n_members = 0


@inline
def batch_sizes(grown: Grown) -> BatchSizes:
    return (
        grown.n_trees,
        grown.n_nodes,
        grown.n_leaves,
        grown.n_entries,
        grown.n_subsets,
        grown.n_members,
    )


@helper
def write_tree(draft: Draft, grown: Grown, is_categorical: Bytes) -> None:
    """`draft.n_nodes` must count the nodes that the root leads to."""
    queue, n_queued = draft.level_order, 1
    queue[0] = 0
    n_nodes, n_leaves, n_entries = grown.n_nodes, grown.n_leaves, grown.n_entries
    leaves, n_new_leaves = draft.leaves, 0
    for place in range(draft.n_nodes):
        index = queue[place]
        is_leaf = draft.feature[index] == LEAF
        grown.feature[n_nodes + place] = draft.feature[index]
        grown.threshold[n_nodes + place] = draft.threshold[index]
        left, missing = draft.left[index], draft.missing[index]
        goes_left = is_missing_left(missing, draft.weight[left], draft.weight[left + 1])
        grown.flags[n_nodes + place] = MISSING_LEFT if goes_left else 0
        # Write to both lists and advance one: a branch here could not be predicted.
        queue[n_queued], queue[n_queued + 1] = left, left + 1
        leaves[n_new_leaves] = index
        n_queued += 2 - 2 * is_leaf
        n_new_leaves += is_leaf
    for leaf in range(n_new_leaves):
        index = leaves[leaf]
        grown.leaf_weight[n_leaves + leaf] = draft.weight[index]
        grown.leaf_rows[n_leaves + leaf] = draft.n_rows[index]
        grown.leaf_size[n_leaves + leaf] = draft.entry_end[index] - draft.entry_start[index]
        for entry in range(draft.entry_start[index], draft.entry_end[index]):
            grown.entry_output[n_entries] = draft.entry_output[entry]
            grown.entry_value[n_entries] = draft.entry_value[entry]
            n_entries += 1
    grown.tree_size[grown.n_trees] = draft.n_nodes
    grown.n_trees += 1
    grown.n_nodes += draft.n_nodes
    grown.n_leaves += n_new_leaves
    grown.n_entries = n_entries
    if draft.member_room:
        _write_subsets(draft, grown, is_categorical)


@inline
def _write_subsets(draft: Draft, grown: Grown, is_categorical: Bytes) -> None:
    for place in range(draft.n_nodes):
        index = draft.level_order[place]
        if draft.feature[index] != LEAF and is_categorical[draft.feature[index]]:
            grown.subset_size[grown.n_subsets] = draft.member_end[index] - draft.member_start[index]
            grown.flags[grown.n_nodes - draft.n_nodes + place] |= IS_SUBSET
            grown.n_subsets += 1
            for member in range(draft.member_start[index], draft.member_end[index]):
                grown.subset_member[grown.n_members] = draft.members[member]
                grown.n_members += 1
