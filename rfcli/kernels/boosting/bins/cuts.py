"""Rate the cuts between a column's bins, eight at a time.

A side with the gradient G and the curvature H is worth G^2 / (H + L2), which is twice the fall in
the loss that its Newton step brings. A cut's *worth* is that of both sides.
"""

from typing import Any

from rfcli.kernels.boosting.bins.state import Bins
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    floats,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    longs,
    to_floats,
    where,
)
from rfcli.kernels.runtime.memory import Longs


@inline
def count_of(bins: Bins, curvature: Any) -> Any:
    return curvature & (1 << bins.count_bits) - 1


@inline
def worth_unsplit(bins: Bins, node: int) -> float:
    gradient, curvature = float(bins.node_cells[2 * node]), float(bins.node_cells[2 * node + 1])
    return float(gradient * gradient / max(curvature + bins.l2, 1.0))


@inline
def _worths(bins: Bins, node: int, direction: int, gradients: Lanes, curvatures: Lanes) -> Lanes:
    """From the left side's cells. A cut that is not allowed is worth 0."""
    cell, least_rows = bins.node_cells[2 * node :], bins.booster.rules.least_rows
    counts, least = count_of(bins, curvatures), bins.least_curvature + bins.l2
    left_gradient, left = to_floats(gradients), to_floats(curvatures) + bins.l2
    right_gradient = to_floats(longs(cell[0], 8) - gradients)
    right = to_floats(longs(cell[1], 8) - curvatures) + bins.l2
    is_allowed = (counts >= least_rows) & (counts <= count_of(bins, cell[1]) - least_rows)
    is_allowed = is_allowed & (left > least) & (right > least)
    left_term, right_term = left_gradient * right, right_gradient * left
    if direction:
        is_allowed = is_allowed & ((right_term - left_term) * direction >= 0.0)
    worths = (left_gradient * left_term + right_gradient * right_term) / (left * right)
    return where(is_allowed, worths, 0.0)


@inline
def _missing_cell(
    bins: Bins, node: int, sums: tuple[Longs, Longs], n_known: int
) -> tuple[int, int]:
    cell = bins.node_cells[2 * node :]
    return cell[0] - sums[0][n_known - 1], cell[1] - sums[1][n_known - 1]


@inline
def best_worth(
    bins: Bins, node: int, direction: int, sums: tuple[Longs, Longs], n_known: int
) -> float:
    """Past the last known bin, the running sums must go on to the node's own cell."""
    best, missing = floats(0.0, 8), _missing_cell(bins, node, sums, n_known)
    for code in range(0, n_known, 8):
        gradients, curvatures = load(sums[0], code, 8), load(sums[1], code, 8)
        best = larger(_worths(bins, node, direction, gradients, curvatures), best)
        if missing[1]:  # try them on the left too
            gradients, curvatures = gradients + missing[0], curvatures + missing[1]
            best = larger(_worths(bins, node, direction, gradients, curvatures), best)
    return float(lane_max(best))


@helper
def best_cut(
    bins: Bins, node: int, direction: int, sums: tuple[Longs, Longs], n_known: int
) -> tuple[int, bool, int, int]:
    """The last bin on the left, whether missing values go there too, and that side's cell."""
    best, missing = (
        best_worth(bins, node, direction, sums, n_known),
        _missing_cell(bins, node, sums, n_known),
    )
    for is_missing_left in range(2):
        extra = is_missing_left * missing[0], is_missing_left * missing[1]
        for code in range(0, n_known, 8):
            gradients, curvatures = (
                load(sums[0], code, 8) + extra[0],
                load(sums[1], code, 8) + extra[1],
            )
            is_best = _worths(bins, node, direction, gradients, curvatures) == best
            lane = lane_min(where(is_best, lane_numbers(8), 8))
            if lane < 8:
                last = code + lane
                return (
                    last,
                    is_missing_left == 1,
                    sums[0][last] + extra[0],
                    sums[1][last] + extra[1],
                )
    return 0, False, 0, 0
