"""Which rows are kept aside. That follows from the data and the seed alone."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.settings.options import Options
from rfcli.training.folds import latest_rows


def held_out(data: Dataset, options: Options) -> NDArray[np.bool_]:
    """The test sample: the latest rows, or a share of each class or, with groups, of those."""
    if data.time is None:
        unit, rank, sizes = shuffle_units(data, options.seed)
        is_held = (rank < np.minimum(np.rint(options.holdout * sizes), sizes - 1))[unit]
    else:
        is_held = latest_rows(data.time, options.holdout)
    if not is_held.any():
        raise DataError(f"A holdout of {options.holdout:g} leaves no row to test on.")
    return is_held


def with_twins_grouped(data: Dataset, twins: NDArray[np.uint64] | None) -> Dataset:
    """Rows with the same hash in `twins` form a group, unless that is 0 or the data has groups."""
    if twins is None or data.group is not None:
        return data
    return dataclasses.replace(
        data, group=np.where(twins, twins.view(np.intp), np.arange(len(twins)))
    )


def shuffle_units(data: Dataset, seed: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each row's unit: its group, or itself. Then each unit's random rank in its stratum, and that
    stratum's size. Rows are stratified by class."""
    unit = (
        np.arange(len(data.y))
        if data.group is None
        else np.unique(data.group, return_inverse=True)[1]
    )
    is_by_class = data.group is None and data.schema.classes
    stratum = data.y if is_by_class else np.zeros(unit.max() + 1, np.int32)
    # NumPy promises the same raw numbers in every version, but not the same shuffles.
    keys = np.random.PCG64(seed).random_raw(len(stratum))
    order, sizes = np.lexsort((keys, stratum)), np.bincount(stratum)
    rank = np.empty(len(order), np.intp)
    rank[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[stratum[order]]
    return unit, rank, sizes[stratum]
