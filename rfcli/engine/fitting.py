"""Train by any method, and find a model's training and test rows again in its data."""

import dataclasses
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.engine.training import Trained, Watcher, train_forest
from rfcli.errors import DataError
from rfcli.kernels.encode import sum_hashes
from rfcli.model.forest import Forest
from rfcli.options import Backend, Options
from rfcli.parallel import blocks, map_threads

_CELLS_PER_BLOCK = 1 << 19
# Odd numbers without a pattern, which give each cell a key of its own.
_ROW_KEY, _COLUMN_KEY = 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179


def fit(
    data: Dataset, options: Options, jobs: int, backend: Backend, watcher: Watcher | None = None
) -> Trained:
    training = data.rows(~held_out(data, options)) if options.holdout else data
    if options.is_boosted:
        from rfcli.engine.boosting import train_boosted

        trained = Trained(
            *train_boosted(training, options, jobs, watcher.on_trees if watcher else None)
        )
    else:
        trained = train_forest(training, options, jobs, backend, watcher)
    forest = dataclasses.replace(trained.forest, fingerprint=fingerprint(data, jobs))
    return dataclasses.replace(trained, forest=forest)


def held_out(data: Dataset, options: Options) -> NDArray[np.bool_]:
    """The rows of the test sample: a share of each class or, with groups, of those."""
    n_rows = len(data.y)
    unit = np.arange(n_rows) if data.group is None else data.group
    is_by_class = data.group is None and data.schema.classes
    stratum = data.y if is_by_class else np.zeros(unit.max() + 1, np.int32)
    # NumPy promises the same raw numbers in every version, but not the same shuffles.
    keys = np.random.PCG64(options.seed).random_raw(len(stratum))
    order, sizes = np.lexsort((keys, stratum)), np.bincount(stratum)
    n_held = np.minimum(np.rint(options.holdout * sizes), sizes - 1)
    is_held = np.empty(len(stratum), bool)
    is_held[order] = np.arange(len(order)) < (np.cumsum(sizes) - sizes + n_held)[stratum[order]]
    if not is_held.any():
        raise DataError(f"A holdout of {options.holdout:g} leaves no row to test on.")
    return is_held[unit]


def is_training_data(forest: Forest, data: Dataset, jobs: int) -> bool:
    return forest.fingerprint is not None and forest.fingerprint == fingerprint(data, jobs)


def fingerprint(data: Dataset, jobs: int) -> str:
    """Equal for the same values in the same places, whatever their type and order in memory."""
    tables = data.x, data.y, data.weight, data.group
    sums = [None if table is None else _checksum(table, jobs) for table in tables]
    return hashlib.sha256(repr((data.x.shape, sums)).encode()).hexdigest()[:16]


def _checksum(table: NDArray[Any], jobs: int) -> int:
    lines, steps = table.reshape(len(table), -1), (_ROW_KEY, _COLUMN_KEY)
    if lines.strides[0] < lines.strides[1]:
        lines, steps = lines.T, steps[::-1]

    def add_block(block: slice) -> int:
        cells = np.ascontiguousarray(lines[block], np.float64)
        first_key = (block.start * steps[0] + 2**63) % 2**64 - 2**63
        return sum_hashes(cells, len(cells), cells.shape[1], first_key, *steps)

    parts = blocks(len(lines), 1 + _CELLS_PER_BLOCK // lines.shape[1])
    return sum(map_threads(add_block, parts, jobs)) % 2**64
