"""Name a feature that predicts the target almost perfectly by itself.

Such a column is often a record number in a sorted file, a weight, or a copy of the target. The
model then looks perfect, and is useless on new data.

The test is that of a nearest neighbour: with the rows in the feature's order, how much does the
target change from one to the next, against how much it would in a random order?
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import log
from rfcli.notes import Option, Remark, quoted
from rfcli.tables.matrix import without_empty_columns

_MOST_DRAWN_ROWS = 5000
_CHECKED_ROWS = 600
# A few of those rows pick the candidates among all features.
_SCREENED_ROWS, _SCREENED_PER_CLASS, _CANDIDATES = 48, 6, 3
_LEAST_ROWS = 30
# As shares of the random order's: about 1% of wrong labels, or an R² of 0.99.
_MOST_LABEL_CHANGE, _MOST_TARGET_CHANGE = 0.04, 0.01


def warn_of_leaks(data: Dataset) -> None:
    n_rows, n_features = data.x.shape
    if n_features < 2 or n_rows < _LEAST_ROWS:
        return
    rows = _sample(data)
    n_screened = max(_SCREENED_ROWS, _SCREENED_PER_CLASS * len(data.schema.classes))
    few = np.random.default_rng(0).permutation(rows[:n_screened])
    sample, places = without_empty_columns(data.x[few], _CANDIDATES)
    screened = _changes(data.y[few], np.argsort(np.ascontiguousarray(sample.T))).sum(axis=1)
    rows = np.random.default_rng(0).permutation(rows)  # equal values then stand in random order
    for place in places[np.argsort(screened, kind="stable")[:_CANDIDATES]].tolist():
        feature = data.schema.features[place] if data.schema.layout else None
        if _predicts(data.x[rows, place], data.y[rows], bool(feature and feature.categories)):
            name = feature.name if feature else f"x{place + 1}"
            text = f"The column {quoted(name)} alone predicts the target almost perfectly."
            advice = " If new data will not have it so, leave it out with ", Option("ignore", name)
            log.warning(Remark(text, *advice, "."))


def _sample(data: Dataset) -> NDArray[np.intp]:
    """Scattered rows, with the classes in turn, so that a rare one counts as much as the others."""
    n_rows = len(data.y)
    # Steps of about the golden section visit the rows evenly, and need no import of numpy.random.
    step = next(s for s in itertools.count(int(0.618 * n_rows)) if math.gcd(s, n_rows) == 1)
    rows = np.arange(min(n_rows, _MOST_DRAWN_ROWS), dtype=np.intp) * step % n_rows
    if data.schema.classes:
        labels = data.y[rows].astype(np.uint16)
        order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        rows = rows[order[np.argsort(rank.astype(np.uint16), kind="stable")]]
    return rows[:_CHECKED_ROWS]


def _changes(y: NDArray[Any], orders: NDArray[np.intp]) -> NDArray[Any]:
    """From each row to the next: whether the label changes, or by how much the first target."""
    if y.ndim == 1:
        return np.diff(y[orders]) != 0
    return np.square(np.diff(y[orders, 0]))


def _predicts(values: NDArray[Any], y: NDArray[Any], is_categorical: bool) -> bool:
    order = np.argsort(values, kind="stable")
    changes, ordered = _changes(y, order), values[order]
    if is_categorical:  # the order of categories means nothing
        changes = changes[ordered[1:] == ordered[:-1]]
    elif y.ndim == 1:  # where one class ends and the next begins is no mistake
        changes = np.sort(changes)[: len(changes) - (np.count_nonzero(np.bincount(y)) - 1)]
    at_random = _changes(y, np.arange(len(y)))
    # With few changes even at random, as for a class of three rows, chance could do as well.
    is_telling = 2 * len(changes) >= len(y) and np.count_nonzero(at_random) >= 12
    most = _MOST_LABEL_CHANGE if y.ndim == 1 else _MOST_TARGET_CHANGE
    return bool(is_telling and changes.mean() <= most * at_random.mean())
