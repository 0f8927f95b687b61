"""The benchmarks' data sets, each with its tree count and a fixed split into train and test."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

import rfcli

MAX_DEPTH = 40
NODE_SIZE = 5  # nodes with more rows are split


class Workload(NamedTuple):
    task: str
    trees: int
    x: np.ndarray  # NaN where missing
    y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray
    categorical: tuple[int, ...] = ()  # the columns that hold category codes
    weight: np.ndarray | None = None
    randomness: int = 1

    def head(self, n_rows):
        weight = None if self.weight is None else self.weight[:n_rows]
        few = {name: getattr(self, name)[:n_rows] for name in ("x", "y", "test_x", "test_y")}
        return self._replace(trees=2, weight=weight, **few)

    @property
    def is_classes(self):
        return self.task == "classification"

    @property
    def split_variables(self):
        n_features = self.x.shape[1]
        return math.isqrt(n_features) if self.is_classes else round(n_features / 3)


def _published(file, trees, folder):
    """A random quarter of the rows is held out."""
    if not (folder / file).exists():
        return None
    x, y = rfcli.read_data(folder / file)
    test, train = np.split(np.random.default_rng(0).permutation(len(x)), [len(x) // 4])
    return Workload(file.split("/")[0].lower(), trees, x[train], y[train], x[test], y[test])


def _generated(make, task, trees, n_train, n_test, folder, is_weighted=False, **fields):
    rng = np.random.default_rng(0)
    x, y = make(rng, n_train + n_test)
    weight = rng.lognormal(size=n_train) if is_weighted else None
    work = Workload(task, trees, x[:n_train], y[:n_train], x[n_train:], y[n_train:], weight=weight)
    return work._replace(**fields)


def score_of(rng, x):
    """A product, a wave, a sum of up to nine features, and noise."""
    return (
        x[:, 0] * x[:, 1]
        + np.sin(2 * x[:, 2])
        + x[:, 3:12].sum(axis=1) / 3
        + rng.normal(size=len(x))
    )


def two_classes(n_features, rng, n_rows):
    x = rng.normal(size=(n_rows, n_features))
    return x, (score_of(rng, x) > 0).astype(int)


def amounts(rng, n_rows):
    x = rng.normal(size=(n_rows, 20))
    return x, score_of(rng, x)


def _wide(rng, n_rows):
    y = rng.integers(2, size=n_rows)
    x = rng.normal(size=(n_rows, 20_000))
    x[:, :100] += 0.8 * y[:, None]
    return x, y


def many_classes(n_classes, n_features, rng, n_rows):
    centres, y = rng.normal(size=(n_classes, n_features)), rng.integers(n_classes, size=n_rows)
    return centres[y] + rng.normal(size=(n_rows, n_features)), y


def _several_targets(n_targets, n_features, rng, n_rows):
    x = rng.normal(size=(n_rows, n_features))
    clean = np.tanh(x @ rng.normal(size=(n_features, n_targets)) / 2)
    return x, clean + 0.1 * rng.normal(size=clean.shape)


def mostly_zeros(rng, n_rows):
    """Like word frequencies: a few columns are common, and 97% of all cells are zero."""
    shape = n_rows, 800
    x = rng.exponential(size=shape) * (rng.random(shape) < 0.5 / np.arange(1, 801) ** 0.5)
    score = x[:, :200] @ rng.normal(size=200)
    return x, (score + rng.normal(size=n_rows) > np.median(score)).astype(int)


def _heavy_ties(rng, n_rows):
    x = rng.integers(-2, 3, size=(n_rows, 20)).astype(float)
    return x, np.digitize(score_of(rng, x), [-1, 1])


def _sorted_rows(rng, n_rows):
    """A time series: every feature drifts, and the target rises."""
    x = np.cumsum(rng.normal(size=(n_rows, 12)), axis=0) / math.sqrt(n_rows)
    x[:, 0] = np.arange(n_rows) / n_rows
    y = 20 * x[:, 0] + score_of(rng, x)
    is_test = np.arange(n_rows) % 5 == 0
    order = np.argsort(is_test, kind="stable")
    return x[order], y[order]


def _heavy_tails(rng, n_rows):
    x = rng.standard_t(2, size=(n_rows, 15))
    return x, score_of(rng, np.arcsinh(x)) + rng.standard_t(2.5, size=n_rows)


def _rare_positives(rng, n_rows):
    x = rng.normal(size=(n_rows, 20))
    score = score_of(rng, x)
    return x, (score > np.quantile(score, 0.99)).astype(int)


def _many_categories(rng, n_rows):
    x, shop = rng.normal(size=(n_rows, 9)), rng.integers(10_000, size=n_rows)
    y = score_of(rng, x) + rng.normal(size=10_000)[shop] > 0
    return np.column_stack([shop, x]), y.astype(int)


def _missing_values(rng, n_rows):
    x, y = two_classes(20, rng, n_rows)
    return np.where(rng.random(x.shape) < 0.3, np.nan, x), y


def _classes(make, *sizes, **fields):
    return partial(_generated, make, "classification", *sizes, **fields)


def _amounts(make, *sizes):
    return partial(_generated, make, "regression", *sizes)


# Each takes the folder of the published sets, and gives None if its file is not there.
# The numbers are the trees and, for generated sets, the rows to train and to test on.
WORKLOADS = {
    "pendigits": partial(_published, "Classification/pendigits.tra", 200),
    "spambase": partial(_published, "Classification/spambase.data", 200),
    "magic": partial(_published, "Classification/magic.data", 200),
    "higgs": partial(_published, "Classification/higgs.data.gz", 100),
    "mnist": partial(_published, "Classification/mnist.tra.gz", 40),
    "elevators": partial(_published, "Regression/elevators.data", 100),
    "flights": partial(_published, "Regression/flights.data.gz", 20),
    "small": _classes(partial(two_classes, 12), 200, 500, 500),
    "tall": _classes(partial(two_classes, 28), 8, 1_000_000, 100_000),
    "wide": _classes(_wide, 500, 200, 1000),
    "mostly-zeros": _classes(mostly_zeros, 40, 30_000, 10_000),
    "heavy-ties": _classes(_heavy_ties, 40, 80_000, 20_000),
    "sorted-rows": _amounts(_sorted_rows, 20, 80_000, 20_000),
    "heavy-tails": _amounts(_heavy_tails, 20, 50_000, 20_000),
    "26-classes": _classes(partial(many_classes, 26, 16), 100, 20_000, 10_000),
    "100-classes": _classes(partial(many_classes, 100, 32), 30, 30_000, 10_000),
    "1%-positives": _classes(_rare_positives, 20, 150_000, 50_000),
    "10000-categories": _classes(_many_categories, 30, 60_000, 20_000, categorical=(0,)),
    "30%-missing": _classes(_missing_values, 40, 50_000, 20_000),
    "weights": _classes(partial(two_classes, 20), 40, 50_000, 20_000, is_weighted=True),
    "4-targets": _amounts(partial(_several_targets, 4, 12), 48, 20_000, 10_000),
    "20-targets": _amounts(partial(_several_targets, 20, 18), 40, 15_000, 10_000),
    "randomness-2": _classes(partial(two_classes, 20), 40, 50_000, 20_000, randomness=2),
    "randomness-3": _classes(partial(two_classes, 20), 100, 50_000, 20_000, randomness=3),
}
