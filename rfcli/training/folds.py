"""Split rows into some to train on and some to test on, several times over."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError

_TARGET_STRATA = 10


class Fold(NamedTuple):
    is_trained: NDArray[np.bool_]
    is_tested: NDArray[np.bool_]  # no row is tested in two folds


def make_folds(data: Dataset, n_folds: int, seed: int) -> list[Fold]:
    """Stratified and with each group whole or, if the rows have a time, forward in that."""
    if data.time is not None:
        folds = forward_folds(data.time, n_folds)
        if len(folds) < n_folds:
            needed = f"{n_folds} folds in time need {n_folds + 1} different times"
            raise DataError(f"{needed}, and there are {len(folds) + 1}.")
    else:
        fold_of = _deal(data, n_folds, seed)
        folds = [Fold(fold_of != fold, fold_of == fold) for fold in np.unique(fold_of)]
    if len(folds) < n_folds:
        units = "rows" if data.group is None else "groups"
        raise DataError(f"{n_folds} folds need as many {units}, and there are {len(folds)}.")
    for number, fold in enumerate(folds, 1):
        if not all(data.weight_or_ones[rows].sum() > 0 for rows in fold):
            raise DataError(f"Fold {number} of {n_folds} has no weight. Take fewer folds.")
    return folds


def forward_folds(time: NDArray[np.intp], n_folds: int) -> list[Fold]:
    """The rows form one block more than there are folds, and each block is tested by those before
    it. Equal times stay together, so with few of them there are fewer folds."""
    counts = np.unique(time, return_counts=True)
    times, earlier = counts[0], np.cumsum(counts[1]) - counts[1]
    n_folds, starts = min(n_folds, len(times) - 1), [0]
    for block in range(1, n_folds + 1):
        nearest = int(np.abs(earlier - block * len(time) / (n_folds + 1)).argmin())
        starts.append(min(max(nearest, starts[-1] + 1), len(times) - 1 - (n_folds - block)))
    block_of = np.searchsorted(times[starts], time, side="right") - 1
    return [Fold(block_of < block, block_of == block) for block in range(1, n_folds + 1)]


def latest_rows(time: NDArray[Any], share: float) -> NDArray[np.bool_]:
    """About this share of the rows. It has some and leaves some, unless all times are equal."""
    times, counts = np.unique(time, return_counts=True)
    if len(times) < 2:
        return np.zeros(len(time), bool)
    from_here_on = len(time) - np.cumsum(counts)[:-1]
    return np.asarray(time >= times[1 + np.abs(from_here_on - share * len(time)).argmin()])


def _deal(data: Dataset, n_folds: int, seed: int) -> NDArray[Any]:
    """Each row's fold."""
    n_rows = len(data.y)
    unit = np.arange(n_rows) if data.group is None else np.unique(data.group, True, True)[2]
    sizes, stratum = np.bincount(unit), _strata(data, unit)
    # NumPy promises the same raw numbers in every version, but not the same shuffles.
    order = np.lexsort((np.random.PCG64(seed).random_raw(len(sizes)), stratum, -sizes))
    fold_of = np.empty(len(sizes), np.intp)
    if sizes.min() == sizes.max():
        fold_of[order] = np.arange(len(order)) % n_folds
        return fold_of[unit]
    # The largest groups go first, each to the fold that has the least of its stratum and in all.
    of_stratum, of_all = np.zeros((stratum.max() + 1, n_folds)), np.zeros(n_folds)
    share_of_stratum = sizes / np.bincount(stratum, sizes)[stratum]
    for each in order.tolist():
        fold = fold_of[each] = (of_stratum[stratum[each]] + of_all).argmin()
        of_stratum[stratum[each], fold] += share_of_stratum[each]
        of_all[fold] += sizes[each] / n_rows
    return fold_of[unit]


def _strata(data: Dataset, unit: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each row or group: its rarest class, or the range in which its first target lies."""
    n_units = int(unit.max()) + 1
    if not data.schema.classes:
        means = np.bincount(unit, data.y[:, 0]) / np.bincount(unit)
        return np.argsort(np.argsort(means, kind="stable")) * _TARGET_STRATA // n_units
    rarity = np.argsort(np.argsort(np.bincount(data.y), kind="stable"))
    stratum = np.full(n_units, len(rarity))
    np.minimum.at(stratum, unit, rarity[data.y])
    return stratum
