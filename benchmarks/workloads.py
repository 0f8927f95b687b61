"""The benchmarks' data sets, each with its tree count and a fixed split into train and test."""

import functools
import math
from typing import NamedTuple

import numpy as np

import rfcli

MAX_DEPTH = 40
NODE_SIZE = 5  # nodes with more rows are split


class Workload(NamedTuple):
    task: str
    trees: int
    x: np.ndarray
    y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray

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


def _generated(make, task, trees, n_train, n_test, folder):
    x, y = make(np.random.default_rng(0), n_train + n_test)
    return Workload(task, trees, x[:n_train], y[:n_train], x[n_train:], y[n_train:])


def _tall(rng, n_rows):
    x = rng.normal(size=(n_rows, 28))
    score = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:12].sum(axis=1) / 3
    return x, (score + rng.normal(size=n_rows) > 0).astype(int)


def _wide(rng, n_rows):
    y = rng.integers(2, size=n_rows)
    x = rng.normal(size=(n_rows, 20_000))
    x[:, :100] += 0.8 * y[:, None]
    return x, y


def _many_classes(rng, n_rows):
    centres, y = rng.normal(size=(26, 16)), rng.integers(26, size=n_rows)
    return centres[y] + rng.normal(size=(n_rows, 16)), y


def _several_targets(rng, n_rows):
    x = rng.normal(size=(n_rows, 12))
    return x, np.tanh(x @ rng.normal(size=(12, 4)) / 2) + 0.1 * rng.normal(size=(n_rows, 4))


# Each takes the folder of the published sets, and gives None if its file is not there.
WORKLOADS = {
    "pendigits": functools.partial(_published, "Classification/pendigits.tra", 200),
    "spambase": functools.partial(_published, "Classification/spambase.data", 200),
    "magic": functools.partial(_published, "Classification/magic.data", 200),
    "higgs": functools.partial(_published, "Classification/higgs.data.gz", 100),
    "mnist": functools.partial(_published, "Classification/mnist.tra.gz", 40),
    "elevators": functools.partial(_published, "Regression/elevators.data", 100),
    "flights": functools.partial(_published, "Regression/flights.data.gz", 20),
    "tall": functools.partial(_generated, _tall, "classification", 8, 1_000_000, 100_000),
    "wide": functools.partial(_generated, _wide, "classification", 500, 200, 1000),
    "26-class": functools.partial(_generated, _many_classes, "classification", 100, 20_000, 10_000),
    "multi-target": functools.partial(
        _generated, _several_targets, "regression", 48, 20_000, 10_000
    ),
}
