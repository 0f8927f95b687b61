"""The search that minimises the children's covariance determinants, weighted by their sizes.

No cheap bound is known for it, so all rows are sorted. *Moments* are the weighted sums of the
products of (1, y_1, ..., y_K) with each other, as the lower triangle of a square matrix.
"""

import math

from rfcli.kernels.forest.candidate import member_key
from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats
from rfcli.kernels.sorting import POSITION_MASK, sort_keys

# Smaller nodes say too little about a covariance, and are split by summed variance.
_LEAST_ROWS = 20
# A target that the others explain to within this share of its variance is taken as dependent.
_SINGULAR = 1e-10


@helper
def prepare_determinant(grower: Grower) -> bool:
    """Sum the node's moments. Return whether the determinant can tell its cuts apart."""
    node, side = grower.node, grower.node.n_outputs + 1
    if node.n_copies < _LEAST_ROWS:
        return False
    whole, factors = grower.moments, grower.target_factors
    # Unit variances keep the determinant in range. They scale all cuts' scores alike.
    for target in range(node.n_outputs):
        squares = 0.0
        for position in range(node.size):
            residual = node.residual[target * node.plane + position]
            squares += residual * residual / node.weight[position]
        if squares == 0.0:
            return False
        factors[target] = math.sqrt(node.total / squares)
    work = grower.moments[2 * side * side :]
    for cell in range(side * side):
        whole[cell] = 0.0
    for position in range(node.size):
        _add_row(grower, whole, position)
    for cell in range(side * side):
        work[cell] = whole[cell]
    if _weighted_determinant(work, side) == 0.0:
        return False
    for target in range(node.n_outputs):  # for the search among categories too
        for position in range(node.size):
            node.residual[target * node.plane + position] *= factors[target]
        factors[target] = 1.0
    return True


@helper
def search_determinant(grower: Grower, candidate: Candidate) -> None:
    best, side = grower.best, grower.node.n_outputs + 1
    cells = side * side
    whole, right, work = grower.moments, grower.moments[cells:], grower.moments[2 * cells :]
    for member in range(candidate.count):
        grower.sorter.keys[member] = member_key(candidate, member)
    keys = sort_keys(grower.sorter, candidate.count)
    for cell in range(cells):
        right[cell] = 0.0
    for i in range(candidate.count - 1):
        _add_row(grower, right, keys[i] & POSITION_MASK)
        cut = candidate.highest - (keys[i] >> 32)
        if keys[i] >> 32 == keys[i + 1] >> 32 or cut <= candidate.lowest:
            continue
        if min(i + 1, candidate.count - i - 1) < grower.settings.min_leaf_rows:
            continue
        if right[0] * (whole[0] - right[0]) < grower.node.least_product:
            continue
        for cell in range(cells):
            work[cell] = right[cell]
        gain = -_weighted_determinant(work, side)
        for cell in range(cells):
            work[cell] = whole[cell] - right[cell]
        gain -= _weighted_determinant(work, side)
        if gain > best.gain:
            best.gain, best.trial, best.cut = gain, candidate.trial, cut


@inline
def _add_row(grower: Grower, moments: Floats, position: int) -> None:
    node, side = grower.node, grower.node.n_outputs + 1
    y, factors, weight = grower.moment_row, grower.target_factors, node.weight[position]
    y[0] = 1.0
    for target in range(node.n_outputs):
        y[target + 1] = node.residual[target * node.plane + position] / weight * factors[target]
    for row in range(side):
        for column in range(row + 1):
            moments[row * side + column] += weight * y[row] * y[column]


@helper
def _weighted_determinant(moments: Floats, side: int) -> float:
    """Weight times the covariance's determinant, by elimination. Overwrites `moments`.

    Eliminating the constant 1 first is what centres the targets.
    """
    weight = result = float(moments[0])
    for step in range(side):
        pivot = moments[step * side + step]
        if pivot <= _SINGULAR * weight:
            return 0.0
        result *= pivot / weight
        for row in range(step + 1, side):
            factor = moments[row * side + step] / pivot
            for column in range(step + 1, row + 1):
                moments[row * side + column] -= factor * moments[column * side + step]
    return result
