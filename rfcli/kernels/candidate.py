"""Fetch one feature's codes for the node's rows. Every search works on the result."""

import math

import numpy as np

from rfcli.kernels.jit import helper, inline
from rfcli.kernels.lanes import (
    Lanes,
    floats,
    ints,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    mask_bits,
    mask_count,
    permute,
    smaller,
    store,
    take,
    take_words,
    to_ints,
    where,
)
from rfcli.kernels.memory import Bytes, Floats
from rfcli.kernels.sampling import uniform
from rfcli.kernels.state import Candidate, Grower

TOP_CODE = 2**31 - 1


@inline
def marked_first(packing: Bytes, bits: int, lanes: Lanes) -> Lanes:
    """Eight lanes, with those that `bits` marks moved to the front in their order."""
    return permute(lanes, to_ints(load(packing, 8 * bits, 8)))


@inline
def _locate(grower: Grower, feature: int) -> tuple[Bytes, int, int]:
    """Where the feature's codes start, the bytes from row to row, and the mask of one code."""
    columns = grower.columns
    width = columns.width[feature]
    # A small node's whole rows fit in the cache, and stay there for all nodes below it.
    by_row = grower.node.size <= columns.by_row_limit
    start = columns.row_start[feature] if by_row else columns.column_start[feature]
    return columns.codes[start:], columns.row_width if by_row else width, (1 << 8 * width) - 1


@inline
def gather(grower: Grower, candidate: Candidate, feature: int) -> None:
    """Make every row a member. The padding repeats the last code."""
    data, stride, mask = _locate(grower, feature)
    rows, size, codes = grower.node.rows, grower.node.size, candidate.codes
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    for position in range(0, size, 8):
        found = take_words(data, stride, rows, position, 8) & mask
        store(codes, position, found)
        lowest, highest = smaller(lowest, found), larger(highest, found)
    candidate.feature, candidate.count, candidate.positions = feature, size, grower.all_positions
    candidate.lowest = candidate.lowest_member = lane_min(lowest)
    candidate.highest = lane_max(highest)


@helper
def gather_sparse(grower: Grower, candidate: Candidate, feature: int) -> None:
    """Leave out the rows of code 0. They are left of every cut, and only the right is summed."""
    data, stride, mask = _locate(grower, feature)
    rows, size, packing = grower.node.rows, grower.node.size, grower.packing
    codes, positions = candidate.codes, candidate.sparse_positions
    lowest, highest = ints(TOP_CODE, 8), ints(0, 8)
    count = 0
    for position in range(0, size, 8):
        found = take_words(data, stride, rows, position, 8) & mask
        places = lane_numbers(8) + position
        is_member = (found > 0) & (places < size)
        store(codes, count, marked_first(packing, mask_bits(is_member), found))
        store(positions, count, marked_first(packing, mask_bits(is_member), places))
        count += mask_count(is_member)
        lowest = smaller(lowest, (found - 1) & TOP_CODE)  # code 0 wraps round to the top
        highest = larger(highest, found)
    candidate.feature, candidate.count, candidate.positions = feature, count, positions
    candidate.lowest_member, candidate.highest = lane_min(lowest) + 1, lane_max(highest)
    candidate.lowest = candidate.lowest_member if count == size else 0
    store(codes, count, ints(candidate.highest, 8))


@inline
def lay_grid(grower: Grower, candidate: Candidate) -> None:
    """Place the cuts that Randomness 2 or 3 allows between the candidate's extremes."""
    values = grower.columns.values[grower.columns.value_start[candidate.feature] :]
    low, high = values[candidate.lowest], values[candidate.highest]
    # Each end is scaled by itself, because their difference can overflow.
    if grower.settings.random_cut:
        fraction = uniform(grower)
        step = high * fraction - low * fraction
    else:
        cells = grower.settings.grid_cuts + 1
        step = (high - low) / cells if high - low < math.inf else high / cells - low / cells
    grid = grower.grid[3 * candidate.feature :]
    grid[0], grid[1], grid[2] = low, step, np.nextafter(high, low)


@inline
def grid_thresholds(grid: Floats, numbers: Lanes) -> Lanes:
    """The cuts of these numbers, which count from 1. None leaves a side empty."""
    return smaller(numbers * grid[1] + grid[0], grid[2])


@helper
def snap_to_grid(grower: Grower, candidate: Candidate) -> None:
    """Replace each code by the number of grid cuts below its value.

    The best cut between the new codes is the best of the grid.
    """
    values = grower.columns.values[grower.columns.value_start[candidate.feature] :]
    grid, codes = grower.grid[3 * candidate.feature :], candidate.codes
    n_cuts = float(grower.settings.grid_cuts)
    origin, density = grid[0], 1.0 / grid[1]
    lowest, highest = floats(n_cuts, 8), floats(0.0, 8)
    for member in range(0, candidate.count, 8):
        x = take(values, codes, member, 8)
        cell = smaller(larger(math.floor((x - origin) * density), 0.0), n_cuts)
        while True:  # the estimate can be off for values on or next to a cut
            too_high = (cell > 0.0) & (grid_thresholds(grid, cell) >= x)
            too_low = (cell < n_cuts) & (grid_thresholds(grid, cell + 1.0) < x)
            cell += where(too_low, 1.0, 0.0) - where(too_high, 1.0, 0.0)
            if mask_bits(too_high | too_low) == 0:
                break
        store(codes, member, to_ints(cell))
        lowest, highest = smaller(lowest, cell), larger(highest, cell)
    candidate.lowest, candidate.lowest_member = 0, int(lane_min(lowest))
    candidate.highest = int(lane_max(highest))
