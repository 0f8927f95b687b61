"""The Python API. `rfcli` exports these names."""

import dataclasses
import functools
import os
from typing import Any, NamedTuple, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli import formats
from rfcli.config import read_config
from rfcli.data.dataset import feature_matrix, from_arrays
from rfcli.data.header_format import read_header_file
from rfcli.engine.predictor import Predictor, Tally
from rfcli.engine.training import BagScore, train_forest
from rfcli.errors import DataError, OptionError
from rfcli.files import PathLike
from rfcli.model.forest import Forest
from rfcli.options import Backend, Options, OptionValues, Task, Voting, check_choice
from rfcli.parallel import count_jobs


class Model:
    """A trained forest, from `train` or `load`. Any number of threads may predict with it."""

    def __init__(self, forest: Forest, out_of_bag: BagScore | None = None) -> None:
        self.forest = forest
        self._out_of_bag = out_of_bag or BagScore(None, None, 1.0)

    def __repr__(self) -> str:
        return f"<rfcli.Model: {self.task}, {self.n_trees} trees, {self.n_features} features>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.forest, self._out_of_bag)  # the predictor holds addresses

    @property
    def task(self) -> Task:
        return self.forest.schema.task

    @property
    def n_trees(self) -> int:
        return len(self.forest.trees)

    @property
    def n_features(self) -> int:
        return self.forest.schema.n_features

    @functools.cached_property
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns. Empty for regression."""
        return np.array(self.forest.schema.classes)

    @property
    def options(self) -> Options:
        """The settings that the forest was grown with."""
        return self.forest.options

    @property
    def oob_error(self) -> float | None:
        """The out-of-bag error rate of a classifier that `train` returned, or None."""
        return self._out_of_bag.error

    @property
    def oob_mse(self) -> NDArray[np.float64] | None:
        """The out-of-bag MSE per target of a regression forest that `train` returned, or None."""
        return self._out_of_bag.mse

    def predict(self, x: ArrayLike, *, jobs: int | None = None) -> Any:
        """The label or the targets of each row of `x`.

        The result has one value per row, or the shape (rows, targets) if there are several
        targets. For a one-dimensional `x`, which is one row, the first axis is left out.
        """
        sums, is_one_row = self._sum_leaves(x, jobs)
        if self.task == "classification":
            result = self.classes[sums.argmax(axis=1)]
        else:
            means = sums / self.n_trees
            if self.forest.single_precision:
                means = means.astype(np.float32).astype(np.float64)
            result = means[:, 0] if means.shape[1] == 1 else means
        return result[0] if is_one_row else result

    def predict_proba(self, x: ArrayLike, *, jobs: int | None = None) -> NDArray[np.float64]:
        """Each class's share of the vote, as (rows, classes), or (classes,) for one row."""
        if self.task != "classification":
            raise OptionError("predict_proba needs a classifier. Use predict for regression.")
        sums, is_one_row = self._sum_leaves(x, jobs)
        sums /= sums.sum(axis=1, keepdims=True)
        return sums[0] if is_one_row else sums

    def save(self, path: PathLike) -> None:
        """Write the model, whole or not at all.

        Names that end in `.xml` or `.txt` get the original's formats, and others the binary one.
        """
        formats.save(self.forest, path)

    @functools.cached_property
    def _predictor(self) -> Predictor:
        forest = self.forest
        return Predictor(
            forest.trees, forest.schema, forest.options.voting, forest.single_precision
        )

    def _sum_leaves(self, x: ArrayLike, jobs: int | None) -> tuple[NDArray[np.float64], bool]:
        given = feature_matrix(x)
        if given.ndim not in (1, 2) or given.shape[-1] != self.n_features:
            raise DataError(
                f"The model takes rows of {self.n_features} features, but x has the shape"
                f" {given.shape}."
            )
        rows = given.reshape(-1, self.n_features)
        tally = Tally(len(rows), self.forest.schema)
        self._predictor.add_to(tally, rows, count_jobs(jobs))
        return tally.sums, given.ndim == 1


class Data(NamedTuple):
    x: NDArray[np.float64]
    y: NDArray[Any]


def read_data(path: PathLike) -> Data:
    """The features and the labels or targets of a data file, shaped as `predict` shapes them."""
    data = read_header_file(path)
    return Data(data.x, data.y[:, 0] if data.schema.n_targets == 1 else data.y)


def train(
    x: ArrayLike | PathLike,
    y: ArrayLike | None = None,
    *,
    task: Task | None = None,
    config: PathLike | None = None,
    jobs: int | None = None,
    backend: Backend = "auto",
    **settings: Unpack[OptionValues],
) -> Model:
    """Grow a random forest.

    Args:
        x: The features as (rows, features), or the name of a data file.
        y: With arrays, each row's label or target, or (rows, targets).
        task: "classification" or "regression". It may be left out where the data tells: text or
            two values mean classification, and fractions or several targets mean regression.
        config: A config file, whose values `settings` override.
        jobs: Trees grown at once. The default is the number of CPUs that the process may use.
        backend: "threads" (which "auto" means here) or "processes". A script that uses processes
            needs an `if __name__ == "__main__":` guard.
        **settings: rf-train's flags as keywords, such as `trees=500` or `bootstrap=False`.
    """
    options = (Options() if config is None else read_config(config)).updated(settings)
    task = task if task is None else check_choice(task, get_args(Task), "task")
    backend = check_choice(backend, get_args(Backend), "backend")
    if isinstance(x, str | os.PathLike):
        if y is not None:
            raise DataError("A data file holds its own labels or targets. Leave y out.")
        data = read_header_file(x, task)
    elif y is None:
        raise DataError("Pass the labels or targets as y.")
    else:
        data = from_arrays(x, y, task)
    # A library cannot know that its caller's script is safe to import again in a worker.
    backend = "threads" if backend == "auto" else backend
    trained = train_forest(data, options, count_jobs(jobs), backend)
    return Model(trained.forest, trained.out_of_bag)


def load(path: PathLike, *, voting: Voting | None = None) -> Model:
    """Read a model in any of the formats, whatever its name. This runs no code from the file.

    `voting` replaces the rule that the model stores.
    """
    forest = formats.load(path)
    options = forest.options.updated({"voting": voting})
    return Model(dataclasses.replace(forest, options=options))
