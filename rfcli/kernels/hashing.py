"""Hash rows after rounding them coarsely. `model.seen` says why."""

import math
from typing import Any

import numpy as np

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Floats, Ints, Longs, Singles, Struct

OFFSET = math.sqrt(2) - 1  # no short decimal or fraction lies on the edge of a step
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Hashing(Struct):
    """Some columns of a table, and what has been found so far for each of its rows."""

    width: int
    n_columns: int
    columns: Ints
    steps_per_unit: Floats
    first_place: int  # of these columns among all that are hashed
    hashes: Longs
    # With `finds_edges`: the least distance of a value to the edge of its step, and what the hash
    # would gain with that value on the other side.
    finds_edges: bool
    least_distance: Floats
    change: Longs


@inline
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(32)) * _MIXER
    return word ^ word >> np.uint64(29)


@inline
def _cell_hash(step: float, place: int) -> int:
    step = step if step == step else 0.5  # there are many NaNs, and no step is a half
    word = _mixed(np.float64(step).view(np.uint64)) + np.uint64(place + 1)
    return np.int64(_mixed(word))  # type: ignore[return-value]


@inline
def _add_cells(job: Hashing, x: Any, first_row: int, n_rows: int) -> None:
    for row in range(first_row, first_row + n_rows):
        values, total = x[(row - first_row) * job.width :], job.hashes[row]
        for i in range(job.n_columns):
            position = np.float64(values[job.columns[i]]) * job.steps_per_unit[i] + OFFSET
            step, edge, place = np.floor(position), np.rint(position), job.first_place + i
            total += _cell_hash(step, place)
            if job.finds_edges and abs(position - edge) < job.least_distance[row]:
                other = step - 1 if step == edge else step + 1
                job.change[row] = _cell_hash(other, place) - _cell_hash(step, place)
                job.least_distance[row] = abs(position - edge)
        job.hashes[row] = total


@kernel
def add_cell_hashes(
    job: Hashing, singles: Singles, doubles: Floats, is_single: bool, first_row: int, n_rows: int
) -> None:
    if is_single:
        _add_cells(job, singles, first_row, n_rows)
    else:
        _add_cells(job, doubles, first_row, n_rows)


@kernel
def hash_labels(labels: Ints, n_rows: int, hashes: Longs) -> None:
    for row in range(n_rows):
        hashes[row] = np.int64(_mixed(np.uint64(labels[row]) * _MIXER))
