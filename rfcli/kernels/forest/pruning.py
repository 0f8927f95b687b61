"""Limit a tree's leaves, and drop the splits that bring too little.

Each split is carried out and measured, but its children are grown only if it stands. With a limit
on the leaves, the best of the waiting splits goes first. At the end, one pass from the bottom up
finds the subtree of least cost and complexity (Breiman et al., 1984), and the nodes whose splits
have fallen are queued again to become leaves.
"""

from rfcli.kernels.forest.split import set_thresholds
from rfcli.kernels.forest.state import Grower, Pruning
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.sorting import POSITION_MASK, sort_keys
from rfcli.kernels.structs import Draft

# A decrease that equals the least one must not fall short by rounding.
_ROUNDING = 1e-12


@inline
def begin_pruning(pruning: Pruning) -> None:
    pruning.is_finished, pruning.n_leaves, pruning.n_waiting = False, 1, 0
    pruning.is_kept[0] = False


@helper
def hold_split(grower: Grower, index: int, gain: float) -> None:
    """Take the node's new children off the stack, unless it is clear that they are to grow."""
    pruning, draft = grower.pruning, grower.draft
    left, draft.n_pending = draft.left[index], draft.n_pending - 2
    pruning.is_kept[left] = pruning.is_kept[left + 1] = False
    pruning.decrease[index] = decrease = max(gain, 0.0) * draft.weight[index] / draft.weight[0]
    if decrease < pruning.least_decrease * (1.0 - _ROUNDING):
        return
    if pruning.max_leaves:
        _push(pruning, index)
    else:
        _keep(pruning, draft, index)


@helper
def queue_more(grower: Grower) -> None:
    """When no node is pending."""
    pruning = grower.pruning
    if pruning.n_waiting and pruning.n_leaves < pruning.max_leaves:
        _keep(pruning, grower.draft, _pop(pruning))
    elif not pruning.is_finished:
        set_thresholds(grower)
        grower.n_cuts_made, pruning.is_finished = 0, True
        _prune_by_cost(pruning, grower.draft)
        _queue_new_leaves(grower)


@inline
def _keep(pruning: Pruning, draft: Draft, index: int) -> None:
    pruning.is_kept[index], pruning.n_leaves = True, pruning.n_leaves + 1
    draft.pending[draft.n_pending] = draft.left[index] + 1
    draft.pending[draft.n_pending + 1] = draft.left[index]
    draft.n_pending += 2


@inline
def _push(pruning: Pruning, index: int) -> None:
    heap, decrease, place = pruning.waiting, pruning.decrease, pruning.n_waiting
    pruning.n_waiting += 1
    while place and decrease[heap[(place - 1) >> 1]] < decrease[index]:
        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
    heap[place] = index


@inline
def _pop(pruning: Pruning) -> int:
    heap, decrease, size = pruning.waiting, pruning.decrease, pruning.n_waiting - 1
    top, last, place, pruning.n_waiting = heap[0], heap[size], 0, size
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and decrease[heap[child + 1]] > decrease[heap[child]]
        if decrease[heap[child]] <= decrease[last]:
            break
        heap[place], place = heap[child], child
    heap[place] = last
    return int(top)


@inline
def _prune_by_cost(pruning: Pruning, draft: Draft) -> None:
    """Children have higher numbers than their parent."""
    profit = pruning.profit
    for index in range(draft.n_nodes - 1, -1, -1):
        profit[index] = 0.0
        if pruning.is_kept[index] and pruning.leaf_cost > 0.0:
            below = profit[draft.left[index]] + profit[draft.left[index] + 1]
            profit[index] = max(0.0, below + pruning.decrease[index] - pruning.leaf_cost)
            pruning.is_kept[index] = profit[index] > 0.0


@inline
def _queue_new_leaves(grower: Grower) -> None:
    draft, queue, n_queued, place = grower.draft, grower.draft.level_order, 1, 0
    queue[0] = 0
    while place < n_queued:
        index, place = queue[place], place + 1
        if grower.pruning.is_kept[index]:
            queue[n_queued], queue[n_queued + 1] = draft.left[index], draft.left[index] + 1
            n_queued += 2
        elif draft.feature[index] != LEAF:
            _restore_order(grower, draft.start[index], draft.end[index])
            draft.pending[draft.n_pending] = index
            draft.n_pending += 1
    draft.n_nodes = n_queued


@inline
def _restore_order(grower: Grower, start: int, end: int) -> None:
    """A node's rows must rise, and its splits have parted them."""
    rows, copies = grower.rows[start:], grower.copies[start:]
    for position in range(end - start):
        grower.sorter.keys[position] = rows[position] << 32 | copies[position]
    keys = sort_keys(grower.sorter, end - start)
    for position in range(end - start):
        rows[position], copies[position] = keys[position] >> 32, keys[position] & POSITION_MASK
