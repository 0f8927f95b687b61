"""Turn feature values into codes: their ranks among the column's distinct values.

A column of whole numbers in a narrow range is ranked by counting. For the others NumPy sorts
*keys*, which is several times as fast as finding an order: a key has the leading bits of a value,
and then its row. Missing values have key 0, and so has the lowest, which fills a sparse column.
"""

import math

import numpy as np

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.lanes import (
    floats,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    mask_count,
    smaller,
    to_floats,
    where,
)
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct

COUNTING_SPAN = 1 << 16
_MAGNITUDE = 2**63 - 1
# Values that their keys cannot tell apart are put in order by insertion, up to this much work.
_MOST_MOVES_PER_ROW = 8


class Ranking(Struct):
    """Some columns."""

    n_rows: int
    row_bits: int
    values: Floats  # per column and row, padded; a ranked column starts with its distinct values
    codes: Ints  # per column and row
    n_distinct: Longs  # per column; 0 until it is ranked
    n_lowest: Longs  # per column: the rows of its lowest value
    n_zeros: Longs  # per column
    has_missing: Bytes  # per column
    lowest: Floats  # per column
    keys: Longs  # per row, for one unranked column after another
    span: int  # of `table`
    table: Ints  # scratch
    ordered: Floats  # scratch


@kernel
def count_or_key(job: Ranking, n_columns: int) -> int:
    """Return how many columns have got keys, or -1 if one holds an infinity."""
    n_rows, n_keyed = job.n_rows, 0
    for column in range(n_columns):
        values, codes = job.values[column * n_rows :], job.codes[column * n_rows :]
        low, high, n_known, n_whole, job.n_zeros[column] = _survey(values, n_rows)
        if low == -math.inf or high == math.inf:
            return -1
        job.has_missing[column], job.lowest[column] = n_known < n_rows, low
        if n_whole == n_known and high - low < job.span - 1:
            _rank_by_counting(job, column, low if n_known else 0.0, int(max(high - low, 0.0)) + 2)
            continue
        keys, has_missing = job.keys[n_keyed * n_rows :], n_known < n_rows
        first, shift, n_lowest = _sortable(low), 0, 0
        excess = np.uint64(_sortable(high) - first) >> np.uint64(61 - job.row_bits)
        while excess >> np.uint64(shift):
            shift += 1
        for row in range(n_rows):
            lead = np.int64(np.uint64(_sortable(values[row]) - first) >> np.uint64(shift))
            keys[row] = lead + 1 << job.row_bits | row if values[row] > low else 0
            codes[row] = has_missing & (values[row] == low)
            n_lowest += values[row] == low
        job.n_lowest[column] = n_lowest
        n_keyed += 1
    return n_keyed


@inline
def _sortable(value: float) -> int:
    """A whole number that sorts like the value."""
    bits = np.float64(value + 0.0).view(np.int64)  # both zeros are one value
    return int(bits ^ bits >> 63 & _MAGNITUDE)


@inline
def _survey(values: Floats, n_rows: int) -> tuple[float, float, int, int, int]:
    """The extremes of the known values, their number, and how many are whole, and zero."""
    lows, highs = floats(math.inf, 8), floats(-math.inf, 8)
    n_known = n_whole = n_zeros = 0
    for first in range(0, n_rows, 8):
        found = load(values, first, 8)
        if first + 8 > n_rows:
            found = where(to_floats(lane_numbers(8)) < n_rows - first, found, math.nan)
        lows, highs = smaller(found, lows), larger(found, highs)
        n_known += mask_count(found == found)
        n_whole += mask_count(found == math.floor(found))
        n_zeros += mask_count(found == 0.0)
    return lane_min(lows), lane_max(highs), n_known, n_whole, n_zeros


@inline
def _rank_by_counting(job: Ranking, column: int, low: float, n_steps: int) -> None:
    n_rows, table = job.n_rows, job.table
    values, steps, n_lowest = job.values[column * n_rows :], job.codes[column * n_rows :], 0
    for row in range(n_rows):  # step 0 is for missing values
        steps[row] = np.int32(values[row] - low + 1.0 if values[row] == values[row] else 0.0)
        n_lowest += values[row] == low
    for step in range(n_steps):
        table[step] = 0
    for row in range(n_rows):
        table[steps[row]] = 1
    rank = 0
    for step in range(n_steps):
        if table[step]:
            table[step], values[rank] = rank, low + (step - 1.0) if step else math.nan
            rank += 1
    for row in range(n_rows):
        steps[row] = table[steps[row]]
    job.n_distinct[column], job.n_lowest[column] = rank, n_lowest


@kernel
def rank_by_keys(job: Ranking, n_columns: int) -> None:
    """With each column's keys sorted. One whose keys tell too little stays unranked."""
    n_rows, row_mask, ordered, n_keyed = job.n_rows, (1 << job.row_bits) - 1, job.ordered, 0
    for column in range(n_columns):
        if job.n_distinct[column]:
            continue
        values, codes = job.values[column * n_rows :], job.codes[column * n_rows :]
        keys, first = job.keys[n_keyed * n_rows :], job.n_lowest[column]
        n_keyed += 1
        while first < n_rows and keys[first] == 0:
            first += 1
        for place in range(first, n_rows):
            ordered[place] = values[keys[place] & row_mask]
        if not _finish_sort(ordered[first:], keys[first:], n_rows - first):
            continue
        rank, previous = job.has_missing[column], job.lowest[column]
        values[0], values[rank] = math.nan, previous
        for place in range(first, n_rows):
            rank += ordered[place] != previous
            values[rank] = previous = ordered[place]
            codes[keys[place] & row_mask] = rank
        job.n_distinct[column] = rank + 1


@inline
def _finish_sort(values: Floats, keys: Longs, size: int) -> bool:
    n_moves = 0
    for place in range(1, size):
        value, key, slot = values[place], keys[place], place
        while slot and values[slot - 1] > value:
            values[slot], keys[slot] = values[slot - 1], keys[slot - 1]
            slot -= 1
            values[slot], keys[slot] = value, key
        n_moves += place - slot
        if n_moves > _MOST_MOVES_PER_ROW * size:
            return False
    return True


@kernel
def gather_distinct(job: Ranking, n_columns: int) -> int:
    """Move all distinct values to the front. Return their number."""
    values, count = job.values, 0
    for column in range(n_columns):
        for rank in range(job.n_distinct[column]):
            values[count + rank] = values[column * job.n_rows + rank]
        count += job.n_distinct[column]
    return count
