"""Find the best cut between a feature's slots."""

import math

from rfcli.kernels.boosting.grid.state import (
    COUNT,
    ENTROPY,
    GINI,
    SIGNAL,
    SQUARED_ERROR,
    WEIGHT,
    Job,
)
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats


@inline
def impurity(criterion: int, weight: float, signal: float) -> float:
    """Times the weight. For squared error `signal` is the residual, and a constant is left out."""
    if criterion == SQUARED_ERROR:
        return -signal * signal / weight
    background = weight - signal
    if criterion != GINI and criterion != ENTROPY:
        return min(signal, background)
    if signal <= 0.0 or background <= 0.0:  # negative weights can take a purity past 0 or 1
        return 0.0
    if criterion == GINI:
        return 2.0 * signal * background / weight
    return -signal * math.log(signal / weight) - background * math.log(background / weight)


@helper
def best_cut(
    job: Job, criterion: int, direction: int, slots: Floats, n_slots: int
) -> tuple[float, int, bool]:
    """Return the gain or 0, the last slot on the left, and whether slot 0 goes left too.

    Of equal cuts, the lowest wins. With a `direction`, the mean must change in that one.
    """
    count, weight, signal = job.cell[COUNT], job.cell[WEIGHT], job.cell[SIGNAL]
    least_count, least_weight = job.least_count, job.least_weight
    whole = impurity(criterion, weight, signal)
    best_gain, best_slot, is_missing_left = 0.0, 0, False
    for missing in range(int(slots[COUNT] > 0.0), -1, -1):
        left_count, left_weight = missing * slots[COUNT], missing * slots[WEIGHT]
        left_signal = missing * slots[SIGNAL]
        for slot in range(1, n_slots):
            left_count += slots[4 * slot + COUNT]
            left_weight += slots[4 * slot + WEIGHT]
            left_signal += slots[4 * slot + SIGNAL]
            if (
                min(left_count, count - left_count) < least_count
                or min(left_weight, weight - left_weight) < least_weight
            ):
                continue
            gain = whole - impurity(criterion, left_weight, left_signal)
            gain -= impurity(criterion, weight - left_weight, signal - left_signal)
            is_against = direction * (left_signal * weight - signal * left_weight) > 0.0
            if gain > best_gain + job.tolerance and not is_against:
                best_gain, best_slot, is_missing_left = gain, slot, missing == 1
    return best_gain, best_slot, is_missing_left
