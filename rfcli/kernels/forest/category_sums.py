"""Sum a node's rows by category. Each category that is present gets a *slot*.

A *cell* is four lanes: a weight, S for the first output, the |S|^2 that unrelated rows would give
(the *noise*), and the number of distinct rows.
"""

from rfcli.kernels.forest.state import Candidate, Node, Subsets
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import floats, interleave, load, store, to_floats, where

# With few categories, rows take turns among copies of the cells, as they do in `histogram`.
CELL_COPIES = 4
MOST_COPIED_CATEGORIES = 64


@inline
def is_one_dimensional(node: Node) -> bool:
    """One of two classes mirrors the other."""
    return node.n_outputs <= 1 + node.is_classes


@helper
def prepare_rows(node: Node, subsets: Subsets) -> None:
    """Write each row's cell, for all the categorical features that the node draws."""
    ones = floats(1.0, 4)
    for first in range(0, node.size, 4):
        weight = load(node.weight, first, 4)
        if node.is_classes:
            is_first = to_floats(load(node.output_of, first, 4)) == 0.0
            residual = weight * (where(is_first, 1.0, 0.0) - node.output_mean[0])
            noise = residual * residual * 2.0
        else:
            residual = load(node.residual, first, 4)
            noise = residual * residual
            for target in range(1, node.n_outputs):
                further = load(node.residual, target * node.plane + first, 4)
                noise += further * further
        store(
            subsets.row_cells,
            4 * first,
            interleave(interleave(weight, noise), interleave(residual, ones)),
        )
    if node.is_classes and node.n_outputs > 2:
        for position in range(node.size):
            squared = 1.0 - 2.0 * node.output_mean[node.output_of[position]] + node.share_squares
            subsets.row_cells[4 * position + 2] = squared * node.weight[position] ** 2
    subsets.has_row_cells = True


@helper
def sum_by_category(node: Node, subsets: Subsets, candidate: Candidate) -> None:
    """Fill in the slots. `subsets.cells` is all zero before and after."""
    cells, row_cells, codes = subsets.cells, subsets.row_cells, candidate.codes
    size, lowest, span = node.size, candidate.lowest, candidate.highest - candidate.lowest + 1
    is_copied = span <= MOST_COPIED_CATEGORIES and size >= 8 * span
    copy_step = 4 * span if is_copied else 0
    for position in range(size):
        cell = 4 * (codes[position] - lowest) + (position & CELL_COPIES - 1) * copy_step
        store(cells, cell, load(cells, cell, 4) + load(row_cells, 4 * position, 4))
    for cell in range(0, copy_step, 4):
        for copy in range(1, CELL_COPIES):
            store(cells, cell, load(cells, cell, 4) + load(cells, cell + copy * copy_step, 4))
            store(cells, cell + copy * copy_step, floats(0.0, 4))

    # Visit the range of codes or the rows, whichever is shorter.
    slot_code, slot_cells, by_code, n_slots = subsets.code, subsets.slot_cells, span <= size, 0
    for i in range(min(span, size)):
        code = lowest + i if by_code else codes[i]
        cell = 4 * (code - lowest)
        slot_code[n_slots] = code
        store(slot_cells, 4 * n_slots, load(cells, cell, 4))
        n_slots += cells[cell] > 0.0
        store(cells, cell, floats(0.0, 4))
    store(slot_cells, 4 * n_slots, floats(0.0, 32))
    subsets.n_slots = n_slots


@helper
def sum_all_outputs(node: Node, subsets: Subsets, candidate: Candidate) -> None:
    """Fill in `subsets.sums`, for the searches that need more than the cells."""
    sums, n_outputs, n_slots = subsets.sums, node.n_outputs, subsets.n_slots
    if is_one_dimensional(node):
        for slot in range(n_slots):
            first = subsets.slot_cells[4 * slot + 1]
            sums[slot * n_outputs + n_outputs - 1], sums[slot * n_outputs] = -first, first
        return
    slot_of, codes = subsets.slot_of, candidate.codes
    for slot in range(n_slots):
        slot_of[subsets.code[slot]] = slot
        for output in range(n_outputs):
            expected = subsets.slot_cells[4 * slot] * node.output_mean[output]
            sums[slot * n_outputs + output] = -expected if node.is_classes else 0.0
    if node.is_classes:
        for position in range(node.size):
            sums[slot_of[codes[position]] * n_outputs + node.output_of[position]] += node.weight[
                position
            ]
        return
    for target in range(n_outputs):
        residual = node.residual[target * node.plane :]
        for position in range(node.size):
            sums[slot_of[codes[position]] * n_outputs + target] += residual[position]
