"""Train by any method, and mark the model so that its training and test rows can be found again."""

import dataclasses
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.leaks import warn_of_leaks
from rfcli.errors import DataError, log
from rfcli.kernels.encode import sum_hashes, sum_sparse_hashes
from rfcli.metrics.choosing import check_metric
from rfcli.model.decision import with_settings
from rfcli.model.float32 import settle_grid_cuts
from rfcli.model.forest import Forest
from rfcli.model.output import Output, transformed_targets
from rfcli.model.seen import Rounding, Sketch, digest
from rfcli.notes import Option
from rfcli.parallel import blocks, map_threads
from rfcli.settings.options import EXACT_CUTS, Options
from rfcli.tables.matrix import Matrix, SparseMatrix, stored_values
from rfcli.training.forest.forward import train_in_time
from rfcli.training.forest.stages import train_forest
from rfcli.training.holdout import held_out
from rfcli.training.trained import Trained, Watcher
from rfcli.training.workers import Workers

_CELLS_PER_BLOCK = 1 << 19


def fit(
    data: Dataset,
    options: Options,
    jobs: int,
    workers: Workers,
    watcher: Watcher | None = None,
    begun: Forest | None = None,
    validation: Dataset | None = None,
    describes_leaves: bool = False,
) -> Trained:
    is_trained = ~held_out(data, options) if options.holdout else np.ones(len(data.y), bool)
    training = data.rows(is_trained) if options.holdout else data
    sketch, twins = _sketch(data, is_trained, not options.is_boosted or options.stops_early, jobs)
    if validation:
        _check_validation(validation, sketch)
    trained = grow_model(
        training, options, jobs, workers, watcher, begun, validation, twins, describes_leaves
    )
    if options.is_boosted:
        from rfcli.training.boosting.driver import warn_of_weak_model

        if workers.cluster:
            log.warning("Each boosted tree needs the one before, so they grow on this machine.")
        warn_of_weak_model(trained.forest, training)
    warn_of_leaks(training)
    trees = trained.forest.trees
    is_on_grid = options.cuts != EXACT_CUTS and not options.uses_bins
    if (is_on_grid or options.var_transform) if options.is_boosted else options.randomness == 2:
        cuts = settle_grid_cuts(
            trees.threshold, bool(options.var_transform) or _fits_float32(stored_values(data.x))
        )
        trees = dataclasses.replace(trees, threshold=cuts)
    forest = dataclasses.replace(
        trained.forest, trees=trees, fingerprint=fingerprint(data, jobs), sketches=(sketch,)
    )
    return dataclasses.replace(trained, forest=forest)


def grow_model(
    data: Dataset,
    options: Options,
    jobs: int,
    workers: Workers,
    watcher: Watcher | None = None,
    begun: Forest | None = None,
    validation: Dataset | None = None,
    twins: NDArray[np.uint64] | None = None,
    describes_leaves: bool = False,
) -> Trained:
    """On all these rows, by the options' method."""
    check_settings(data, options)
    if options.is_boosted:
        from rfcli.training.boosting.methods import boost

        return boost(
            data, options, jobs, watcher.on_trees if watcher else None, begun, validation, twins
        )
    repeated = None if twins is None else twins > 0

    def train(own: Options) -> Trained:
        return train_forest(data, own, jobs, workers, watcher, begun, repeated, describes_leaves)

    if data.time is None:
        return train(options)
    return train_in_time(data, options, jobs, workers, train)


def check_settings(data: Dataset, options: Options) -> None:
    """Refuse, before the work, those that would only fail after it."""
    check_metric(options.metric, data.schema, options)
    with_settings(Output("mean"), data.schema, options)
    transformed_targets(data.y, options.target_transform)


def find_twins(data: Dataset, jobs: int) -> NDArray[np.uint64] | None:
    """If many rows recur: each one's hash, or 0 if it has no twin."""
    rounding = Rounding.of(data)
    return _twins(rounding, rounding.hashes(data, jobs))


def _twins(rounding: Rounding, hashes: NDArray[np.uint64]) -> NDArray[np.uint64] | None:
    is_repeated = rounding.repeated(hashes)
    return None if is_repeated is None else hashes * is_repeated


def _sketch(
    data: Dataset, is_trained: NDArray[np.bool_], finds_twins: bool, jobs: int
) -> tuple[Sketch, NDArray[np.uint64] | None]:
    """And what `find_twins` gives for the training rows."""
    rounding = Rounding.of(data)
    hashes = rounding.hashes(data, jobs)
    is_used = is_trained if data.weight is None else is_trained & (data.weight != 0)
    sketch = Sketch.of(rounding, hashes if is_used.all() else hashes[is_used], digest(data, hashes))
    return sketch, _twins(rounding, hashes[is_trained]) if finds_twins else None


def _check_validation(validation: Dataset, sketch: Sketch) -> None:
    if match := sketch.match(sketch.rounding.probes(validation)):
        raise DataError(
            f"About {match.n_seen} of the {len(validation.y)} validation rows are training rows"
            " too, which would hide overtraining. Give other rows, or leave out ",
            Option("validation"),
            ".",
        )


def _fits_float32(x: NDArray[Any]) -> bool:
    """By the values, so that the model does not depend on their type."""
    parts = (
        x[rows] for rows in [slice(0, 20), *blocks(len(x), 1 + _CELLS_PER_BLOCK // x.shape[1])]
    )
    with np.errstate(over="ignore"):
        return x.dtype == np.float32 or all(
            np.array_equal(part.astype(np.float32), part, equal_nan=True) for part in parts
        )


def fingerprint(data: Dataset, jobs: int) -> str:
    """Two words: for the features in any order of rows, and for all the data as it stands.

    Neither depends on the arrays' types or their order in memory.
    """
    tables = data.x, data.y, data.weight, data.group, *([] if data.time is None else [data.time])
    sums = [[] if table is None else checksums(table, jobs) for table in tables]
    return f"{features_word(data.x.shape, sums[0][0])} {_word(sums)}"


def features_word(shape: tuple[int, ...], checksum: int) -> str:
    return _word((shape, checksum % 2**64))


def _word(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def checksums(table: Matrix, jobs: int) -> list[int]:
    """The first ignores the order of the rows, and so is the sum of those of any parts."""
    if isinstance(table, SparseMatrix):
        return [total % 2**64 for total in sum_sparse_hashes(table.as_struct())]
    rows = table.reshape(len(table), -1)
    lines = rows.T if rows.strides[0] < rows.strides[1] or rows.shape[1] == 1 else rows

    def add_block(block: slice) -> tuple[int, int]:
        cells = np.ascontiguousarray(lines[block], np.float64)
        return sum_hashes(cells, block.start, len(cells), cells.shape[1], lines is rows)

    parts = blocks(len(lines), 1 + _CELLS_PER_BLOCK // lines.shape[1])
    return [sum(sums) % 2**64 for sums in zip(*map_threads(add_block, parts, jobs), strict=True)]
