"""The cuts that Randomness 2 and 3 allow: a grid between a feature's extremes in the node.

Extra-Trees' one random cut is a grid of one.
"""

import math

import numpy as np

from rfcli.kernels.forest.sampling import uniform
from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    floats,
    lane_max,
    lane_min,
    larger,
    load,
    mask_bits,
    smaller,
    store,
    take,
    to_ints,
    where,
)
from rfcli.kernels.runtime.memory import Floats

# From this many members on, a search among the column's values is quicker than fetching theirs.
_LEAST_TO_BISECT = 64


@inline
def lay_grid(grower: Grower, candidate: Candidate) -> None:
    """Place the cuts between the values of the candidate's `lowest` and `highest`."""
    values = grower.columns.values[grower.columns.value_start[candidate.trial >> 1] :]
    low, high = values[candidate.lowest], values[candidate.highest]
    # Each end is scaled by itself, because their difference can overflow.
    if grower.settings.random_cut:
        fraction = uniform(grower)
        step = high * fraction - low * fraction
    else:
        cells = grower.settings.grid_cuts + 1
        step = (high - low) / cells if high - low < math.inf else high / cells - low / cells
    grid = grower.grid[3 * (candidate.trial >> 1) :]
    grid[0], grid[1], grid[2] = low, step, np.nextafter(high, low)


@inline
def grid_thresholds(grid: Floats, numbers: Lanes) -> Lanes:
    """The cuts of these numbers, which count from 1. None leaves a side empty."""
    return smaller(numbers * grid[1] + grid[0], grid[2])


@helper
def snap_to_grid(grower: Grower, candidate: Candidate) -> None:
    """Replace each code by 1 + the number of grid cuts below its value. Missing values keep 0.

    The best cut between the new codes is the best of the grid.
    """
    values = grower.columns.values[grower.columns.value_start[candidate.trial >> 1] :]
    grid, codes = grower.grid[3 * (candidate.trial >> 1) :], candidate.codes
    if grower.settings.grid_cuts == 1:
        _snap_to_one_cut(candidate, values, lane_max(grid_thresholds(grid, floats(1.0, 1))))
        return
    n_cuts = float(grower.settings.grid_cuts)
    origin, density = grid[0], 1.0 / grid[1]
    lowest, highest = floats(n_cuts + 1.0, 8), floats(0.0, 8)
    for member in range(0, candidate.count, 8):
        x = take(values, codes, member, 8)
        cell = smaller(larger(math.floor((x - origin) * density), 0.0), n_cuts)
        while True:  # the estimate can be off for values on or next to a cut
            too_high = (cell > 0.0) & (grid_thresholds(grid, cell) >= x)
            too_low = (cell < n_cuts) & (grid_thresholds(grid, cell + 1.0) < x)
            cell += where(too_low, 1.0, 0.0) - where(too_high, 1.0, 0.0)
            if mask_bits(too_high | too_low) == 0:
                break
        cell = where(x == x, cell + 1.0, 0.0)
        store(codes, member, to_ints(cell))
        lowest, highest = smaller(lowest, cell), larger(highest, cell)
    candidate.lowest, candidate.lowest_member = 1, int(lane_min(lowest))
    candidate.highest = int(lane_max(highest))


@inline
def _snap_to_one_cut(candidate: Candidate, values: Floats, threshold: float) -> None:
    codes, lowest = candidate.codes, values[candidate.lowest_member]
    if candidate.count < _LEAST_TO_BISECT:
        for member in range(0, candidate.count, 8):
            x = take(values, codes, member, 8)
            store(codes, member, to_ints(x == x) + to_ints(x > threshold))
    else:
        last_left, size = candidate.lowest, candidate.highest + 1 - candidate.lowest
        while size > 1:
            half = size >> 1
            # Step on if that value goes left too. A branch here could not be predicted.
            last_left += half * (values[last_left + half] <= threshold)
            size -= half
        last_missing = 0 if math.isnan(values[0]) else -1
        for member in range(0, candidate.count, 8):
            found = load(codes, member, 8)
            store(codes, member, to_ints(found > last_missing) + to_ints(found > last_left))
    candidate.lowest, candidate.lowest_member = 1, (lowest == lowest) + (lowest > threshold)
    candidate.highest = 1 + (values[candidate.highest] > threshold)
