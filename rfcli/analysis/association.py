"""How strongly the target goes with each feature alone, in standard deviations of chance."""

import functools
import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, indicators
from rfcli.parallel import blocks, map_threads

_MOST_OUTPUTS = 30  # further classes count as one, and further targets are left out
_CELLS_PER_BLOCK = 1 << 17
_TINY = 1e-300


class _Ties(NamedTuple):
    """Each column's runs of equal values, in rising order. The missing ones are the last run."""

    order: NDArray[np.intp]  # (columns, rows)
    column: NDArray[np.intp]  # this and the rest are per run
    last: NDArray[np.intp]  # its last place in the column's order
    length: NDArray[np.intp]
    is_first: NDArray[np.bool_]

    @staticmethod
    def of(columns: NDArray[Any]) -> _Ties:
        order = np.argsort(columns, axis=1, kind="stable")
        ordered, is_last = np.take_along_axis(columns, order, 1), np.ones(columns.shape, bool)
        is_last[:, :-1] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
        column, last = np.nonzero(is_last)
        is_first = np.diff(column, prepend=-1) > 0
        length = np.where(is_first, last + 1, np.diff(last, prepend=0))
        return _Ties(order, column, last, length, is_first)

    def normal_scores(self) -> NDArray[np.float64]:
        sums, scores = _summed_quantiles(self.order.shape[1]), np.empty(self.order.shape)
        means = (sums[self.last + 1] - sums[self.last + 1 - self.length]) / self.length
        np.put_along_axis(scores, self.order, means.repeat(self.length).reshape(scores.shape), 1)
        return scores


@functools.lru_cache(1)
def _summed_quantiles(n_rows: int) -> NDArray[np.float64]:
    levels = (np.arange(n_rows) + 0.5) / n_rows
    return np.cumsum([0.0, *map(statistics.NormalDist().inv_cdf, levels.tolist())])


def normal_scores(columns: NDArray[Any]) -> NDArray[np.float64]:
    """Of (columns, rows): the normal quantile at each value's rank. Ties get their mean."""
    return _Ties.of(columns).normal_scores()


def associations(data: Dataset, shuffles: list[NDArray[np.intp]], jobs: int) -> Any:
    """The trends and the changes, each as (1 + shuffles, features). Row 0 is without a shuffle.

    Categories have no trend, so there it repeats the change.
    """
    x, y, is_categorical = np.asarray(data.x), _outputs(data), data.schema.is_categorical()
    # Shuffling the targets the other way round is the same as shuffling the features.
    targets = np.array([y, *(y[:, np.argsort(shuffle)] for shuffle in shuffles)])

    def of_block(block: slice) -> NDArray[np.float64]:
        ties = _Ties.of(x[:, block].T.astype(np.float64))
        changes = _changes(ties, is_categorical[block][ties.column], targets)
        trends = _trends(ties.normal_scores(), targets)
        return np.array([np.where(is_categorical[block], changes, trends), changes])

    parts = blocks(x.shape[1], 1 + _CELLS_PER_BLOCK // len(x))
    return np.concatenate(map_threads(of_block, parts, jobs), axis=2)


def _outputs(data: Dataset) -> NDArray[np.float64]:
    """As (outputs, rows), each with a mean of 0 and a variance of 1. One of two classes will do."""
    y = data.y
    if data.schema.classes:
        by_size = np.argsort(np.argsort(-np.bincount(y), kind="stable"))[y].clip(0, _MOST_OUTPUTS)
        y = indicators(by_size, 1 if by_size.max() == 1 else by_size.max() + 1)
    y = y[:, : _MOST_OUTPUTS + 1] - y[:, : _MOST_OUTPUTS + 1].mean(axis=0)
    return np.ascontiguousarray((y / np.where(y.std(axis=0) > 0, y.std(axis=0), 1.0)).T)


def _trends(scores: NDArray[np.float64], targets: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the squared correlation of the ranks, as in van der Waerden's test."""
    products = np.einsum("sor,fr->sof", targets, scores, optimize=True)
    by_chance = np.square(scores).sum(axis=1) + 1e-9  # a constant has only rounding errors
    return _as_normal(np.square(products).mean(axis=1) / by_chance, targets.shape[1])


def _changes(ties: _Ties, is_category: NDArray[np.bool_], targets: NDArray[np.float64]) -> Any:
    """From the variance between the two sides of a cut, averaged over the cuts as in the test of
    Anderson and Darling. For categories, from that between all of them."""
    (n_columns, n_rows), (order, column, last, length, is_first) = ties.order.shape, ties
    n_left, n_outputs = last + 1, targets.shape[1]
    of_cut = (length + np.roll(length, -1)) / np.maximum(n_left * (n_rows - n_left), 1)
    factor = np.where(is_category, 1 / length, of_cut * (n_left < n_rows))
    found, follows_category = np.zeros((len(targets), n_columns)), is_category & ~is_first
    for shuffle, outputs in enumerate(targets):
        for output in outputs:
            sums = np.cumsum(output[order], axis=1)[column, last]
            if follows_category.any():
                sums -= np.roll(sums, 1) * follows_category
            found[shuffle] += np.bincount(column, factor * np.square(sums), n_columns)
    # By chance, the sums up to the cuts are a Brownian bridge, and those of categories are nearly
    # independent. That gives the mean and half the variance of their weighted squares.
    n_summed = np.where(is_category, length, n_left)
    terms, odds = (
        factor * n_summed * (1 - n_summed / n_rows),
        n_left / np.maximum(n_rows - n_left, 1),
    )
    earlier = np.cumsum(terms * odds) - terms * odds
    earlier -= earlier[is_first][column]
    squares = np.where(is_category, terms, terms * (terms + 2 * earlier / odds))
    mean, half_variance = np.bincount(column, terms), np.bincount(column, squares)
    degrees = np.maximum(n_outputs * np.square(mean) / (half_variance + _TINY), 1)
    return _as_normal(found / (n_outputs * mean + _TINY), degrees)


def _as_normal(ratio: NDArray[np.float64], degrees: Any) -> NDArray[np.float64]:
    """From a chi-square over its mean, whose cube root is nearly normal (Wilson and Hilferty)."""
    variance = 2 / (9 * degrees)
    return np.asarray((np.cbrt(ratio) - 1 + variance) / np.sqrt(variance))
